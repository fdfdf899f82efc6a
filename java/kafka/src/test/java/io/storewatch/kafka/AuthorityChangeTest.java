package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.Broker.CONTROLLER;
import static io.storewatch.fixtures.kafka.Broker.INTERNAL;
import static io.storewatch.fixtures.kafka.Broker.prefixed;
import static io.storewatch.kafka.Cluster.BROKERS;
import static io.storewatch.kafka.Cluster.EXTERNAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.Distribution;
import io.storewatch.fixtures.kafka.Traffic;
import io.storewatch.kafka.Cluster.Member;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.stream.IntStream;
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

/**
 * The cluster of docs/kafka.md and its client change their authority by files alone. All the while a producer needs every
 * replica, and connections are cut. The system property {@code seed} chooses other orders.
 */
@Tag("deployment")
class AuthorityChangeTest {
    private static final String TOPIC = "numbers";
    private static final long HANDOVER_MS = 12_000;

    private final Random random = new Random(Long.getLong("seed", 1));
    private final Authority first = Authority.create("First authority");
    private final Authority second = Authority.create("Second authority");
    private final Authority third = Authority.create("Third authority");
    private final Path folder;
    private int topics;

    @AutoClose
    private final Cluster cluster;

    @AutoClose
    private Admin admin;

    @AutoClose
    private Traffic traffic;

    AuthorityChangeTest(@TempDir Path folder) {
        this.folder = folder;
        cluster = new Cluster(folder, first);
    }

    @Test
    void inThreeStepsAndThenWithOneBrokerLeftBehind() throws Exception {
        start(root -> Map.of());
        assertThat(run("NODES=", first, 0)).contains("no two differ");

        inThreeSteps(first, second);
        leavingOneBrokerBehind(second, third);
        revokeAClient(second);

        requireEveryRecordAndNoFailure();
        inAnEmergency(first);
    }

    /** Here the brokers log in to each other with SASL, and so present no certificate when they dial. */
    @Test
    void byHandoverAndThenWithSecretsThatComeLate() throws Exception {
        start(root -> {
            Map<String, String> settings = Manual.settings(Manual.HANDOVER, root);
            settings.replace(StaticSettings.HANDOVER, Long.toString(HANDOVER_MS));
            settings.putAll(Map.of(
                    "listener.security.protocol.map",
                    "CONTROLLER:SSL,INTERNAL:SASL_SSL,EXTERNAL:SSL",
                    "sasl.mechanism.inter.broker.protocol",
                    "PLAIN",
                    prefixed(INTERNAL, "ssl.client.auth"),
                    "none",
                    prefixed(INTERNAL, "sasl.enabled.mechanisms"),
                    "PLAIN",
                    prefixed(INTERNAL, "plain.sasl.jaas.config"),
                    "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"node\""
                            + " password=\"secret\" user_node=\"secret\";"));
            return settings;
        });

        replaceBothStores(cluster.allSecrets(), second);
        cluster.allSecrets().forEach(secrets -> secrets.await(second, second));
        reconnect();

        List<Member> brokers = shuffled(cluster.brokers());
        Member late = brokers.get(0);
        replaceBothStores(List.of(brokers.get(1).node(), brokers.get(2).node()), third);
        assertThat(brokers.get(1).node().awaitHold())
                .contains(
                        late.advertised().get(INTERNAL),
                        cluster.controller().advertised().get(CONTROLLER))
                .doesNotContain(brokers.get(2).advertised().get(INTERNAL));
        reconnect();
        replaceBothStores(List.of(late.node(), cluster.controller().node()), third);
        cluster.nodeSecrets().forEach(secrets -> secrets.await(third, third));
        reconnect();

        requireEveryRecordAndNoFailure();
    }

    private void start(Cluster.Additions additions) throws Exception {
        cluster.start(additions);
        admin = Admin.create(cluster.clientSettings());
        createTopic(TOPIC);
        traffic = new Traffic(cluster.clientSettings(), TOPIC);
        traffic.awaitProgress();
        // Each now has its JMX port, which would otherwise be opened in the middle of a handover.
        cluster.allSecrets().forEach(secrets -> secrets.await(first, first));
        cluster.keepCutting(new Random(random.nextLong()));
    }

