package io.storewatch.artemis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The Prometheus JMX exporter in another JVM, with the rules that the project ships. */
record Exporter(int port) {
    static final Path MONITORING = Path.of("../../monitoring").toAbsolutePath().normalize();

    String agentOption() {
        return "-javaagent:" + Release.location("io.prometheus.jmx.JavaAgent") + "=127.0.0.1:" + port + ":"
                + MONITORING.resolve("jmx-exporter.yml");
    }

    List<String> scrape() throws IOException {
        URI metrics = URI.create("http://127.0.0.1:" + port + "/metrics");
        try (InputStream in = metrics.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .toList();
        }
    }

    /** Waits for a sample of the metric with this value, whose labels contain each of the texts. */
    void await(String metric, double value, String... labels) {
        Site.soon()
                .pollInterval(Duration.ofMillis(250))
                .untilAsserted(() -> assertThat(scrape())
                        .filteredOn(line -> line.startsWith("storewatch_"))
                        .anyMatch(
                                line -> line.startsWith(metric + "{")
                                        && line.endsWith(" " + value)
                                        && List.of(labels).stream().allMatch(line::contains),
                                metric + List.of(labels) + " " + value));
    }
}
