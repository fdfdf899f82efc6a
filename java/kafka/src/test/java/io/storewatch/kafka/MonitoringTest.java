package io.storewatch.kafka;

import static io.storewatch.kafka.SharedBroker.EXTERNAL;
import static io.storewatch.kafka.SharedBroker.MONITORING;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.kafka.Broker;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Scrapes the real exporter agent, which runs in the broker with the rules that the project ships. */
@ExtendWith(SharedBroker.Resolver.class)
class MonitoringTest {
    private static final String METER = "kafka_server_brokermetrics_numsecuritystorereload";
    private static final String KEYS = "store_type=\"key_store\"";

    private final SharedBroker shared;

    MonitoringTest(SharedBroker shared) {
        this.shared = shared;
    }

    @Test
    void everyMetricThatARuleOrAnAlertNamesIsScraped() throws IOException {
        List<String> alerted = names("alerts.yml", "((?:storewatch|kafka_server)_(?!watch_)\\w+)");
        List<String> exported = names("jmx-exporter.yml", "(?m)^ *name: (\\w+)");
        assertThat(alerted).isNotEmpty();
        shared.renew(EXTERNAL);

        assertThat(scrape().stream().map(line -> line.split("[{ ]", 2)[0]))
                .containsAll(ofEveryKafka(alerted))
                .containsAll(ofEveryKafka(exported));
    }

    @Test
    void aBundlesListenerIsALabel() throws IOException {
        assertThat(scrape())
                .filteredOn(line -> line.startsWith("storewatch_bundle_listeners{"))
                .anyMatch(line -> line.contains(shared.stores(EXTERNAL).keyStore() + "\"")
                        && line.contains("listeners=\"EXTERNAL\""));
    }

    @Test
    void aRefusalAndItsRepairShowInTheScrape() throws IOException {
        String bundle = "bundle=\"" + shared.stores(EXTERNAL).keyStore();
        double failures = value(METER + "failure_total", KEYS);
        double successes = value(METER + "success_total", KEYS);

        Stores.replace(shared.stores(EXTERNAL).keyStore(), "no store".getBytes(UTF_8));
        shared.awaitRefusal(EXTERNAL, "key store");
        assertThat(value(METER + "failure_total", KEYS)).isEqualTo(failures + 1);
        assertThat(value("storewatch_bundle_in_sync", bundle)).isZero();

        shared.renew(EXTERNAL);
        assertThat(value(METER + "success_total", KEYS)).isEqualTo(successes + 1);
        assertThat(value("storewatch_bundle_in_sync", bundle)).isOne();
        assertThat(value("storewatch_bundle_expiry_seconds", bundle))
                .isCloseTo((double) Duration.ofDays(90).toSeconds(), within(600.0));
        assertThat(value("storewatch_reloader_refresh_window_seconds", "reloader=\"kafka\""))
                .isEqualTo(SharedBroker.CONFIGURED_WINDOW / 1000.0);
    }

    /** The others need a standby, a watched file or an option. The Artemis module's tests scrape them. */
    private static List<String> ofEveryKafka(List<String> metrics) {
        return metrics.stream()
                .filter(name -> !name.matches("storewatch_(broker|file|bundle_(listeners|authority|list|last_good)).*"))
                .toList();
    }

    private static List<String> names(String file, String pattern) throws IOException {
        return Pattern.compile(pattern)
                .matcher(Files.readString(MONITORING.resolve(file)))
                .results()
                .map(found -> found.group(1))
                .toList();
    }

    private double value(String metric, String label) throws IOException {
        List<String> samples = scrape().stream()
                .filter(line -> line.startsWith(metric + "{") && line.contains(label))
                .toList();
        assertThat(samples).hasSize(1);
        return Double.parseDouble(samples.get(0).substring(samples.get(0).lastIndexOf(' ')));
    }

    private List<String> scrape() throws IOException {
        URI metrics = URI.create("http://" + Broker.HOST + ":" + shared.exporterPort + "/metrics");
        try (InputStream in = metrics.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return new String(in.readAllBytes(), UTF_8).lines().toList();
        }
    }
}
