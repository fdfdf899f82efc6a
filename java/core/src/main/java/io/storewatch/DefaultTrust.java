package io.storewatch;

import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Arrays;
import java.util.function.Consumer;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** The JVM reads its default trust store again for each new context, so a bundle without one must follow that file. */
final class DefaultTrust {
    private DefaultTrust() {}

    /**
     * Returns null if the default is no file of authorities. The JVM is then asked once, and its verdict counts.
     *
     * @param notFollowed is told why, if there is a file all the same
     */
    static Store toFollow(TlsOptions options, Consumer<String> notFollowed) {
        try {
            TrustManagerFactory factory = options.trustManagerFactory();
            if (!factory.getProvider().getName().equals("SunJSSE")) {
                // Another provider has a default of its own.
                return null;
            }
            factory.init((KeyStore) null);
            X509TrustManager manager = (X509TrustManager) factory.getTrustManagers()[0];
            Store store = Store.system();
            if (store.path == null || "PKCS11".equalsIgnoreCase(store.type)) {
                return null;
            }
            if (Arrays.stream(manager.getAcceptedIssuers()).allMatch(JvmReader::hasExpired)) {
                notFollowed.accept("the JVM's default, " + store.path + ", held no valid authority at the start."
                        + " Add one and restart, or name a trust store.");
                return null;
            }
            return store;
        } catch (GeneralSecurityException e) {
            Log.LOG.debug("The JVM's default trust store cannot be read. The installer will say why.", e);
            return null;
        }
    }
}
