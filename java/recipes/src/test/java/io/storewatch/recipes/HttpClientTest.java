package io.storewatch.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.Reloader;
import io.storewatch.Store;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Tls;
import java.math.BigInteger;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import org.junit.jupiter.api.Test;

class HttpClientTest extends ClientContract {
    @Override
    Client client() {
        return on(HttpClientRecipe.client(register()));
    }

    @Test
    void withoutDisconnectAPooledConnectionOutlivesARevocation() throws Exception {
        bundle = closeLater(Reloader.builder().build())
                .bundle("lenient")
                .keyStore(Store.at(folder.resolve("tls.pem")))
                .trustStore(Store.at(folder.resolve("ca.pem")))
                .revocationList(Store.at(folder.resolve("ca.crl")))
                .register();
        Client client = on(HttpClientRecipe.client(bundle));
        Identity leaked = authority.issue();
        int server = serve(Tls.context(leaked, authority), true);
        client.call(server);

        revoke(leaked);

        assertThat(client.call(server)).isEqualTo(first.serial());
        assertThat(bundle.status().peers().unadmittedConnections()).isOne();
    }

    private static Client on(HttpClient client) {
        return port -> {
            HttpRequest request =
                    HttpRequest.newBuilder(URI.create(SerialServer.url(port))).build();
            return new BigInteger(client.send(request, BodyHandlers.ofString()).body());
        };
    }
}
