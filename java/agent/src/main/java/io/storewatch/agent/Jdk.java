package io.storewatch.agent;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.NoSuchAlgorithmException;
import java.security.Provider;
import java.security.Security;

/** What the program would have got without the agent. */
final class Jdk {
    private Jdk() {}

    /** The agent's work would need permissions that the program's policy does not give, so it then stands back. */
    @SuppressWarnings("removal")
    static boolean hasSecurityManager() {
        return System.getSecurityManager() != null;
    }

    static boolean owns(Object object) {
        return object.getClass().getModule().equals(Provider.class.getModule());
    }

    /** Returns the first of the JDK's own providers that has this algorithm. */
    static Provider provider(String type, String algorithm) throws NoSuchAlgorithmException {
        for (Provider provider : Security.getProviders()) {
            if (owns(provider) && provider.getService(type, algorithm) != null) {
                return provider;
            }
        }
        throw new NoSuchAlgorithmException(algorithm + " " + type + " not available");
    }

    static KeyStore keyStore(String type) throws GeneralSecurityException {
        return KeyStore.getInstance(type, provider("KeyStore", type));
    }

    /** JKS, because PKCS12 would run a key derivation for each key that is put in or taken out. */
    static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = keyStore("JKS");
        store.load(null, null);
        return store;
    }
}
