package io.storewatch;

import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.Collections;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/** Makes managers and contexts as a bundle was told to. Null stands for the JVM's default. */
final class TlsOptions {
    private final String protocol;
    private final String provider;
    private final String keyManagerAlgorithm;
    private final String trustManagerAlgorithm;
    private final boolean defaultTrust;
    private final SecureRandom random;

    TlsOptions(
            String protocol,
            String provider,
            String keyManagerAlgorithm,
            String trustManagerAlgorithm,
            boolean defaultTrust,
            SecureRandom random) {
        this.protocol = protocol == null ? "TLS" : protocol;
        this.provider = provider;
        this.keyManagerAlgorithm = keyManagerAlgorithm;
        this.trustManagerAlgorithm = trustManagerAlgorithm;
        this.defaultTrust = defaultTrust;
        // One source serves every generation. A named provider may insist on its own.
        this.random = random == null && provider == null ? new SecureRandom() : random;
    }

    /** A named algorithm is asked even without a store, since some fetch their keys from elsewhere. */
    KeyManager[] keyManagers(KeyStore keys, char[] password) throws GeneralSecurityException {
        if (keys == null && keyManagerAlgorithm == null) {
            return new KeyManager[0];
        }
        KeyManagerFactory factory = KeyManagerFactory.getInstance(
                keyManagerAlgorithm == null ? KeyManagerFactory.getDefaultAlgorithm() : keyManagerAlgorithm);
        if (keys == null) {
            factory.init(null, null);
            return factory.getKeyManagers();
        }
        factory.init(keys, password);
        if (!factory.getAlgorithm().equals("SunX509")) {
            // The others decode a key during the handshake, which is too late to refuse it.
            for (String alias : Collections.list(keys.aliases())) {
                if (keys.getCertificateChain(alias) != null) {
                    keys.getKey(alias, password);
                }
            }
        }
        return factory.getKeyManagers();
    }

    TrustManager[] trustManagers(KeyStore trusted) throws GeneralSecurityException {
        if (trusted == null && !defaultTrust) {
            return new TrustManager[0];
        }
        TrustManagerFactory factory = trustManagerFactory();
        factory.init(trusted);
        return factory.getTrustManagers();
    }

    TrustManagerFactory trustManagerFactory() throws NoSuchAlgorithmException {
        return TrustManagerFactory.getInstance(
                trustManagerAlgorithm == null ? TrustManagerFactory.getDefaultAlgorithm() : trustManagerAlgorithm);
    }

    /** A host that names an algorithm keeps that algorithm's choice. The JVM's PKIX goes by the name already. */
    boolean choosesKeyByServerName() {
        return keyManagerAlgorithm == null
                && KeyManagerFactory.getDefaultAlgorithm().equals("SunX509");
    }

    SSLContext context(KeyManager[] keyManagers, TrustManager[] trustManagers) throws GeneralSecurityException {
        SSLContext context =
                provider == null ? SSLContext.getInstance(protocol) : SSLContext.getInstance(protocol, provider);
        context.init(keyManagers, trustManagers, random);
        return context;
    }
}
