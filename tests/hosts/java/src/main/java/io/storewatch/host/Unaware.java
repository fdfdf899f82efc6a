package io.storewatch.host;

import java.io.File;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A server that has never heard of storewatch. With the argument {@code own} it makes its context itself. */
public final class Unaware {
    private Unaware() {}

    public static void main(String[] arguments) throws GeneralSecurityException, IOException {
        Greeter.serve(arguments[0].equals("own") ? ownContext() : SSLContext.getDefault(), false);
    }

    private static SSLContext ownContext() throws GeneralSecurityException, IOException {
        char[] password = System.getenv("STORE_PASSWORD").toCharArray();
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(KeyStore.getInstance(new File(System.getenv("KEY_STORE")), password), password);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), null, null);
        return context;
    }
}
