package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.Broker.INTERNAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.Distribution;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import javax.management.ObjectName;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** One build serves every version. Beyond a rotation, this tries each thing that rests on how Kafka calls us. */
@Tag("deployment")
class VersionsTest {
    static final List<String> VERSIONS = List.of("3.9.2", "4.0.1", Distribution.NEWEST);
    private static final String WINDOW = "security.store.refresh.window.ms";

    private final Authority authority = Authority.create("Authority");

    @ParameterizedTest
    @FieldSource("VERSIONS")
    void worksOn(String version, @TempDir Path folder) throws Exception {
        StoreFiles stores = StoreFiles.create(folder.resolve("first"), authority.issue(), authority);
        try (Broker broker = Broker.alone(stores).listener(Operator.LISTENER, "PLAINTEXT", Map.of());
                Operator operator = Operator.of(broker.version(version).start())) {
            ObjectName appInfo = new ObjectName("kafka.server:type=app-info,id=" + broker.id());
            assertThat(broker.jmx().getAttribute(appInfo, "Version")).isEqualTo(version);

            rotate(broker, stores);
            Wait.until(() -> assertThat(broker.meters().successes("key_store")).isOne());

            changeTheWindow(operator);

            StoreFiles moved = StoreFiles.create(folder.resolve("second"), authority.issue(), authority);
            operator.setForListener(INTERNAL, moved.settings());
            Wait.until(() -> {
                assertThat(Footprint.isWatched(broker.process().pid(), moved.keyStore()))
                        .isTrue();
                assertThat(Footprint.isWatched(broker.process().pid(), stores.keyStore()))
                        .isFalse();
            });
            rotate(broker, moved);

            moved.present(Authority.create("Unknown").issue());
            Wait.until(() -> assertThat((String) operator.bundle(moved.keyStore(), "LastError"))
                    .contains("inter-broker handshake"));
        }
    }

    private void rotate(Broker broker, StoreFiles stores) {
        Identity renewed = authority.issue();
        stores.present(renewed);
        Wait.until(() -> assertThat(Probe.connect(Tls.context(authority.issue(), authority), broker.port(INTERNAL))
                        .serial())
                .isEqualTo(renewed.serial()));
    }

    private static void changeTheWindow(Operator operator) throws Exception {
        Broker broker = operator.broker();
        assertThatThrownBy(() -> operator.set(operator.node(), WINDOW, "1")).hasMessageContaining("at least 100");
        try (Operator direct = new Operator(
                broker, Admin.create(Map.of("bootstrap.controllers", broker.address(Broker.CONTROLLER))))) {
            direct.set(direct.node(), WINDOW, "2");
        }
        Wait.until(() -> assertThat(broker.log()).contains("It is ignored"));

        operator.set(operator.node(), WINDOW, "600000");
        Wait.until(() -> assertThat(operator.window()).isEqualTo(600_000));
        operator.delete(operator.node(), WINDOW);
        Wait.until(() -> assertThat(operator.window()).isEqualTo(TimeUnit.MINUTES.toMillis(5)));
    }
}