    private void inThreeSteps(Authority old, Authority next) throws Exception {
        for (Secrets secrets : shuffled(cluster.allSecrets())) {
            secrets.trust(old, next);
            secrets.await(old, old, next);
        }
        run("--all-trust new-ca.pem", next, 0);
        reconnect();

        for (Secrets secrets : shuffled(cluster.allSecrets())) {
            secrets.renew(next);
            secrets.await(next, old, next);
        }
        reconnect();
        List<OldClient> oldClients = new ArrayList<>();
        for (String protocol : List.of("TLSv1.2", "TLSv1.3")) {
            OldClient client = new OldClient(
                    Tls.context(old.issue(), next), cluster.brokers().get(0), protocol);
            client.connect();
            assertThat(client.connect().resumed()).isTrue();
            oldClients.add(client);
        }
        assertThat(run("--none-uses old-ca.pem", old, 1)).contains("does not hold");

        for (Secrets secrets : shuffled(cluster.allSecrets())) {
            secrets.trust(next);
            secrets.await(next, next);
        }
        reconnect();
        oldClients.forEach(client -> assertThatIOException().isThrownBy(client::connect));
    }

    /** The first step misses a broker, and the operator goes on. Later the third step overtakes it too. */
    private void leavingOneBrokerBehind(Authority old, Authority next) throws Exception {
        List<Member> brokers = shuffled(cluster.brokers());
        Member behind = brokers.get(0);
        List<Secrets> ahead = List.of(brokers.get(1).node(), brokers.get(2).node());
        Secrets controller = cluster.controller().node();
        for (Secrets secrets : shuffled(List.of(controller, ahead.get(0), ahead.get(1)))) {
            secrets.trust(old, next);
            secrets.await(old, old, next);
        }
        for (Secrets secrets : ahead) {
            secrets.renew(next);
        }
        for (Secrets secrets : ahead) {
            assertThat(secrets.awaitHold())
                    .contains("not accepted by " + behind.advertised().get(INTERNAL) + ".");
        }
        reconnect();
        assertThat(run("--all-trust new-ca.pem", next, 1))
                .contains(behind.process().jmxAddress());
        assertThat(run("reload --brokers", next, 1)).contains("HELD");

        behind.node().trust(old, next);
        ahead.forEach(secrets -> secrets.await(next, old, next));
        controller.renew(next);
        controller.await(next, old, next);
        for (Secrets secrets : ahead) {
            secrets.trust(next);
        }
        for (Secrets secrets : ahead) {
            assertThat(secrets.awaitHold())
                    .contains("authority of " + behind.advertised().get(INTERNAL) + ".");
        }
        reconnect();

        behind.node().renew(next);
        behind.node().await(next, old, next);
        behind.node().trust(next);
        controller.trust(next);
        cluster.nodeSecrets().forEach(secrets -> secrets.await(next, next));
        reconnect();
    }

    private void revokeAClient(Authority authority) throws Exception {
        Identity leaked = authority.issue();
        Member broker = cluster.brokers().get(0);
        int port = broker.process().port(EXTERNAL);
        long before = (Long) broker.external().get("DisconnectedCount");
        try (Socket revoked = Probe.open(Tls.context(leaked, authority), port, "TLSv1.3");
                Socket neighbour = Probe.open(Tls.context(authority.issue(), authority), port, "TLSv1.3")) {
            broker.external().revoke(authority, leaked);

            Wait.until(
                    () -> assertThat(broker.external().get("DisconnectedCount")).isEqualTo(before + 1));
            assertThatIOException().isThrownBy(() -> Probe.ask(revoked));
            Probe.ask(neighbour);
        }
        traffic.awaitProgress();
    }

    /** With the checks lifted, each node takes the new stores at once, whatever the others have. */
    private void inAnEmergency(Authority next) throws Exception {
        configure("--add-config");
        for (Secrets secrets : shuffled(cluster.nodeSecrets())) {
            secrets.renew(next);
            secrets.trust(next);
            secrets.await(next, next);
        }
        configure("--delete-config");
        createTopic("after-the-emergency");
    }

    /** Each Secret is one update, and they come in any order. */
    private void replaceBothStores(List<Secrets> everywhere, Authority next) throws Exception {
        List<Map.Entry<Secrets, Boolean>> updates = new ArrayList<>();
        for (Secrets secrets : everywhere) {
            updates.add(Map.entry(secrets, true));
            if (secrets.hasOwnTrust()) {
                updates.add(Map.entry(secrets, false));
            }
        }
        for (Map.Entry<Secrets, Boolean> update : shuffled(updates)) {
            if (update.getValue()) {
                update.getKey().renew(next);
            } else {
                update.getKey().trust(next);
            }
            // Spreads the updates over a part of the time that a handover allows.
            Thread.sleep(random.nextLong(HANDOVER_MS / 4 / updates.size()));
        }
    }

