package io.storewatch.recipes;

import io.storewatch.Bundle;
import javax.net.ssl.X509TrustManager;
import okhttp3.OkHttpClient;

/** One OkHttp client for the life of the program. */
final class OkHttpRecipe {
    private OkHttpRecipe() {}

    static OkHttpClient client(Bundle bundle) {
        // Handshakes use the socket factory. OkHttp reads the manager to put a server's chain in order.
        var trust = (X509TrustManager) bundle.current().trustManagers()[0];
        return new OkHttpClient.Builder()
                .sslSocketFactory(bundle.sslContext().getSocketFactory(), trust)
                .build();
    }
}
