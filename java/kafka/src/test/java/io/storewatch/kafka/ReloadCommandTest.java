package io.storewatch.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.command.StoreAnswer;
import io.storewatch.fixtures.Unchecked;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bad usage, which is refused before any broker is asked. */
class ReloadCommandTest {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    /** Stands for NODE, so that a mistake that goes unnoticed dials nothing but the test. */
    @AutoClose
    private final ServerSocket node = Unchecked.get(() -> new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--registry-tls | No broker is named",
                "--brokers | --brokers needs a value",
                "--brokers localhost | \"localhost\" is no JMX address",
                "--brokers localhost:70000 | is no JMX address",
                "--timeout-ms soon | needs a whole number",
                "--brokers NODE --timeout-ms 0 | more than zero",
                "--registry-tls=false | takes no value",
                "--password=hunter2 | --password is no option",
                "hunter2 | An argument has no option",
                "--brokers NODE --command-config absent.properties | absent.properties cannot be read"
            })
    void explainsBadArguments(String arguments, String message) throws Exception {
        assertThat(run(arguments.split(" ", 0))).isEqualTo(2);
        assertThat(err.toString(UTF_8)).contains(message, "Usage:").doesNotContain("hunter2");
        assertThat(out.size()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"password=hunter2, only one of username and password", "hunter2, has a key other than"})
    void explainsABadConfigWithoutQuotingIt(String content, String message, @TempDir Path folder) throws Exception {
        Path config = Files.writeString(folder.resolve("jmx.properties"), content);

        assertThat(run("--brokers", "NODE", "--command-config", config.toString()))
                .isEqualTo(2);
        assertThat(err.toString(UTF_8)).contains(config.toString(), message).doesNotContain("hunter2");
    }

    @Test
    void helpIsNoError() throws Exception {
        assertThat(run("--help")).isZero();
        assertThat(out.toString(UTF_8)).contains("kafka-run-class.sh " + ReloadCommand.class.getName());
    }

    @Test
    void anAnswerStaysOneLineOfFiveFields() {
        ReloadAnswer answer =
                new ReloadAnswer(new StoreAnswer("host:1", "key_store", "/a\tb", "MALFORMED", "one\ntwo", null));

        assertThat(answer).hasToString("host:1\tkey_store\t/a\\u{9}b\tMALFORMED\tone\\u{a}two");
    }

    private int run(String... arguments) throws InterruptedException {
        List<String> words = Stream.of(arguments)
                .map(word -> word.equals("NODE") ? "127.0.0.1:" + node.getLocalPort() : word)
                .toList();
        return ReloadCommand.run(words, new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8));
    }
}
