package io.storewatch.demo;

import static io.storewatch.fixtures.kafka.Broker.INTERNAL;

import io.storewatch.command.Main;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Moves a broker and its producer to a new authority in one step, and shows the status during and after it. */
final class AuthorityChange {
    static final Duration HANDOVER = Duration.ofSeconds(10);

    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final Broker broker;

    AuthorityChange(Broker broker) {
        this.broker = broker;
    }

    void run(StoreFiles ofBroker, StoreFiles ofProducer, Path authorityFile) throws Exception {
        System.out.printf("""

                Now the broker and the producer each get a key store of a new authority, and a trust store that has only
                that authority, all at once. Both have security.store.handover.ms=%d, so storewatch trusts the new
                authority at once, serves the new key after half that time, and drops the old authority at the end.
                """, HANDOVER.toMillis());
        Authority next = Authority.create("New authority");
        Identity key = next.issue();
        Stores.replace(authorityFile, Stores.pem(next));
        ofBroker.present(key);
        ofBroker.trust(next);
        ofProducer.present(next.leaf().subject("CN=producer").issue());
        ofProducer.trust(next);

        show(table -> true, "--all-trust", authorityFile.toString());
        System.out.println("""

                When the handover ends, security.store.disconnect.enable=true has the connections of the old authority
                closed, and the producer reconnects with its new certificate.""");
        show(table -> table.matches("(?s).* in sync .* B:[1-9].*") && !table.contains("Needs attention"));
        if (!Tls.servedSerial(broker.port(INTERNAL), next.issue(), next).equals(key.serial())) {
            throw new IllegalStateException("the broker does not serve the new key");
        }
    }

    /** Runs the command until it succeeds with such a table, and prints that. */
    private void show(Predicate<String> awaited, String... options) throws Exception {
        List<String> arguments = new ArrayList<>(List.of("status", "--brokers", broker.jmxAddress()));
        arguments.addAll(List.of(options));
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            int status = Main.run(arguments, new PrintStream(out, true, StandardCharsets.UTF_8), System.err);
            String table = out.toString(StandardCharsets.UTF_8);
            if (status == 0 && awaited.test(table)) {
                System.out.print("\n$ java -jar storewatch-kafka.jar " + String.join(" ", arguments) + "\n" + table);
                return;
            }
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("the handover is stuck:\n" + table + broker.log());
            }
            Thread.sleep(250);
        }
    }
}
