package io.storewatch.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.Bundle;
import io.storewatch.Generation;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Map;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslBundleRegistrar;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslManagerBundle;
import org.springframework.boot.ssl.SslStoreBundle;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.web.client.RestClient;

class SpringBootTest {
    @EnableAutoConfiguration
    @Import(SpringBootRecipe.class)
    static class Application {}

    @EnableAutoConfiguration
    static class BareApplication {}

    @Nested
    class AsServer extends ServerContract {
        @Override
        int start() {
            ConfigurableApplicationContext application =
                    run(this, new SpringApplication(Application.class), "--tls.folder=" + folder);
            bundle = application.getBean(Bundle.class);
            return portOf(application);
        }
    }

    @Nested
    class AsClient extends ClientContract {
        @Override
        Client client() {
            RestClient client = SpringClientRecipe.restClient(RestClient.builder(), register());
            return port -> new BigInteger(
                    client.get().uri(SerialServer.url(port)).retrieve().body(String.class));
        }
    }

    /** The reason why the page warns against Spring's own bundles. */
    @Nested
    class WithAnSslBundle extends WithBundle {
        @Test
        void admitsARevokedClientWhateverManagersItHas() throws IOException {
            Identity leaked = authority.issue();
            register();
            revoke(leaked);
            Generation generation = bundle.current();
            SslBundle wrapped = SslBundle.of(
                    SslStoreBundle.of(
                            generation.keyStore(), new String(generation.keyPassword()), generation.trustStore()),
                    null,
                    null,
                    null,
                    SslManagerBundle.from(generation.trustManagers()));
            SslBundleRegistrar registrar = registry -> registry.registerBundle("internal", wrapped);
            SpringApplication spring = new SpringApplication(BareApplication.class);
            spring.addInitializers(context -> context.getBeanFactory().registerSingleton("registrar", registrar));

            int port = portOf(run(this, spring, "--server.ssl.bundle=internal", "--server.ssl.client-auth=need"));

            assertThat(Tls.exchange(Tls.context(leaked, authority), port, ServerContract.REQUEST)
                            .serial())
                    .isEqualTo(first.serial());
        }
    }

    private static ConfigurableApplicationContext run(WithBundle test, SpringApplication spring, String... arguments) {
        spring.setDefaultProperties(Map.of(
                "server.address", "127.0.0.1",
                "server.port", "0",
                "server.tomcat.basedir", test.folder.resolve("tomcat").toString()));
        return test.closeLater(spring.run(arguments));
    }

    private static int portOf(ConfigurableApplicationContext application) {
        return application.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }
}
