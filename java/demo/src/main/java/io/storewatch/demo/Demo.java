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
import java.util.concurrent.Callable;
import java.util.logging.LogManager;

/** Rotates, corrupts and repairs a running broker's key store, under a producer, and prints what came of each. */
public final class Demo {
    private static final String ROW = "%-10s %-25s %8s %10s %9s %8s%n";
    private static final String KEY_STORE = "key_store";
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
        Authority authority = Authority.create("Demo authority");
        Identity first = authority.issue();
        try (Scratch scratch = new Scratch()) {
            StoreFiles stores = StoreFiles.create(scratch.file("broker"), first, authority);
            StoreFiles producer = StoreFiles.create(scratch.file("producer"), authority.issue(), authority);
            try (Broker broker = Broker.alone(stores)) {
                broker.start();
                try (Traffic traffic = new Traffic(producer.client(broker.address(INTERNAL)), "demo")) {
                    new Demo(authority, stores, broker, traffic).run(first);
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

        System.out.printf("""

                "took" runs from replacing the file to the end of a handshake with the new certificate. For the corrupt
                file it runs to the failure counter, which waits a second in case the file is still being written.
                The counters are from JMX. All %d records were acknowledged, and the broker logged this error:

                """, traffic.stop());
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
