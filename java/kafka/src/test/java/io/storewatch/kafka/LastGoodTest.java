package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.Broker.INTERNAL;
import static io.storewatch.kafka.Channels.attribute;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.Unchecked;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LastGoodTest {
    private static final String LAST_GOOD = "security.store.last.good.dir";

    private final Authority authority = Authority.create("Authority");
    private final Identity first = authority.issue();
    private StoreFiles stores;
    private Path copies;

    @BeforeEach
    void writeStores(@TempDir Path folder) throws IOException {
        stores = StoreFiles.create(folder.resolve("tls"), first, authority);
        copies = folder.resolve("copies");
    }

    @Test
    void atStartUpTheDiskIsHeldToKafkasRules() throws Exception {
        Map<String, String> settings = stores.settings();
        settings.put(LAST_GOOD, copies.toString());
        try (Channels channels = new Channels()) {
            channels.listener("EXTERNAL", settings);
            awaitCopy();
        }
        stores.present(authority.leaf().subject("CN=other").issue());

        try (Channels channels = new Channels()) {
            SslFactory listener = channels.listener("EXTERNAL", settings);

            assertThat(Channels.served(listener, null, authority)).isEqualTo(first.serial());
            assertThat((String) attribute(stores.keyStore(), "LastError")).contains("the subject would change");
        }
    }

    @ParameterizedTest
    @CsvSource({"EXTERNAL, SSL, true", "CONTROLLER, SSL, true", "EXTERNAL, PLAINTEXT, true", "EXTERNAL, SSL, false"})
    void theDiskMustSuitTheListenersThatOpenLater(String opensFirst, String internal, boolean check) throws Exception {
        Map<String, String> settings = stores.settings();
        settings.put(LAST_GOOD, copies.toString());
        settings.put(DynamicSettings.HANDSHAKE_CHECK, String.valueOf(check));
        settings.put("listeners", "EXTERNAL://:9093,INTERNAL://:9094");
        settings.put("listener.security.protocol.map", "EXTERNAL:SSL,CONTROLLER:SSL,INTERNAL:" + internal);
        try (Channels channels = new Channels()) {
            channels.listener(opensFirst, settings);
            awaitCopy();
        }
        Authority unknown = Authority.create("Unknown");
        Identity untrusted = unknown.issue();
        stores.present(untrusted);

        try (Channels channels = new Channels()) {
            assertThat(Channels.served(channels.listener(opensFirst, settings), null, authority, unknown))
                    .isEqualTo((check && internal.equals("SSL") ? first : untrusted).serial());
        }
    }

    @Test
    @Tag("deployment")
    void aBrokerKilledWhileItsFileIsJunkComesBackOnItsLastGoodCertificate() throws Exception {
        try (Broker broker =
                        Broker.alone(stores).set(LAST_GOOD, copies).listener(Operator.LISTENER, "PLAINTEXT", Map.of());
                Operator operator = Operator.of(
                        broker.set("broker.session.timeout.ms", 9000).start())) {
            Identity lastGood = renew(broker);
            awaitCopy();
            Stores.replace(stores.keyStore(), "junk".getBytes(UTF_8));
            Wait.until(() -> assertThat(operator.bundle(stores.keyStore(), "FailureCount"))
                    .isEqualTo(1L));

            broker.kill();
            broker.start();

            awaitServed(broker, lastGood);
            assertThat(operator.bundle(stores.keyStore(), "InSync")).isEqualTo(false);
            assertThat(broker.log()).containsPattern("ERROR .*" + stores.keyStore());
            renew(broker);
        }
    }

    /** A copy is written just after the swap, and holds the file's bytes as they are. */
    private void awaitCopy() throws IOException {
        String store = Files.readString(stores.keyStore(), ISO_8859_1);
        Wait.until(() -> assertThat(copies)
                .isDirectoryContaining(copy -> copy.toString().endsWith(".bak")
                        && Unchecked.get(() -> Files.readString(copy, ISO_8859_1))
                                .contains(store)));
    }

    private Identity renew(Broker broker) {
        Identity renewed = authority.issue();
        stores.present(renewed);
        awaitServed(broker, renewed);
        return renewed;
    }

    private void awaitServed(Broker broker, Identity identity) {
        Wait.until(() -> assertThat(Probe.connect(Tls.context(first, authority), broker.port(INTERNAL))
                        .serial())
                .isEqualTo(identity.serial()));
    }
}
