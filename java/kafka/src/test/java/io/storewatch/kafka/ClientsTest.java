package io.storewatch.kafka;

import static io.storewatch.kafka.SharedBroker.EXTERNAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Meters;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(SharedBroker.Resolver.class)
class ClientsTest {
    private static final String WINDOW = "security.store.refresh.window.ms";
    private static final MBeanServer JMX = ManagementFactory.getPlatformMBeanServer();

    private final SharedBroker shared;
    private StoreFiles stores;
    private Map<String, Object> settings;

    ClientsTest(SharedBroker shared) {
        this.shared = shared;
    }

    @BeforeEach
    void startWithStoresOfAnotherAuthority(@TempDir Path folder) throws IOException {
        Authority other = Authority.create("Other");
        stores = StoreFiles.create(folder, other.issue(), other);
        settings = stores.client(shared.broker.address(EXTERNAL));
        settings.put("ssl.engine.factory.class", Broker.FACTORY);
    }

    @AfterEach
    void closingTheLastClientReleasesEverything() {
        Wait.until(() -> assertThat(Footprint.local()).isEqualTo(Footprint.NONE));
    }

    @Test
    void runningClientsTakeNewStores() throws Exception {
        // A producer that could not get its id stays failed, whatever its factory.
        Map<String, Object> producing = with("enable.idempotence", false);
        try (Admin admin = Admin.create(settings);
                var producer = new KafkaProducer<>(producing, new StringSerializer(), new StringSerializer());
                var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            assertThatThrownBy(() -> admin.listTopics().names().get())
                    .hasCauseInstanceOf(SslAuthenticationException.class);
            assertThatThrownBy(consumer::listTopics).isInstanceOf(SslAuthenticationException.class);
            assertThatThrownBy(() -> producer.partitionsFor("clients")).isInstanceOf(SslAuthenticationException.class);
            assertThat(Footprint.local().beans())
                    .as("one reloader and one bundle")
                    .isEqualTo(2);
            long reloads = Meters.local().successes("key_store");

            stores.present(shared.authority.issue());
            stores.trust(shared.authority);

            Wait.until(() ->
                    producer.send(new ProducerRecord<>("clients", "hello")).get());
            Wait.until(() -> assertThat(admin.listTopics().names().get()).contains("clients"));
            consumer.assign(List.of(new TopicPartition("clients", 0)));
            consumer.seekToBeginning(consumer.assignment());
            Wait.until(() -> assertThat(consumer.poll(Duration.ofMillis(200)))
                    .anyMatch(record -> record.value().equals("hello")));
            assertThat(Meters.local().successes("key_store")).isEqualTo(reloads + 1);
        }
    }

    @Test
    void theShortestWindowOfTheOpenClientsHolds() throws Exception {
        Admin patient = Admin.create(with(WINDOW, 900_000));
        try (patient) {
            assertThat(window()).isEqualTo(900_000);
            Admin eager = Admin.create(with(WINDOW, " 1500 "));
            try (eager) {
                assertThat(window()).isEqualTo(1500);
            }
            assertThat(window()).isEqualTo(900_000);
        }
    }

    @Test
    void aBadWindowStopsTheClient() {
        assertThatThrownBy(() -> Admin.create(with(WINDOW, "50")))
                .rootCause()
                .hasMessageContainingAll(WINDOW, "at least 100");
    }

    @Test
    void aMissingStoreStopsTheClient() throws IOException {
        Files.delete(stores.trustStore());

        assertThatThrownBy(() -> Admin.create(settings))
                .rootCause()
                .hasMessageContaining(stores.trustStore().toString());
    }

    private Map<String, Object> with(String key, Object value) {
        Map<String, Object> changed = new HashMap<>(settings);
        changed.put(key, value);
        return changed;
    }

    private static long window() throws JMException {
        return (Long) JMX.getAttribute(new ObjectName("io.storewatch:type=Reloader,name=\"kafka\""), "RefreshWindowMs");
    }
}
