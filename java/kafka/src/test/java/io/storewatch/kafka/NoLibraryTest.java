package io.storewatch.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.command.Main;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a system for which the jar has no library, Kafka works as it does without storewatch. */
@Tag("deployment")
class NoLibraryTest {
    private static final String OTHER_SYSTEM = "-Dos.arch=vax";

    public static final class Client {
        private Client() {}

        public static void main(String[] arguments) throws Exception {
            Map<String, Object> settings =
                    new StoreFiles(Path.of(arguments[0]), Path.of(arguments[1])).client(arguments[2]);
            settings.put("ssl.engine.factory.class", Broker.FACTORY);
            for (int clients = 0; clients < 2; clients++) {
                try (Admin admin = Admin.create(settings)) {
                    admin.describeCluster().clusterId().get();
                }
            }
        }
    }

    @Test
    void aBrokerAndItsClientsWorkWithOneWarningEach(@TempDir Path folder) throws Exception {
        Authority authority = Authority.create("root");
        StoreFiles stores = StoreFiles.create(folder, authority.issue(), authority);
        try (Broker broker = Broker.alone(stores).jvmOption(OTHER_SYSTEM).start();
                ChildJvm client = ChildJvm.of(
                                Client.class.getName(),
                                stores.keyStore().toString(),
                                stores.trustStore().toString(),
                                broker.address(Broker.INTERNAL))
                        .options(OTHER_SYSTEM)
                        .start()) {
            assertThat(client.awaitExit()).as(client::output).isZero();

            for (String log : List.of(broker.log(), client.output())) {
                assertThat(log).containsOnlyOnce("no native library for linux-vax");
            }
            for (String command : List.of("status", "reload")) {
                assertThat(Main.run(List.of(command, "--brokers", broker.jmxAddress()), System.out, System.out))
                        .isOne();
            }
        }
    }
}
