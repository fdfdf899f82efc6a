package io.storewatch;

import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.interfaces.ECKey;
import java.security.interfaces.RSAKey;
import java.security.interfaces.RSAPrivateCrtKey;
import java.security.spec.ECParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;

/** Names the type, size and curve of a key. A TLS stack can serve with all keys of one name, or with none. */
final class KeyKind {
    private KeyKind() {}

    static String of(PublicKey key, byte[] pkcs8) {
        if (key instanceof RSAKey) {
            int bits = ((RSAKey) key).getModulus().bitLength();
            return key.getAlgorithm() + " of " + bits + " bits"
                    + (hasTwoPrimes(key, pkcs8) ? "" : " with other than two primes");
        }
        if (key instanceof ECKey) {
            ECParameterSpec curve = ((ECKey) key).getParams();
            String name = curve.toString();
            // Another provider's curve may have no name, and its order tells it apart.
            return "EC on "
                    + (name.contains("@")
                            ? "the curve of order " + curve.getOrder().toString(16)
                            : name);
        }
        return key.getAlgorithm() + " with a public key of " + key.getEncoded().length + " bytes";
    }

    private static boolean hasTwoPrimes(PublicKey key, byte[] pkcs8) {
        try {
            PrivateKey own = KeyFactory.getInstance(key.getAlgorithm()).generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
            if (own instanceof RSAPrivateCrtKey) {
                RSAPrivateCrtKey crt = (RSAPrivateCrtKey) own;
                return crt.getPrimeP().multiply(crt.getPrimeQ()).equals(crt.getModulus());
            }
            return false;
        } catch (GeneralSecurityException e) {
            return false;
        }
    }
}
