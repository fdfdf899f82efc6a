package io.storewatch.benchmarks;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** How long a producer waits for each record, in periods that begin with a rotation and in quiet ones between them. */
final class ProducerLatency {
    private static final int WARM_UP = 20;
    private static final int MEASURED = 100;
    static final int ROTATIONS = WARM_UP + MEASURED;

    private static final Duration PERIOD = Duration.ofMillis(250);
    private static final Duration PAUSE = Duration.ofMillis(1);
    private static final byte[] VALUE = new byte[1000];

    private ProducerLatency() {}

    static void run(Map<String, Object> client, String topic, StoreFiles served, Authority authority) throws Exception {
        // Written beforehand and outside the watched folder, so that only the broker's work is in the figure.
        Path staging = Files.createTempDirectory(served.keyStore().getParent().getParent(), "staged");
        for (int i = 0; i < ROTATIONS; i++) {
            byte[] store = authority.issue().pkcs12(StoreFiles.PASSWORD);
            Files.write(staging.resolve(i + ".p12"), store, StandardOpenOption.CREATE, StandardOpenOption.SYNC);
        }
        Map<String, Object> settings = new HashMap<>(client);
        settings.putAll(Map.of("acks", "all", "linger.ms", 0));
        List<Long> quiet = new ArrayList<>();
        List<Long> rotating = new ArrayList<>();
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (int i = 0; i < ROTATIONS; i++) {
                if (i == WARM_UP) {
                    quiet.clear();
                    rotating.clear();
                }
                Files.move(staging.resolve(i + ".p12"), served.keyStore(), StandardCopyOption.ATOMIC_MOVE);
                send(producer, topic, rotating);
                send(producer, topic, quiet);
            }
        }
        double ratio = percentile99(rotating) / percentile99(quiet);
        Table.row("Kafka producer's 99th percentile: during 100 rotations", "%.2f ms", percentile99(rotating));
        Table.row("Kafka producer's 99th percentile: quiet", "%.2f ms", percentile99(quiet));
        Table.row("Kafka producer's 99th percentile: to quiet", "%.2f", ratio, "at most 1.1", ratio <= 1.1);
    }

    private static void send(KafkaProducer<byte[], byte[]> producer, String topic, List<Long> nanos) throws Exception {
        long end = System.nanoTime() + PERIOD.toNanos();
        for (long start = System.nanoTime(); start - end < 0; start = System.nanoTime()) {
            producer.send(new ProducerRecord<>(topic, VALUE)).get();
            nanos.add(System.nanoTime() - start);
            LockSupport.parkNanos(PAUSE.toNanos());
        }
    }

    private static double percentile99(List<Long> nanos) {
        return nanos.stream().sorted().toList().get(nanos.size() * 99 / 100) / 1e6;
    }
}
