package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.Broker.CONTROLLER;
import static io.storewatch.fixtures.kafka.Broker.INTERNAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Meters;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.StoreFiles;
import io.storewatch.fixtures.kafka.Traffic;
import io.storewatch.kafka.Cluster.Endpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import javax.net.ssl.SSLContext;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A cluster and its clients move to a new authority, by replacing files alone. */
@Tag("deployment")
class AuthorityChangeTest {
    private static final String TOPIC = "numbers";

    private final Authority old = Authority.create("Old authority");
    private final Authority next = Authority.create("New authority");
    private final List<Long> consumed = new ArrayList<>();
    private final List<OldClient> oldClients = new ArrayList<>();

    @AutoClose
    private final Cluster cluster = new Cluster();

    private record OldClient(SSLContext context, int port, String protocol) {
        Tls.Handshake connect() throws IOException {
            return Probe.connect(context, port, protocol);
        }
    }

    @Test
    void losesNoRecordAndLocksTheOldAuthorityOut(@TempDir Path folder) throws Exception {
        cluster.start(folder, old);
        StoreFiles clientStores = StoreFiles.create(folder.resolve("clients"), old.issue(), old);
        Map<String, Object> settings = clientStores.client(cluster.bootstrapServers());
        settings.put("ssl.engine.factory.class", Broker.FACTORY);
        settings.put("auto.offset.reset", "earliest");

        try (Admin admin = Admin.create(settings);
                var consumer = new KafkaConsumer<>(settings, new LongDeserializer(), new LongDeserializer())) {
            createTopic(admin, TOPIC);
            consumer.assign(
                    List.of(new TopicPartition(TOPIC, 0), new TopicPartition(TOPIC, 1), new TopicPartition(TOPIC, 2)));
            try (Traffic traffic = new Traffic(settings, TOPIC)) {
                awaitFlow(traffic, consumer);

                trust(clientStores, old, next);
                reconnect("both-trusted", admin, traffic, consumer);

                switchKeys(clientStores);
                reconnect("keys-switched", admin, traffic, consumer);
                giveOldClientsSessions();

                trust(clientStores, next);
                reconnect("old-removed", admin, traffic, consumer);

                long sent = traffic.stop();
                consumeUntil(consumer, sent);
                assertThat(consumed.stream().sorted())
                        .containsExactlyElementsOf(
                                LongStream.range(0, sent).boxed().toList());
                System.out.println(sent + " records sent and consumed");
            }
        }

        for (OldClient client : oldClients) {
            assertThatIOException().as("%s", client).isThrownBy(client::connect);
            Probe.connect(Tls.context(next.issue(), next), client.port(), client.protocol());
        }
        for (Broker broker : cluster.brokers) {
            assertThat(broker.process().isAlive()).isTrue();
            Meters meters = broker.meters();
            assertThat(meters.successes("key_store")).isEqualTo(2);
            assertThat(meters.successes("trust_store")).isEqualTo(4);
            assertThat(meters.failures("key_store") + meters.failures("trust_store"))
                    .isZero();
            assertThat(broker.log()).doesNotContain("failed authentication");
        }
    }

    private void trust(StoreFiles clientStores, Authority... authorities) throws IOException {
        long clientReloads = Meters.local().successes("trust_store");
        clientStores.trust(authorities);
        for (Endpoint endpoint : cluster.endpoints) {
            Meters meters = endpoint.broker().meters();
            long reloads = meters.successes("trust_store");
            endpoint.stores().trust(authorities);
            Wait.until(() -> assertThat(meters.successes("trust_store")).isGreaterThan(reloads));
        }
        Wait.until(() -> assertThat(Meters.local().successes("trust_store")).isGreaterThan(clientReloads));
    }

    private void switchKeys(StoreFiles clientStores) {
        long clientReloads = Meters.local().successes("key_store");
        clientStores.present(next.issue());
        for (Endpoint endpoint : cluster.endpoints) {
            Identity identity = next.issue();
            endpoint.stores().present(identity);
            Wait.until(() -> assertThat(Probe.connect(Tls.context(next.issue(), next), endpoint.port())
                            .serial())
                    .isEqualTo(identity.serial()));
        }
        Wait.until(() -> assertThat(Meters.local().successes("key_store")).isGreaterThan(clientReloads));
    }

    private void giveOldClientsSessions() throws IOException {
        for (Endpoint endpoint : cluster.endpoints) {
            for (String protocol : List.of("TLSv1.2", "TLSv1.3")) {
                OldClient client = new OldClient(Tls.context(old.issue(), old, next), endpoint.port(), protocol);
                client.connect();
                assertThat(client.connect().resumed()).as("%s", client).isTrue();
                oldClients.add(client);
            }
        }
    }

    /** Records need all three replicas, so the fetchers. A new topic needs the controller channel and Raft. */
    private void reconnect(String stage, Admin admin, Traffic traffic, KafkaConsumer<Long, Long> consumer)
            throws Exception {
        assertThat(cluster.cut(CONTROLLER)).isGreaterThanOrEqualTo(Cluster.SIZE);
        assertThat(cluster.cut(INTERNAL)).isGreaterThanOrEqualTo(Cluster.SIZE * (Cluster.SIZE - 1));
        awaitFlow(traffic, consumer);
        createTopic(admin, stage);
        long committed = admin.describeMetadataQuorum().quorumInfo().get().highWatermark();
        Wait.until(() -> assertThat(
                        admin.describeMetadataQuorum().quorumInfo().get().voters())
                .hasSize(Cluster.SIZE)
                .allMatch(voter -> voter.logEndOffset() >= committed));
    }

    private void awaitFlow(Traffic traffic, KafkaConsumer<Long, Long> consumer) {
        traffic.awaitProgress();
        consumeUntil(consumer, traffic.acknowledged());
    }

    private void consumeUntil(KafkaConsumer<Long, Long> consumer, long count) {
        Wait.until(() -> {
            consumer.poll(Duration.ofMillis(100)).forEach(record -> consumed.add(record.value()));
            assertThat((long) consumed.size()).isGreaterThanOrEqualTo(count);
        });
    }

    private static void createTopic(Admin admin, String name) throws Exception {
        NewTopic topic = new NewTopic(name, Cluster.SIZE, (short) Cluster.SIZE)
                .configs(Map.of("min.insync.replicas", Integer.toString(Cluster.SIZE)));
        admin.createTopics(List.of(topic)).all().get();
    }
}
