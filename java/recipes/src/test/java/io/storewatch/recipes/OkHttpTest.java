package io.storewatch.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.math.BigInteger;
import okhttp3.CertificatePinner;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;
import org.junit.jupiter.api.Test;

class OkHttpTest extends ClientContract {
    @Override
    Client client() {
        OkHttpClient client = OkHttpRecipe.client(register());
        return port -> call(client, port);
    }

    @Test
    void pinsUnderANewAuthorityOnlyOnceItIsBuiltAgain() throws Exception {
        OkHttpClient earlier = OkHttpRecipe.client(register());
        int server = serve(Tls.context(newAuthority.issue(), authority));

        replaceOldAuthority();

        assertRefuses(port -> call(pinned(earlier), port), server, "pinning failure");
        assertThat(call(pinned(OkHttpRecipe.client(bundle)), server)).isEqualTo(first.serial());
    }

    private OkHttpClient pinned(OkHttpClient client) {
        String pin = CertificatePinner.pin(newAuthority.certificate());
        return client.newBuilder()
                .certificatePinner(
                        new CertificatePinner.Builder().add("127.0.0.1", pin).build())
                .build();
    }

    private static BigInteger call(OkHttpClient client, int port) throws IOException {
        Request request = new Request.Builder().url(SerialServer.url(port)).build();
        try (Response response = client.newCall(request).execute()) {
            return new BigInteger(response.body().string());
        }
    }
}
