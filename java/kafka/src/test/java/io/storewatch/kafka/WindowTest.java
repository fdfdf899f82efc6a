package io.storewatch.kafka;

import static io.storewatch.kafka.Operator.CLUSTER;
import static io.storewatch.kafka.SharedBroker.CONFIGURED_WINDOW;
import static io.storewatch.kafka.SharedBroker.SILENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.Distribution;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(SharedBroker.Resolver.class)
class WindowTest {
    private static final String WINDOW = "security.store.refresh.window.ms";
    private static final String SWITCH = "security.store.handshake.check.enable";

    private final SharedBroker shared;
    private final Operator operator;

    WindowTest(SharedBroker shared) {
        this.shared = shared;
        this.operator = shared.operator;
    }

    @AfterEach
    void deletingTheDynamicValuesBringsBackThatOfServerProperties() throws Exception {
        operator.delete(operator.node(), WINDOW);
        operator.delete(CLUSTER, WINDOW);
        awaitWindow(CONFIGURED_WINDOW);
    }

    @Test
    void aBrokersOwnValueOutranksTheClusterDefaultAndBothOutliveARestart() throws Exception {
        operator.set(CLUSTER, WINDOW, "2000000");
        awaitWindow(2_000_000);
        operator.set(operator.node(), WINDOW, "4000000");
        awaitWindow(4_000_000);

        shared.broker.restart();

        awaitWindow(4_000_000);
        operator.delete(operator.node(), WINDOW);
        awaitWindow(2_000_000);
    }

    @Test
    void aWindowFromKafkaConfigsFindsAChangeThatRaisesNoEvent() throws Exception {
        String[] arguments = {
            "--bootstrap-server",
            shared.broker.address(Operator.LISTENER),
            "--entity-type",
            "brokers",
            "--entity-default",
            "--alter",
            "--add-config",
            WINDOW + "=200"
        };
        try (ChildJvm kafkaConfigs = ChildJvm.of("org.apache.kafka.tools.ConfigCommand", arguments)
                .classPath(Distribution.of(Distribution.NEWEST).classPath())
                .start()) {
            assertThat(kafkaConfigs.awaitExit()).as(kafkaConfigs::output).isZero();
        }
        awaitWindow(200);

        // Twice, since the config change alone could explain the first.
        for (int rotation = 0; rotation < 2; rotation++) {
            Identity renewed = shared.authority.issue();
            shared.silent.present(renewed);
            shared.awaitServed(SILENT, renewed);
        }
    }

    @Test
    void theLongestWindowIsTaken() throws Exception {
        operator.set(operator.node(), WINDOW, Long.toString(Long.MAX_VALUE));

        awaitWindow(Long.MAX_VALUE);
        shared.renew(SharedBroker.EXTERNAL);
    }

    @ParameterizedTest
    @CsvSource({
        WINDOW + ", 99, at least 100",
        WINDOW + ", -1, at least 100",
        WINDOW + ", 5m, whole number of milliseconds",
        WINDOW + ", 99999999999999999999, whole number of milliseconds",
        SWITCH + ", off, true or false"
    })
    void aBadValueIsRefusedAndNotStored(String key, String value, String remedy) throws Exception {
        assertThatThrownBy(() -> operator.set(operator.node(), key, value)).hasMessageContainingAll(key, value, remedy);
        assertThatThrownBy(() -> operator.set(CLUSTER, key, value)).hasMessageContainingAll(key, value, remedy);

        assertThat(operator.window()).isEqualTo(CONFIGURED_WINDOW);
        assertThat(operator.describe())
                .noneMatch(entry ->
                        entry.name().equals(key) && entry.source().name().startsWith("DYNAMIC"));
    }

    @Test
    void aBadValueThatWentStraightToTheControllerBlocksNothing() throws Exception {
        operator.set(operator.node(), WINDOW, "2000000");
        awaitWindow(2_000_000);
        Map<String, Object> controller = Map.of("bootstrap.controllers", shared.broker.address(Broker.CONTROLLER));
        try (Operator direct = new Operator(shared.broker, Admin.create(controller))) {
            direct.set(direct.node(), WINDOW, "soon");
        }
        Wait.until(() -> assertThat(shared.broker.log()).containsPattern("ERROR .*soon.*It is ignored"));

        operator.set(operator.node(), "log.retention.ms", "123456789");
        operator.set(operator.node(), SWITCH, "true");

        Wait.until(() -> assertThat(operator.describe())
                .anyMatch(entry -> entry.name().equals("log.retention.ms") && "123456789".equals(entry.value())));
        assertThat(operator.window()).isEqualTo(2_000_000);
        operator.delete(operator.node(), SWITCH);
    }

    private void awaitWindow(long millis) {
        Wait.until(() -> assertThat(operator.window()).isEqualTo(millis));
    }
}
