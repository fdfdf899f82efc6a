package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.Broker.INTERNAL;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.command.Main;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.Distribution;
import io.storewatch.fixtures.kafka.StoreFiles;
import io.storewatch.fixtures.kafka.Traffic;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands, in a JVM that has neither Kafka nor SLF4J, against two real brokers. */
@Tag("deployment")
class StatusCommandTest {
    private final Authority old = Authority.create("Old");
    private final Authority next = Authority.create("New");

    @TempDir
    Path folder;

    private String brokers;

    @Test
    void itTellsApartTheBrokerThatTheNewAuthorityDidNotReach() throws Exception {
        StoreFiles reached = StoreFiles.create(folder.resolve("1"), old.issue(), old);
        StoreFiles missed = StoreFiles.create(folder.resolve("2"), old.issue(), old);
        StoreFiles producer = StoreFiles.create(
                folder.resolve("producer"), old.leaf().subject("CN=billing").issue(), old);
        try (Broker one = Broker.alone(reached);
                Broker two = new Broker(2)
                        .listener(INTERNAL, "SSL", missed.settings())
                        .set("ssl.client.auth", "required")
                        .dials(one, "PLAINTEXT")) {
            one.launch();
            two.start();
            one.awaitStart();
            brokers = one.jmxAddress() + "," + two.jmxAddress();

            // Both then have the same generation and are in sync, so neither of those tells them apart.
            reached.trust(old, next);
            missed.present(old.issue());
            run(0, "reload");

            assertThat(run(1, "status", "--all-trust", file(next)))
                    .containsPattern("INTERNAL +" + one.jmxAddress() + " +in sync .* A B \\*")
                    .containsPattern("INTERNAL +" + two.jmxAddress() + " +in sync .* [AB] +[AB] \\*")
                    .contains("INTERNAL on " + two.jmxAddress() + ": The trust store lacks it.")
                    .doesNotContain("INTERNAL on " + one.jmxAddress());

            missed.trust(old, next);
            run(0, "reload");
            run(0, "status", "--all-trust", file(next));

            try (Traffic traffic = new Traffic(producer.client(one.address(INTERNAL)), "orders")) {
                traffic.awaitProgress();
                assertThat(run(1, "status", "--none-uses", file(old)))
                        .contains("It serves CN=localhost")
                        .contains("The peer CN=billing");
            }
        }
    }

    private String file(Authority authority) {
        return Stores.replace(folder.resolve("asked.pem"), Stores.pem(authority))
                .toString();
    }

    private String run(int expected, String... arguments) {
        List<String> words = new ArrayList<>(List.of(arguments));
        words.addAll(List.of("--brokers", brokers));
        try (ChildJvm command = ChildJvm.of(Main.class.getName(), words.toArray(String[]::new))
                .classPath(Distribution.location(Main.class.getName()).toString())
                .start()) {
            assertThat(command.awaitExit()).as(command.output()).isEqualTo(expected);
            System.out.println(command.output());
            return command.output();
        }
    }
}