    /** Records need all three replicas, so the fetchers. A new topic needs the controller channel and Raft. */
    private void reconnect() throws Exception {
        cluster.cutAll();
        traffic.awaitProgress();
        createTopic("topic-" + topics++);
        long committed = admin.describeMetadataQuorum().quorumInfo().get().highWatermark();
        Wait.until(() -> assertThat(
                        admin.describeMetadataQuorum().quorumInfo().get().observers())
                .hasSize(BROKERS)
                .allMatch(broker -> broker.logEndOffset() >= committed));
    }

    /** A request that is sent again after a cut may find the topic there already. */
    private void createTopic(String name) {
        NewTopic topic = new NewTopic(name, name.equals(TOPIC) ? BROKERS : 1, (short) BROKERS)
                .configs(Map.of("min.insync.replicas", Integer.toString(BROKERS)));
        Wait.until(() -> {
            if (!admin.listTopics().names().get().contains(name)) {
                admin.createTopics(List.of(topic)).all().get();
            }
        });
    }

    /** Runs the page's block that has these words, with the authority in the file that it names. */
    private String run(String words, Authority authority, int expectedStatus) throws IOException {
        Files.write(folder.resolve("new-ca.pem"), Stores.pem(authority));
        Files.write(folder.resolve("old-ca.pem"), Stores.pem(authority));
        String output = Manual.PAGE
                .withCommand("/opt/kafka/libs/storewatch-kafka-*.jar")
                .with("$NODES", cluster.jmxAddresses())
                .run(words, folder, expectedStatus);
        System.out.println(output);
        return output;
    }

    /** Runs the page's block that has these words, with Kafka's own tool. */
    private void configure(String words) throws IOException {
        Properties client = new Properties();
        client.putAll(cluster.clientSettings());
        try (OutputStream out = Files.newOutputStream(folder.resolve("client.properties"))) {
            client.store(out, null);
        }
        String classPath = Distribution.of(Distribution.NEWEST).classPath();
        Manual.PAGE
                .with(
                        "kafka-configs.sh",
                        "java -XX:TieredStopAtLevel=1 -cp '" + classPath + "' org.apache.kafka.tools.ConfigCommand")
                .with("broker-1.example.com:9094", client.get("bootstrap.servers"))
                .run(words, folder);
    }

    private void requireEveryRecordAndNoFailure() throws Exception {
        long sent = traffic.stop();
        int cuts = cluster.stopCutting();
        assertThat(cuts).isPositive();
        List<Long> consumed = new ArrayList<>();
        try (var consumer =
                new KafkaConsumer<>(cluster.clientSettings(), new LongDeserializer(), new LongDeserializer())) {
            consumer.assign(IntStream.range(0, BROKERS)
                    .mapToObj(partition -> new TopicPartition(TOPIC, partition))
                    .toList());
            consumer.seekToBeginning(List.of());
            Wait.until(() -> {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> consumed.add(record.value()));
                assertThat((long) consumed.size()).isGreaterThanOrEqualTo(sent);
            });
        }
        assertThat(consumed.stream().sorted().toList())
                .isEqualTo(LongStream.range(0, sent).boxed().toList());
        for (Member member : cluster.members) {
            assertThat(member.process().process().isAlive()).isTrue();
            // The producer would have retried past these.
            assertThat(member.process().log()).doesNotContain("failed authentication", "NotEnoughReplicas");
            assertThat(member.process().log()).doesNotContainPattern("ERROR io.storewatch|Kafka's own factory finds");
        }
        for (Secrets secrets : cluster.allSecrets()) {
            assertThat(secrets.get("FailureCount"))
                    .as("failures of %s", secrets)
                    .isEqualTo(0L);
            Wait.until(() -> assertThat(secrets.get("InSync")).isEqualTo(true));
        }
        System.out.println(sent + " records written and read, through " + cuts + " cut connections");
    }

    private <T> List<T> shuffled(List<T> items) {
        List<T> copy = new ArrayList<>(items);
        Collections.shuffle(copy, random);
        return copy;
    }

    private record OldClient(SSLContext context, Member broker, String protocol) {
        Tls.Handshake connect() throws IOException {
            return Probe.connect(context, broker.process().port(EXTERNAL), protocol);
        }
    }
}
