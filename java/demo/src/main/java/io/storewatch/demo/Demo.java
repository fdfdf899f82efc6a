package io.storewatch.demo;

import static io.storewatch.fixtures.kafka.Broker.INTERNAL;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Meters;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.Distribution;
import io.storewatch.fixtures.kafka.Scratch;
import io.storewatch.fixtures.kafka.StoreFiles;
import io.storewatch.fixtures.kafka.Traffic;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.logging.LogManager;

/** Under a producer, rotates, corrupts and repairs a running broker's key store, and then changes the authority. */
public final class Demo {
    private static final String ROW = "%-10s %-25s %8s %10s %9s %8s%n";
    private static final String KEY_STORE = "key_store";
    private static final String HANDOVER = "security.store.handover.ms";
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Authority authority;
    private final Identity client;
    private final StoreFiles stores;
    private final Broker broker;
    private final Meters meters;
    private final Traffic traffic;

    private Demo(Authority authority, StoreFiles stores, Broker broker, Traffic traffic) throws IOException {
        this.authority = authority;
        this.client = authority.issue();
        this.stores = stores;
        this.broker = broker;
        this.meters = broker.meters();
        this.traffic = traffic;
    }

    /** A step that does not happen throws, so the JVM exits with 1. */
    public static void main(String[] arguments) throws Exception {
        LogManager.getLogManager().reset();
        System.out.println("Starting Kafka " + Distribution.NEWEST + " with mutual TLS and");
        System.out.println("ssl.engine.factory.class=" + Broker.FACTORY + "\n");
        Authority authority = Authority.create("Old authority");
        Identity first = authority.issue();
        try (Scratch scratch = new Scratch()) {
            StoreFiles stores = StoreFiles.create(scratch.file("broker"), first, authority);
            Identity ofProducer = authority.leaf().subject("CN=producer").issue();
            StoreFiles producer = StoreFiles.create(scratch.file("producer"), ofProducer, authority);
            try (Broker broker = Broker.alone(stores)) {
                broker.set(HANDOVER, AuthorityChange.HANDOVER.toMillis())
                        .set("security.store.disconnect.enable", true)
                        .start();
                Map<String, Object> client = producer.client(broker.address(INTERNAL));
                client.put("ssl.engine.factory.class", Broker.FACTORY);
                client.put(HANDOVER, Long.toString(AuthorityChange.HANDOVER.toMillis()));
                try (Traffic traffic = new Traffic(client, "demo")) {
                    new Demo(authority, stores, broker, traffic).run(first);
                    new AuthorityChange(broker).run(stores, producer, scratch.file("new-ca.pem"));
                    traffic.awaitProgress();
                    System.out.printf(
                            "%nAll %d records were acknowledged, and nothing was restarted.%n", traffic.stop());
                }
            }
        }
    }

    private void run(Identity first) throws Exception {
        System.out.printf(ROW, "step", "serial served", "took", "successes", "failures", "records");
        report("start", first, "", 0, 0);

        Identity second = authority.issue();
        byte[] good = second.pkcs12(StoreFiles.PASSWORD);
        report("rotate", second, replace(good, () -> served().equals(second.serial())), 1, 0);

        byte[] cut = Arrays.copyOf(good, good.length / 2);
        report("corrupt", second, replace(cut, () -> meters.failures(KEY_STORE) > 0), 1, 1);

        Identity third = authority.issue();
        byte[] repaired = third.pkcs12(StoreFiles.PASSWORD);
        report("repair", third, replace(repaired, () -> served().equals(third.serial())), 2, 1);

        System.out.print("""

                "took" runs from replacing the file to the end of a handshake with the new certificate. For the corrupt
                file it runs to the failure counter, which waits a second in case the file is still being written.
                The counters are from JMX. The broker logged this error:

                """);
        broker.log()
                .lines()
                .filter(line -> line.contains("ERROR io.storewatch"))
                .forEach(System.out::println);
    }

    /** Returns how long the effect took to show. */
    private String replace(byte[] content, Callable<Boolean> effect) throws Exception {
        long start = System.nanoTime();
        Stores.replace(stores.keyStore(), content);
        await(effect, "replacing the key store had no effect");
        return Duration.ofNanos(System.nanoTime() - start).toMillis() + " ms";
    }

    private void report(String step, Identity expected, String took, long successes, long failures) throws Exception {
        traffic.awaitProgress();
        await(
                () -> served().equals(expected.serial())
                        && meters.successes(KEY_STORE) == successes
                        && meters.failures(KEY_STORE) == failures,
                "after \"" + step + "\" the certificate or the counters are wrong");
        System.out.printf(
                ROW,
                step,
                HexFormat.ofDelimiter(":").formatHex(served().toByteArray()),
                took,
                meters.successes(KEY_STORE),
                meters.failures(KEY_STORE),
                traffic.acknowledged());
    }

    private void await(Callable<Boolean> condition, String failure) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.call()) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException(failure + ". The broker logged:\n" + broker.log());
            }
            Thread.sleep(1);
        }
    }

    private BigInteger served() throws IOException {
        return Tls.servedSerial(broker.port(INTERNAL), client, authority);
    }
}
