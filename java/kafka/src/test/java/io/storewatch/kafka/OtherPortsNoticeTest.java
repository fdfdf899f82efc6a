package io.storewatch.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.oauthbearer.internals.secured.JaasOptionsUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Without the agent, a port that the factory cannot reach is warned of, once. */
class OtherPortsNoticeTest {
    private final StoreFiles stores;
    private final Map<String, String> settings;
    private final String other;

    @AutoClose
    private final Channels channels = new Channels();

    @AutoClose
    private final Logs logs = Logs.capture();

    OtherPortsNoticeTest(@TempDir Path folder) throws IOException {
        Authority authority = Authority.create("Authority");
        stores = StoreFiles.create(folder, authority.issue(), authority);
        settings = stores.settings();
        other = folder.resolve("other store.p12").toString();
    }

    @Test
    void aConnectWorkersListenerIsWarnedOfWithItsOwnStore() {
        Map<String, Object> worker = stores.client("127.0.0.1:" + Ports.free());
        worker.put("ssl.engine.factory.class", Factories.OURS);
        worker.put("listeners", "HTTPS://:8443");
        worker.put("listeners.https.ssl.keystore.location", other);

        Admin.create(worker).close();
        Admin.create(worker).close();

        assertThat(warnings())
                .singleElement()
                .asString()
                .contains("Connect's REST listener", "-javaagent:storewatch-agent.jar=" + other)
                .doesNotContain(stores.trustStore().toString());
    }

    @Test
    void withNoStoreOfItsOwnItUsesTheWorkers() {
        settings.put("admin.listeners", "http://:8083,https://:8443");

        channels.client(settings);

        assertThat(warnings())
                .singleElement()
                .asString()
                .contains("admin listener", stores.keyStore() + "," + stores.trustStore());
    }

    @Test
    void theStoresOfAnOauthClientAreNamedAndItsSecretsAreNot() {
        settings.put("listener.name.external.oauthbearer.sasl.oauthbearer.jwks.endpoint.url", "https://localhost/keys");
        settings.put(
                "listener.name.external.oauthbearer.sasl.jaas.config",
                "Module required ssl.truststore.location=\"" + other + "\" ssl.truststore.password=\"hidden\";");

        channels.listener("EXTERNAL", settings);

        assertThat(warnings())
                .singleElement()
                .asString()
                .contains("OAUTHBEARER", "reads " + other + " once")
                .doesNotContain("hidden");
    }

    @Test
    void namingTheFactoryForAnOauthClientIsExplained() {
        JaasOptionsUtils options = new JaasOptionsUtils(Map.of("ssl.engine.factory.class", Factories.OURS));

        assertThatThrownBy(options::createSSLSocketFactory)
                .isInstanceOf(ConfigException.class)
                .hasMessageContainingAll("OAUTHBEARER", "Remove ssl.engine.factory.class", "-javaagent");
    }

    @Test
    void plainPortsAndABrokersListenerCalledHttpsAreNot() {
        settings.put("sasl.oauthbearer.token.endpoint.url", "http://localhost/token");
        settings.put("sasl.jaas.config", "Module required ssl.truststore.location=\"" + other + "\";");
        settings.put("listeners", "http://:8083");
        channels.client(settings);

        settings.putAll(Map.of("listeners", "HTTPS://:9093", "process.roles", "broker"));
        channels.listener("HTTPS", settings);

        assertThat(warnings()).isEmpty();
    }

    private List<String> warnings() {
        return logs.warnings().stream()
                .filter(line -> line.contains("javaagent"))
                .toList();
    }
}
