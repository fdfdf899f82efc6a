package io.storewatch.command;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Unchecked;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The arguments and the files that they name, which are read before any node is asked. */
class UsageTest {
    private final Authority first = Authority.create("First");
    private final Authority second = Authority.create("Second");
    private final String pem = new String(Stores.pem(first, second), UTF_8);

    /** Stands for NODE, so that a mistake that goes unnoticed dials nothing but the test. */
    @AutoClose
    private final ServerSocket node = Unchecked.get(() -> new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--brokers NODE | must be status or reload",
                "status | No broker is named",
                "status --brokers NODE --force | --force is no option",
                "reload --brokers NODE --json | --json is no option",
                "status --brokers NODE --none-uses | --none-uses needs a value",
                "status --brokers NODE --all-trust absent.pem | absent.pem cannot be read",
                "status --brokers NODE --listener A --listener B | --listener is given twice"
            })
    void explainsBadArguments(String arguments, String message) {
        Run run = run(arguments.split(" ", 0));

        assertThat(run.exitedWith(2)).isEmpty();
        assertThat(run.err()).contains(message, "Usage:");
    }

    @Test
    void helpIsNoError() {
        assertThat(Run.of("--help").exitedWith(0)).contains("status", "reload");
        assertThat(Run.of("status", "--help").exitedWith(0)).contains("--none-uses");
        assertThat(Run.of("reload", "--help").exitedWith(0)).contains("--force");
    }

    @Test
    void readsAFileAsPeopleSaveIt() throws Exception {
        for (String saved : List.of(
                pem.replace("-----BEGIN", "\uFEFF-----BEGIN"),
                pem.replace("\n", "\r\n"),
                pem.indent(4),
                pem.replace("\n", " "),
                pem.replace("-----\n-----", "----------").strip(),
                "Bag Attributes\n" + pem + new String(first.identity().keyPem(), UTF_8) + pem)) {
            Path file = Files.writeString(folder.resolve("ca.pem"), saved);
            assertThat(AuthorityFile.read(file, Condition.NONE_USES))
                    .as(saved)
                    .containsExactly(first.certificate(), second.certificate());
        }
        Path der = Files.write(folder.resolve("ca.der"), first.certificate().getEncoded());
        assertThat(AuthorityFile.read(der, Condition.NONE_USES)).containsExactly(first.certificate());
    }

    @Test
    void explainsAFileThatIsOfNoUse() throws Exception {
        for (Map.Entry<String, byte[]> bad : List.of(
                Map.entry("holds no certificate", new byte[0]),
                Map.entry("is damaged", pem.substring(0, pem.length() - 200).getBytes(UTF_8)),
                Map.entry("as PEM in UTF-8", pem.getBytes(UTF_16LE)),
                Map.entry("as PEM in UTF-8", Stores.trustStore("PKCS12", "secret", first)),
                Map.entry("CN=localhost, which is no authority", first.issue().chainPem()),
                Map.entry("larger than 4 MiB", new byte[5 << 20]))) {
            Path file = Files.write(folder.resolve("ca.pem"), bad.getValue());
            Run run = run("status", "--brokers", "NODE", "--none-uses", file.toString());
            assertThat(run.exitedWith(2)).isEmpty();
            assertThat(run.err()).contains(file.toString(), bad.getKey());
        }
    }

    private Run run(String... arguments) {
        return Run.of(Stream.of(arguments)
                .map(word -> word.equals("NODE") ? "127.0.0.1:" + node.getLocalPort() : word)
                .toArray());
    }
}
