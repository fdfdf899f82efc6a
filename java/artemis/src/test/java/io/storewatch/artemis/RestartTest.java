package io.storewatch.artemis;

import static io.storewatch.artemis.Site.AUTHORITY;
import static io.storewatch.artemis.Site.PASSWORD;
import static io.storewatch.artemis.Site.served;
import static io.storewatch.artemis.Site.soon;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The options for renewals, on a broker under Artemis's launcher. */
@Tag("deployment")
class RestartTest {
    @Test
    void aBrokerThatIsKilledWhileItsStoreIsJunkComesBackOnItsLastGoodOne(@TempDir Path root) throws IOException {
        int port = Ports.free();
        Path copies = root.resolve("copies");
        try (Instance broker = new Instance(root.resolve("broker"), Release.OLDEST)) {
            Exporter exporter = broker.addStorewatch(
                    "-Dsecurity.store.last.good.dir=" + copies, "-Dsecurity.store.strict.enable=true");
            broker.writeXml(new BrokerXml("alone", root.resolve("data"))
                    .tls(
                            "tls",
                            port,
                            broker.etc.keyStore("broker.p12", AUTHORITY.issue().pkcs12(PASSWORD)))
                    .toString());
            broker.start();
            broker.awaitLine(Site.ACCEPTOR_STARTED);

            Identity renewed = AUTHORITY.issue();
            byte[] store = renewed.pkcs12(PASSWORD);
            broker.etc.write("broker.p12", store);
            soon().ignoreExceptionsInstanceOf(IOException.class).until(() -> holds(copies, store));

            broker.etc.write(
                    "broker.p12",
                    AUTHORITY.leaf().names("other.example").issue().pkcs12(PASSWORD));
            exporter.await("storewatch_bundle_in_sync", 0, "bundle=\"acceptor:tls\"");
            assertThat(served(port)).isEqualTo(renewed.serial());

            broker.etc.write("broker.p12", "junk".getBytes(UTF_8));
            broker.kill();
            broker.start();
            broker.awaitLine(Site.ACCEPTOR_STARTED);
            assertThat(served(port)).isEqualTo(renewed.serial());
            exporter.await("storewatch_bundle_in_sync", 0, "bundle=\"acceptor:tls\"");
            exporter.await("storewatch_bundle_last_good_working", 1);
            assertThat(broker.log()).contains("ERROR bundle \"broker.p12\"");

            Identity repaired = AUTHORITY.issue();
            broker.etc.write("broker.p12", repaired.pkcs12(PASSWORD));
            soon().until(() -> served(port), repaired.serial()::equals);
        }
    }

    private static boolean holds(Path copies, byte[] store) throws IOException {
        try (Stream<Path> files = Files.list(copies)) {
            for (Path copy :
                    files.filter(file -> file.toString().endsWith(".bak")).toList()) {
                if (Files.readString(copy, ISO_8859_1).contains(new String(store, ISO_8859_1))) {
                    return true;
                }
            }
            return false;
        }
    }
}
