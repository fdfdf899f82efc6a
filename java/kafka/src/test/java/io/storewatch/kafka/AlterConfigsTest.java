package io.storewatch.kafka;

import static io.storewatch.kafka.SharedBroker.MOVING;
import static io.storewatch.kafka.SharedBroker.SILENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kafka's own ways to change a store keep working. */
@ExtendWith(SharedBroker.Resolver.class)
class AlterConfigsTest {
    private static final String LOCATION = "ssl.keystore.location";

    private final SharedBroker shared;
    private final Operator operator;
    private final long pid;

    AlterConfigsTest(SharedBroker shared) {
        this.shared = shared;
        this.operator = shared.operator;
        this.pid = shared.broker.process().pid();
    }

    @ParameterizedTest
    @ValueSource(strings = {MOVING, Broker.INTERNAL})
    void aNewPathIsWatchedAndTheOldOneLetGo(String listener) throws Exception {
        StoreFiles old = shared.stores(listener);
        Identity first = shared.authority.issue();
        StoreFiles moved = StoreFiles.create(shared.scratch.file(listener + "-moved"), first, shared.authority);
        assertThat(Footprint.isWatched(pid, old.keyStore())).isTrue();

        operator.setForListener(listener, moved.settings());

        // No connection has been made yet, and an idle listener must follow its files too.
        Wait.until(() -> {
            assertThat(Footprint.isWatched(pid, moved.keyStore())).isTrue();
            assertThat(Footprint.isWatched(pid, old.keyStore())).isFalse();
            assertThat(Footprint.isWatched(pid, old.keyStore().getParent())).isFalse();
        });
        shared.awaitServed(listener, first);
        Identity second = shared.authority.issue();
        moved.present(second);
        shared.awaitServed(listener, second);
        restore(listener);
    }

    @Test
    void aNewPasswordOpensTheFileThatWasRefused() throws Exception {
        Path keyStore = shared.stores(MOVING).keyStore();
        Identity first = shared.authority.issue();
        Stores.replace(keyStore, first.pkcs12("changed"));
        Wait.until(() -> assertThat(shared.bundle(MOVING, "LastErrorCode")).isEqualTo("WRONG_PASSWORD"));

        operator.setForListener(MOVING, Map.of("ssl.keystore.password", "changed"));

        shared.awaitServed(MOVING, first);
        Wait.until(() -> assertThat(shared.bundle(MOVING, "InSync")).isEqualTo(true));
        Identity second = shared.authority.issue();
        Stores.replace(keyStore, second.pkcs12("changed"));
        shared.awaitServed(MOVING, second);
        shared.stores(MOVING).present(shared.authority.issue());
        restore(MOVING);
    }

    @Test
    void aChangeThatKafkaRefusesLeavesNothingBehind() throws Exception {
        BigInteger before = shared.served(MOVING);
        Identity renamed = shared.authority.leaf().subject("CN=other").issue();
        StoreFiles refused = StoreFiles.create(shared.scratch.file("refused"), renamed, shared.authority);
        Path missing = shared.scratch.file("missing.p12");
        long beans = footprint().beans();

        assertThatThrownBy(() -> operator.setForListener(MOVING, refused.settings()))
                .hasMessageContaining("DistinguishedName");
        assertThatThrownBy(() -> operator.setForListener(MOVING, Map.of(LOCATION, missing.toString())))
                .hasMessageContaining(missing.toString());

        Wait.until(
                () -> assertThat(Footprint.isWatched(pid, refused.keyStore())).isFalse());
        assertThat(footprint().beans()).isEqualTo(beans);
        assertThat(shared.served(MOVING)).isEqualTo(before);
    }

    @Test
    void theOldPathIsLetGoAfterANetworkThreadWasRemoved() throws Exception {
        String threads = Broker.prefixed(MOVING, "num.network.threads");
        operator.set(operator.node(), threads, "1");
        Wait.until(() ->
                assertThat(operator.describe()).anyMatch(entry -> entry.name().equals(threads)));
        StoreFiles moved = StoreFiles.create(shared.scratch.file("fewer"), shared.authority.issue(), shared.authority);
        operator.setForListener(MOVING, moved.settings());
        Wait.until(() -> assertThat(Footprint.isWatched(pid, moved.keyStore())).isTrue());

        restore(MOVING);

        Wait.until(() -> assertThat(Footprint.isWatched(pid, moved.keyStore())).isFalse());
        operator.delete(operator.node(), threads);
    }

    @Test
    void theSamePathForcesACheckAndDrawsOneWarning() throws Exception {
        long before = notices().size();

        for (int rotation = 0; rotation < 3; rotation++) {
            Identity renewed = shared.authority.issue();
            shared.silent.present(renewed);
            operator.setForListener(
                    SILENT, Map.of(LOCATION, shared.silent.path().toString()));
            shared.awaitServed(SILENT, renewed);
        }

        assertThat(notices())
                .hasSizeBetween(1, (int) before + 1)
                .allMatch(line -> line.contains("WARN") && line.contains("NumSecurityStoreReloadFailurePerSec"));
    }

    @Test
    void aHundredReconfigurationsLeaveNoThreadWatchOrMBean() throws Exception {
        restore(MOVING);
        Footprint before = footprint();
        assertThat(List.of(before.threads(), before.watches(), before.beans())).allMatch(count -> count > 0);
        byte[] content = shared.authority.issue().jks(StoreFiles.PASSWORD);

        for (int change = 0; change < 100; change++) {
            Path path = Stores.replace(shared.scratch.file("key-" + change + ".jks"), content);
            operator.setForListener(MOVING, Map.of(LOCATION, path.toString()));
            // Otherwise the broker may apply several changes as one.
            Wait.until(() -> assertThat(operator.bundle(path, "Generation")).isEqualTo(1L));
        }
        restore(MOVING);

        Wait.until(() -> {
            Footprint after = footprint();
            assertThat(after.beans()).isEqualTo(before.beans());
            assertThat(after.watches()).isLessThanOrEqualTo(before.watches());
            assertThat(after.threads()).isLessThanOrEqualTo(before.threads());
        });
    }

    private void restore(String listener) throws Exception {
        operator.setForListener(listener, shared.stores(listener).settings());
        shared.renew(listener);
    }

    private Footprint footprint() throws Exception {
        return Footprint.of(pid, shared.broker.jmx());
    }

    private List<String> notices() {
        return shared.broker
                .log()
                .lines()
                .filter(line -> line.contains("no longer needed"))
                .toList();
    }
}
