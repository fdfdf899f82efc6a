package io.storewatch.agent;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/**
 * Makes the JVM's default context from the {@code javax.net.ssl} properties. The JDK's own cannot be made again, and so
 * would resume sessions across a change. As there, the properties are read once.
 */
final class DefaultContext {
    private final NamedFiles files;
    private KeyManager[] keys;
    private TrustManager[] trust;

    DefaultContext(NamedFiles files) {
        this.files = files;
    }

    /** Returns null if the store of that property has none. */
    static char[] password(String storeProperty) {
        String password = System.getProperty(storeProperty + "Password", "");
        return password.isEmpty() ? null : password.toCharArray();
    }

    synchronized Context create() throws GeneralSecurityException {
        if (keys == null) {
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init((KeyStore) null);
            trust = factory.getTrustManagers();
            keys = keyManagers();
        }
        return new Context("TLS", files.bundles).initAsDefault(keys, trust);
    }

    private static KeyManager[] keyManagers() throws GeneralSecurityException {
        String file = System.getProperty(NamedFiles.KEY_STORE, "");
        String type = System.getProperty(NamedFiles.KEY_STORE + "Type", KeyStore.getDefaultType());
        String provider = System.getProperty(NamedFiles.KEY_STORE + "Provider", "");
        char[] password = password(NamedFiles.KEY_STORE);
        KeyStore store = null;
        try (InputStream in = file.isEmpty() || file.equals("NONE") ? null : new FileInputStream(file)) {
            if (!type.isEmpty()) {
                store = provider.isEmpty() ? KeyStore.getInstance(type) : KeyStore.getInstance(type, provider);
                store.load(in, password);
            }
        } catch (IOException e) {
            throw new GeneralSecurityException(e.getMessage(), e);
        }
        KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        factory.init(store, type.equals("PKCS11") ? null : password);
        return factory.getKeyManagers();
    }
}
