package io.storewatch.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Writes a megabyte of records to one partition with {@code acks=all}, and reads them back. */
final class RoundTrip implements AutoCloseable {
    private static final int RECORDS = 1000;
    private static final byte[] VALUE = new byte[1000];
    static final int BYTES = RECORDS * VALUE.length;

    private final TopicPartition partition;
    private final KafkaProducer<byte[], byte[]> producer;
    private final KafkaConsumer<byte[], byte[]> consumer;

    RoundTrip(Map<String, Object> client, String topic) {
        Map<String, Object> settings = new HashMap<>(client);
        // Full batches only, so that both listeners get the same requests. No fetch waits into the other's turn.
        settings.putAll(Map.of("acks", "all", "batch.size", 1 << 16, "linger.ms", 1000));
        settings.putAll(Map.of("fetch.max.wait.ms", 0, "max.poll.records", RECORDS, "receive.buffer.bytes", -1));
        partition = new TopicPartition(topic, 0);
        producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        consumer.assign(List.of(partition));
    }

    void run() throws ExecutionException, InterruptedException {
        List<Future<RecordMetadata>> written = new ArrayList<>();
        for (int i = 0; i < RECORDS; i++) {
            written.add(producer.send(new ProducerRecord<>(partition.topic(), VALUE)));
        }
        producer.flush();
        for (Future<RecordMetadata> record : written) {
            record.get();
        }
        consumer.seek(partition, written.get(0).get().offset());
        for (int read = 0; read < RECORDS; ) {
            int count = consumer.poll(Duration.ofSeconds(30)).count();
            if (count == 0) {
                throw new IllegalStateException("the records did not come back");
            }
            read += count;
        }
    }

    @Override
    public void close() {
        producer.close();
        consumer.close();
    }
}
