package io.storewatch.artemis;

import static io.storewatch.artemis.Site.AUTHORITY;
import static io.storewatch.artemis.Site.PASSWORD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.Reloader;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Scrapes the real exporter agent, which runs in a broker with the rules that the project ships. */
class MonitoringTest {
    private static final byte[] BROKEN = "broken".getBytes(UTF_8);
    private static final String NAMED = " and on (subject) storewatch_bundle_trusted_authority";
    /** What each panel must show once the key store is broken. */
    private static final Map<String, String> PANELS = Map.ofEntries(
            entry("Nodes out of sync", "%s == 1"),
            entry("Nodes holding a change", "%s == 0"),
            entry("Nodes in a handover", "%s == 0"),
            entry("Nodes with unadmitted peers", "%s == 0"),
            entry("First certificate to expire", "round(%s / 86400) == 90"),
            entry("First authority to expire", "round(%s / 86400) == 90"),
            entry("Who trusts each authority", "%s == 1" + NAMED),
            entry("When each authority was last used", "%s < 600" + NAMED),
            entry("Connections by authority", "%s" + NAMED),
            entry("Reloads, refusals and connections cut off", "%s == 0"),
            entry("Served certificates", "round(%s / 86400) == 90"),
            entry("Brokers that would not come up", "%s and on (reason) storewatch_broker_not_ready_reason"));

    /** A broker beside a watched file, as ActiveMQ Classic has them. */
    static final class Host {
        private Host() {}

        public static void main(String[] arguments) throws Exception {
            Reloader files = Reloader.builder().name("files").build();
            files.file("users", Path.of(arguments[1]))
                    .validate(content ->
                            assertThat(Arrays.equals(content, BROKEN)).isFalse())
                    .register();
            files.demote();
            Site.start(arguments[0]);
        }
    }

    @Test
    void everyMetricThatARuleOrAnAlertNamesIsScrapedAndMovesWithTheFiles(@TempDir Path root) throws Exception {
        Site site = new Site(root);
        int port = Ports.free();
        BrokerXml xml = new BrokerXml("scraped", root.resolve("data"))
                .section("plugin", BrokerXml.PLUGIN)
                .tls(
                        "tls",
                        port,
                        site.keyStore("broker.p12", AUTHORITY.issue().pkcs12(PASSWORD))
                                + ";needClientAuth=true;trustStorePath=" + site.write("ca.pem", Stores.pem(AUTHORITY))
                                + ";crlPath=" + site.write("revoked.pem", AUTHORITY.revoke()));
        Path file = site.write("broker.xml", xml.toString().getBytes(UTF_8));
        Path users = site.write("users", "alice".getBytes(UTF_8));
        Exporter exporter = new Exporter(Ports.free());
        try (ChildJvm broker = ChildJvm.of(Host.class.getName(), file.toUri().toString(), users.toString())
                .options(exporter.agentOption())
                .start()) {
            broker.awaitLine(Site.ACCEPTOR_STARTED);
            Site.ping(Tls.context(AUTHORITY.issue(), AUTHORITY), port);
            exporter.await("storewatch_broker_ready_to_promote", 1, "broker=\"scraped\"");
            exporter.await("storewatch_broker_primary", 1);
            exporter.await("storewatch_reloader_primary", 1, "reloader=\"artemis\"");
            exporter.await("storewatch_reloader_primary", 0, "reloader=\"files\"");
            exporter.await("storewatch_bundle_listeners", 1, "bundle=\"broker.p12\"", "acceptor:tls");
            exporter.await("storewatch_file_in_sync", 1, "file=\"users\"");
            exporter.await("storewatch_bundle_peer_certificates", 1, "bundle=\"broker.p12\"", "authority=\"");
            List<String> healthy = exporter.scrape();

            site.write("users", BROKEN);
            site.write("broker.p12", BROKEN);
            site.write(
                    "broker.xml",
                    xml.element("journal-min-files", "3").toString().getBytes(UTF_8));
            exporter.await("storewatch_file_in_sync", 0);
            exporter.await("storewatch_file_failures_total", 1);
            exporter.await("storewatch_bundle_in_sync", 0, "bundle=\"acceptor:tls\"");
            exporter.await("storewatch_broker_not_ready_reason", 1, "reason=\"bundle \\\"broker.p12\\\"");
            exporter.await("storewatch_broker_restart_reason", 1, "<journal-min-files>");

            assertThat(exporter.scrape().stream().map(line -> line.split("[{ ]", 2)[0]))
                    .containsAll(metrics("alerts.yml"))
                    .containsAll(metrics("jmx-exporter.yml"));
            Dashboard.assertPanels(healthy, exporter.scrape(), PANELS, root);
        }
    }

    private static List<String> metrics(String file) throws IOException {
        List<String> names = Pattern.compile("(storewatch|kafka_server)_(?!watch_)\\w+")
                .matcher(Files.readString(Exporter.MONITORING.resolve(file)))
                .results()
                .map(MatchResult::group)
                .toList();
        assertThat(names).isNotEmpty();
        return names;
    }
}
