package io.storewatch.kafka;

import static io.storewatch.kafka.Factories.OURS;
import static io.storewatch.kafka.Factories.STOCK;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.differential.ChosenDifference;
import io.storewatch.fixtures.differential.Comparison;
import io.storewatch.fixtures.differential.Endpoint;
import io.storewatch.fixtures.differential.Generator;
import io.storewatch.fixtures.differential.Scenario;
import io.storewatch.fixtures.differential.StoreFile;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.net.ssl.SSLEngine;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kafka's own factory and ours get the same generated settings, files and peers, before and after a rotation. */
@Tag("deployment")
class DifferentialTest {
    private static final int SEEDS = Integer.getInteger("storewatch.seeds", 4);

    private final Generator generator = new Generator().storeTypes("PKCS12", "JKS", "JCEKS", "PEM");

    @TempDir
    Path folder;

    @Test
    void bothAdmitAndRefuseTheSamePeers() throws Exception {
        compare(generator, new Comparison());
    }

    /** Kafka's factory reads no list, so here the JVM's own revocation checking is the measure. */
    @Test
    void listsAreEnforcedButForTheChosenDifferences() throws Exception {
        Comparison comparison = new Comparison(ChosenDifference.NO_CURRENT_LIST, ChosenDifference.REVOKED_ANCHOR);

        compare(generator.storeTypes("PKCS12", "JKS", "PEM").revocationLists(), comparison);
    }

    @Test
    void theChosenDifferencesAreLoggedAtStartUpAndPrintedInTheDocs() throws IOException {
        String docs = Files.readString(Path.of("../../docs/hosts.md")).replace("`", "");
        try (Logs logs = Logs.capture();
                Channels channels = new Channels()) {
            channels.client(Map.of());

            assertThat(Bundles.DIFFERENCES).isNotEmpty().allSatisfy(difference -> {
                assertThat(logs.infos()).anyMatch(line -> line.contains(difference));
                assertThat(docs).contains(difference);
            });
        }
    }

    private void compare(Generator generator, Comparison comparison) throws JMException {
        for (long seed = 0; seed < SEEDS; seed++) {
            Scenario scenario = generator.scenario(seed, folder);
            try (Channels channels = new Channels()) {
                Endpoint ours = open(channels, OURS, scenario);
                comparison.check(scenario, reference(channels, scenario), ours);

                scenario.rotate();
                assertThat(reload()).as("%s", scenario).allMatch(store -> store.get("errorCode") == null);
                comparison.check(scenario, reference(channels, scenario), ours);
            }
        }
        comparison.requireAdmissionsAndRefusals();
    }

    private static Endpoint reference(Channels channels, Scenario scenario) {
        return scenario.revocationList == null ? open(channels, STOCK, scenario) : scenario.jvm();
    }

    private static Endpoint open(Channels channels, String factory, Scenario scenario) {
        Map<String, String> settings = new HashMap<>();
        settings.putAll(Map.of(
                "ssl.engine.factory.class",
                factory,
                "ssl.client.auth",
                scenario.settings.clientAuth,
                "ssl.enabled.protocols",
                scenario.settings.protocol,
                "ssl.endpoint.identification.algorithm",
                scenario.settings.verifyHost ? "https" : "",
                "ssl.keymanager.algorithm",
                scenario.settings.keyManagerAlgorithm,
                "ssl.allow.dn.changes",
                "true",
                "ssl.allow.san.changes",
                "true"));
        put(settings, "ssl.keystore.", scenario.keyStore);
        put(settings, "ssl.truststore.", scenario.trustStore);
        if (scenario.revocationList != null) {
            settings.merge("ssl.truststore.location", "," + scenario.revocationList, String::concat);
        }
        SslFactory listener = channels.listener("EXTERNAL", settings);
        SslFactory client = channels.client(settings);
        return new Endpoint() {
            @Override
            public SSLEngine server() {
                return listener.createSslEngine("127.0.0.1", 40_000);
            }

            @Override
            public SSLEngine client(String host, int port) {
                return client.createSslEngine(host, port);
            }
        };
    }

    private static void put(Map<String, String> settings, String prefix, StoreFile store) {
        settings.put(prefix + "type", store.type);
        settings.put(prefix + "location", store.path.toString());
        if (store.password != null) {
            settings.put(prefix + "password", store.password);
        }
    }

    private static CompositeData[] reload() throws JMException {
        ObjectName reloader = new ObjectName("io.storewatch:type=Reloader,name=\"kafka\"");
        return (CompositeData[]) ManagementFactory.getPlatformMBeanServer().invoke(reloader, "reload", null, null);
    }
}
