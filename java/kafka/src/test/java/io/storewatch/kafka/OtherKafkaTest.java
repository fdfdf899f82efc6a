package io.storewatch.kafka;

import static io.storewatch.kafka.Channels.attribute;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.network.ConnectionMode;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Calls the adapter as a Kafka would that breaks one of the assumptions in docs/hosts.md. */
class OtherKafkaTest {
    private final Authority authority = Authority.create("Authority");
    private final Identity first = authority.issue();
    private StoreFiles stores;

    @AutoClose
    private final Channels channels = new Channels();

    @AutoClose
    private final Logs logs = Logs.capture();

    @BeforeEach
    void writeStores(@TempDir Path folder) throws IOException {
        stores = StoreFiles.create(folder, first, authority);
    }

    @Test
    void aBadValueFromAnUnknownCallerBlocksNoUpdate() {
        try (DynamicConfigReporter reporter = new DynamicConfigReporter()) {
            reporter.configure(Map.of("node.id", "1"));
            Map<String, String> stored = Map.of("security.store.refresh.window.ms", "soon");

            reporter.validateReconfiguration(stored);
            reporter.reconfigure(stored);
        }
        assertThat(logs.errors()).anyMatch(line -> line.contains("soon") && line.contains("ignored"));
    }

    @Test
    void theInterBrokerCheckHoldsWithoutKafkasSelfTest() throws Exception {
        requireCheck(channels.listener("INTERNAL", stores.settings()));
    }

    @Test
    void aListenerThatCannotBeToldIsCheckedAndWarnedOf() throws Exception {
        try (SslFactory listener = unknownListener(Map.of())) {
            requireCheck(listener);
        }
        assertThat(logs.warnings()).anyMatch(line -> line.contains("tell its listeners apart"));
    }

    @Test
    void aListenerThatCannotBeToldIsStrictIfAnyIs() throws Exception {
        Map<String, String> more = Map.of(
                "ssl.client.auth", "required", "listener.name.x.security.store.revocation.strict.enable", "true");
        try (SslFactory listener = unknownListener(more)) {
            assertThatThrownBy(() -> Channels.served(listener, authority.issue(), authority))
                    .isInstanceOf(SSLException.class)
                    .hasMessageContaining("list");
        }
    }

    @Test
    void inlinePemThatCannotBeTracedIsNotFollowed() throws Exception {
        Map<String, String> settings = Map.of(
                "config.providers.dir.class", "org.apache.kafka.common.config.provider.DirectoryConfigProvider",
                "ssl.truststore.type", "PEM",
                "ssl.truststore.certificates", new String(Stores.pem(authority), US_ASCII));
        SslFactory client = Factories.open(ConnectionMode.CLIENT, Factories.OURS, settings);
        try (client) {
            assertThat((String) attribute("no files", "NotFollowedReason")).contains("cannot tell from where");
        }
    }

    /** A plain map does not say which listener it is for. */
    private SslFactory unknownListener(Map<String, String> more) {
        Map<String, Object> configs = new HashMap<>(Channels.ofListener("INTERNAL", stores.settings()));
        configs.putAll(more);
        SslFactory listener = new SslFactory(ConnectionMode.SERVER);
        listener.configure(configs);
        return listener;
    }

    private void requireCheck(SslFactory listener) throws SSLException {
        stores.present(Authority.create("Unknown").issue());

        Wait.until(() ->
                assertThat((String) attribute(stores.keyStore(), "LastError")).contains("inter-broker handshake"));
        assertThat(Channels.served(listener, null, authority)).isEqualTo(first.serial());
    }
}
