package io.storewatch.recipes;

import io.storewatch.Bundle;
import java.net.http.HttpClient;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** A Spring application's calls to other services. */
final class SpringClientRecipe {
    private SpringClientRecipe() {}

    static RestClient restClient(RestClient.Builder builder, Bundle bundle) {
        HttpClient http = HttpClientRecipe.client(bundle);
        return builder.requestFactory(new JdkClientHttpRequestFactory(http)).build();
    }
}
