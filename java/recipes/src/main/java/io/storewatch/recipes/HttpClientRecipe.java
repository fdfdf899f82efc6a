package io.storewatch.recipes;

import io.storewatch.Bundle;
import java.net.http.HttpClient;

/** The JDK's own HTTP client. */
final class HttpClientRecipe {
    private HttpClientRecipe() {}

    static HttpClient client(Bundle bundle) {
        return HttpClient.newBuilder().sslContext(bundle.sslContext()).build();
    }
}
