package io.storewatch;

import java.security.GeneralSecurityException;
import java.security.KeyStore;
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
    KeyManager[] keyManagers(Material keys) throws GeneralSecurityException {
        if (keys == null && keyManagerAlgorithm == null) {
            return new KeyManager[0];
        }
        KeyManagerFactory factory = KeyManagerFactory.getInstance(
                keyManagerAlgorithm == null ? KeyManagerFactory.getDefaultAlgorithm() : keyManagerAlgorithm);
        if (keys == null) {
            factory.init(null, null);
            return factory.getKeyManagers();
        }
        factory.init(keys.store, keys.keyPassword);
        if (!factory.getAlgorithm().equals("SunX509")) {
            // The others decode a key during the handshake, which is too late to refuse it.
            for (String alias : Collections.list(keys.store.aliases())) {
                if (keys.store.getCertificateChain(alias) != null) {
                    keys.store.getKey(alias, keys.keyPassword);
                }
            }
        }
        return factory.getKeyManagers();
    }

    TrustManager[] trustManagers(KeyStore trusted) throws GeneralSecurityException {
        if (trusted == null && !defaultTrust) {
            return new TrustManager[0];
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance(
                trustManagerAlgorithm == null ? TrustManagerFactory.getDefaultAlgorithm() : trustManagerAlgorithm);
        factory.init(trusted);
        return factory.getTrustManagers();
    }

    SSLContext context(KeyManager[] keyManagers, TrustManager[] trustManagers) throws GeneralSecurityException {
        SSLContext context =
                provider == null ? SSLContext.getInstance(protocol) : SSLContext.getInstance(protocol, provider);
        context.init(keyManagers, trustManagers, random);
        return context;
    }
}
