package io.storewatch.benchmarks;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import javax.management.ObjectName;
import javax.management.openmbean.TabularData;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;

/**
 * What storewatch costs a real broker. It has two listeners that differ only in their factory, so both are measured in
 * one JVM and at the same time. The clients use Kafka's own factory.
 */
final class KafkaBroker {
    private static final String OWN = "STOREWATCH";
    private static final String STOCK = "STOCK";
    private static final String TOPIC = "benchmark";
    /** Size, ApiVersions, version 0, correlation id, empty client id. */
    private static final byte[] REQUEST = ByteBuffer.allocate(14)
            .putInt(10)
            .putShort((short) 18)
            .putShort((short) 0)
            .putInt(1)
            .putShort((short) 0)
            .array();

    private KafkaBroker() {}

    static void run(Path parent, Authority authority) throws Exception {
        StoreFiles own = StoreFiles.create(parent.resolve(OWN), authority.issue(), authority);
        StoreFiles stock = StoreFiles.create(parent.resolve(STOCK), authority.issue(), authority);
        Identity identity = authority.issue();
        StoreFiles client = StoreFiles.create(parent.resolve("client"), identity, authority);
        try (Broker broker = describe(own, stock)) {
            broker.start();
            Map<String, Object> toOwn = client.client(broker.address(OWN));
            try (Admin admin = Admin.create(toOwn)) {
                admin.createTopics(List.of(new NewTopic(TOPIC, 1, (short) 1)))
                        .all()
                        .get();
            }
            throughput(toOwn, client.client(broker.address(STOCK)));
            connections(broker, new Client(Tls.context(identity, authority)));
            ProducerLatency.run(toOwn, TOPIC, own, authority);
            requireTrackedAndRotated(broker, own);
        }
    }

    private static Broker describe(StoreFiles own, StoreFiles stock) throws Exception {
        return new Broker(1)
                .listener(Broker.CONTROLLER, "PLAINTEXT", Map.of())
                .listener(Broker.INTERNAL, "PLAINTEXT", Map.of())
                .listener(OWN, "SSL", own.settings())
                .listener(STOCK, "SSL", stock.settings())
                .set("ssl.client.auth", "required")
                .set("security.store.disconnect.enable", true)
                .set(Broker.prefixed(STOCK, "ssl.engine.factory.class"), DefaultSslEngineFactory.class.getName())
                // Gigabytes pass through, and need not stay.
                .set("log.segment.bytes", 64 << 20)
                .set("log.retention.bytes", 64 << 20)
                .set("log.retention.check.interval.ms", 1000)
                .set("log.initial.task.delay.ms", 0)
                .set("log.segment.delete.delay.ms", 0)
                // The compiler and collector that Kafka's scripts give it, in place of the tests' cheap ones.
                .jvmOption("-XX:TieredStopAtLevel=4")
                .jvmOption("-XX:-UseSerialGC")
                .jvmOption("-XX:+UseG1GC")
                .jvmOption("-XX:MaxGCPauseMillis=20")
                .jvmOption("-Xmx1g")
                .jvmOption("-Xms1g");
    }

    private static void throughput(Map<String, Object> toOwn, Map<String, Object> toStock) throws Exception {
        try (RoundTrip own = new RoundTrip(toOwn, TOPIC);
                RoundTrip stock = new RoundTrip(toStock, TOPIC)) {
            Comparison turns = Comparison.of(own::run, stock::run, Duration.ofSeconds(15), Duration.ofSeconds(25));
            double megabytes = RoundTrip.BYTES / 1e6;
            Table.row("Kafka throughput: storewatch", "%.0f MB a second", megabytes * 1000 / turns.ownMillis());
            Table.row("Kafka throughput: its own factory", "%.0f MB a second", megabytes * 1000 / turns.peerMillis());
            turns.rateRow("Kafka throughput: to its own factory", 0.98);
        }
    }

    private static void connections(Broker broker, Client client) throws Exception {
        Comparison turns = Comparison.of(
                () -> client.exchange(broker.port(OWN), REQUEST),
                () -> client.exchange(broker.port(STOCK), REQUEST),
                Duration.ofSeconds(15),
                Duration.ofSeconds(20));
        Table.row("Kafka connections: storewatch", "%.0f a second", 1000 / turns.ownMillis());
        Table.row("Kafka connections: its own factory", "%.0f a second", 1000 / turns.peerMillis());
        turns.rateRow("Kafka connections: to its own factory", 0.98);
    }

    private static void requireTrackedAndRotated(Broker broker, StoreFiles own) throws Exception {
        List<ObjectName> bundles =
                List.copyOf(broker.jmx().queryNames(new ObjectName("io.storewatch:type=Bundle,*"), null));
        if (bundles.size() != 1
                || ((TabularData) broker.jmx().getAttribute(bundles.get(0), "Peers")).isEmpty()
                || broker.meters().successes("key_store") != ProducerLatency.ROTATIONS) {
            throw new IllegalStateException(own.keyStore() + " alone should have peers, and every rotation");
        }
    }
}
