package io.storewatch.kafka;

import static io.storewatch.kafka.SharedBroker.EXTERNAL;
import static io.storewatch.kafka.SharedBroker.SILENT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.Distribution;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(SharedBroker.Resolver.class)
class ReloadOnDemandTest {
    private final SharedBroker shared;

    @TempDir
    Path folder;

    ReloadOnDemandTest(SharedBroker shared) {
        this.shared = shared;
    }

    @Test
    void answersForEachStoreAndChangesNoConfig() throws Exception {
        List<ConfigEntry> configs = shared.operator.describe();
        Identity renewed = shared.authority.issue();
        shared.silent.present(renewed);
        StoreFiles external = shared.stores(EXTERNAL);
        external.present(shared.authority.leaf().expired().issue());

        List<ReloadAnswer> answers =
                SecurityStores.reloadSecurityStores(new ReloadOptions(List.of(shared.broker.jmxAddress())));

        assertThat(shared.served(SILENT)).isEqualTo(renewed.serial());
        assertThat(answers)
                .extracting(
                        answer -> answer.store().orElseThrow(),
                        answer -> Path.of(answer.path().orElseThrow()),
                        ReloadAnswer::errorCode)
                .contains(
                        tuple("key_store", shared.silent.path(), "NONE"),
                        tuple("key_store", external.keyStore(), "EXPIRED"),
                        tuple("trust_store", external.trustStore(), "NONE"));
        assertThat(answers)
                .filteredOn(answer -> !answer.succeeded())
                .singleElement()
                .satisfies(answer -> assertThat(answer.errorMessage()).contains("expired"));
        assertThat(shared.operator.describe()).containsExactlyInAnyOrderElementsOf(configs);
        shared.renew(EXTERNAL);
    }

    @Test
    void aBrokerThatDoesNotAnswerFailsAlone() throws Exception {
        try (ServerSocket mute = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String hung = Broker.HOST + ":" + mute.getLocalPort();
            String down = Broker.HOST + ":" + Ports.free();
            String well = "service:jmx:rmi:///jndi/rmi://" + shared.broker.jmxAddress() + "/jmxrmi";

            // The hung one is first, so asking in turn would leave the others no time.
            List<ReloadAnswer> answers = SecurityStores.reloadSecurityStores(
                    new ReloadOptions(List.of(hung, down, well)).timeout(Duration.ofSeconds(15)));

            assertThat(answers.stream()
                            .map(answer -> answer.broker() + " " + answer.errorCode())
                            .distinct())
                    .containsExactly(hung + " TIMED_OUT", down + " UNREACHABLE", well + " NONE");
            assertThat(answers.get(0).store()).isEmpty();
        }
    }

    @Test
    void theCommandLogsInOverTlsAndNamesTheOldWayForAStockBroker() throws Exception {
        StoreFiles stores = StoreFiles.create(folder, shared.authority.issue(), shared.authority);
        try (Broker ours = Broker.alone(stores);
                Broker stock =
                        Broker.alone(stores).unset("ssl.engine.factory.class").unset("metric.reporters")) {
            ours.launch();
            stock.launch();
            ours.awaitStart().startJmx(securedJmx(stores));
            stock.awaitStart().startJmx(securedJmx(stores));
            String address = ours.jmxAddress();

            assertThat(command(0, address, stores, "operator", "jmx-secret"))
                    .containsExactly(
                            address + "\tkey_store\t" + stores.keyStore() + "\tNONE\t-",
                            address + "\ttrust_store\t" + stores.trustStore() + "\tNONE\t-");
            assertThat(command(1, stock.jmxAddress() + ", " + address, stores, "operator", "jmx-secret"))
                    .hasSize(3)
                    .first()
                    .asString()
                    .contains(stock.jmxAddress() + "\t-\t-\tNOT_INSTALLED\t", "AlterConfigs", "ssl.keystore.location");
            assertThat(command(1, address, stores, "operator", "mistyped"))
                    .singleElement()
                    .asString()
                    .contains("\tACCESS_DENIED\t")
                    .doesNotContain("mistyped");
            assertThat(command(1, address, stores, "viewer", "view-secret"))
                    .singleElement()
                    .asString()
                    .contains("\tACCESS_DENIED\t", "readwrite");

            // No broker outlives the tests: this pipe closes when their JVM ends, however it does.
            stock.process().getOutputStream().close();
            Wait.until(() -> assertThat(stock.process().isAlive()).isFalse());
        }
    }

    private Map<String, String> securedJmx(StoreFiles stores) throws IOException {
        return Map.of(
                "password.file",
                write("jmx.password", "operator jmx-secret\nviewer view-secret\n"),
                "access.file",
                write("jmx.access", "operator readwrite\nviewer readonly\n"),
                "registry.ssl",
                "true",
                "ssl.need.client.auth",
                "true",
                "ssl.config.file",
                write("jmx.ssl", tlsProperties(stores)));
    }

    /** Runs the command as kafka-run-class.sh does: with the broker's class path. */
    private List<String> command(int status, String brokers, StoreFiles stores, String username, String password)
            throws IOException {
        // Saved as Notepad would.
        String config = "\uFEFFusername = " + username + "\r\npassword = " + password + " \r\n" + tlsProperties(stores);
        try (ChildJvm command = ChildJvm.of(
                        "io.storewatch.kafka.ReloadCommand",
                        "--brokers",
                        brokers,
                        "--registry-tls",
                        "--timeout-ms=120000",
                        "--command-config",
                        write("command.properties", config))
                .classPath(Distribution.of(Distribution.NEWEST).classPath())
                .start()) {
            assertThat(command.awaitExit()).as(command::output).isEqualTo(status);
            return command.output().lines().filter(line -> line.contains("\t")).toList();
        }
    }

    private static String tlsProperties(StoreFiles stores) {
        return String.join(
                "\n",
                "javax.net.ssl.keyStore=" + stores.keyStore(),
                "javax.net.ssl.keyStorePassword=" + StoreFiles.PASSWORD,
                "javax.net.ssl.trustStore=" + stores.trustStore(),
                "javax.net.ssl.trustStorePassword=" + StoreFiles.PASSWORD);
    }

    private String write(String name, String text) throws IOException {
        Path file = Files.writeString(folder.resolve(name), text, UTF_8);
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"))
                .toString();
    }
}
