package io.storewatch.artemis;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.storewatch.fixtures.differential.ChosenDifference;
import io.storewatch.fixtures.differential.Comparison;
import io.storewatch.fixtures.differential.Generator;
import io.storewatch.fixtures.differential.Scenario;
import java.nio.file.Path;
import java.util.Map;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.apache.activemq.artemis.core.remoting.impl.ssl.DefaultOpenSSLContextFactory;
import org.apache.activemq.artemis.core.remoting.impl.ssl.DefaultSSLContextFactory;
import org.apache.activemq.artemis.spi.core.remoting.ssl.OpenSSLContextFactory;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Artemis's own factories and ours, on the same generated settings, files and peers. */
@Tag("deployment")
class DifferentialTest {
    private static final int SEEDS = Integer.getInteger("storewatch.seeds", 3);
    private static final Generator WITH_LISTS =
            new Generator().storeTypes("PKCS12", "JKS", "JCEKS", "PEM").revocationLists();

    @TempDir
    Path folder;

    @AfterEach
    void close() {
        System.clearProperty(SystemProperties.STRICT_REVOCATION);
        Bundles.release((settings, user) -> true);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void bothAdmitTheSamePeersAndServeTheSameKey(boolean openSsl) throws Exception {
        Comparison comparison = new Comparison(ChosenDifference.NO_CURRENT_LIST, ChosenDifference.REVOKED_ANCHOR);
        compare(comparison, WITH_LISTS, openSsl ? 10 : 1, "PEMCA", openSsl);
    }

    @Test
    void withStrictRevocationOursAdmitsNobodyWhomArtemisRefuses() throws Exception {
        System.setProperty(SystemProperties.STRICT_REVOCATION, "true");
        compare(new Comparison(ChosenDifference.REVOKED_ANCHOR), WITH_LISTS, 101, "PEMCA", false);
    }

    @Test
    void theTypePemTrustsTheSameOneOfSeveralAuthorities() throws Exception {
        compare(new Comparison(), new Generator().trustStoreTypes("PEM"), 200, "PEM", false);
    }

    private void compare(Comparison comparison, Generator generator, long firstSeed, String pemType, boolean openSsl)
            throws Exception {
        for (long seed = firstSeed; seed < firstSeed + SEEDS; seed++) {
            Scenario scenario = generator.scenario(seed, folder);
            SSLContextConfig config = SSLContextConfig.builder()
                    .keystorePath(scenario.keyStore.path.toString())
                    .keystoreType(scenario.keyStore.type)
                    .keystorePassword(scenario.keyStore.password)
                    .truststorePath(scenario.trustStore.path.toString())
                    .truststoreType(scenario.trustStore.type.equals("PEM") ? pemType : scenario.trustStore.type)
                    .truststorePassword(scenario.trustStore.password)
                    .crlPath(scenario.revocationList == null ? null : scenario.revocationList.toString())
                    .build();
            var ours = open(scenario, config, openSsl, true);
            comparison.check(scenario, open(scenario, config, openSsl, false), ours);

            scenario.rotate();
            assertThat(Bundles.find(Settings.of(config, Map.of(), openSsl))
                            .orElseThrow()
                            .reload())
                    .as("%s", scenario)
                    .allMatch(store -> store.error().isEmpty());
            comparison.check(scenario, open(scenario, config, openSsl, false), ours);
        }
        comparison.requireAdmissionsAndRefusals();
    }

    private static io.storewatch.fixtures.differential.Endpoint open(
            Scenario scenario, SSLContextConfig config, boolean openSsl, boolean ours) throws Exception {
        if (!openSsl) {
            SSLContextFactory factory = ours ? new ReloadingContextFactory() : new DefaultSSLContextFactory();
            return scenario.settings.applyTo(factory.getSSLContext(config, Map.of()));
        }
        OpenSSLContextFactory factory =
                ours ? new ReloadingOpenSslContextFactory() : new DefaultOpenSSLContextFactory();
        return new OpenSslEngines(
                scenario, factory.getServerSslContext(config, Map.of()), factory.getClientSslContext(config, Map.of()));
    }

    private record OpenSslEngines(Scenario scenario, SslContext servers, SslContext clients)
            implements io.storewatch.fixtures.differential.Endpoint {
        @Override
        public SSLEngine server() {
            SSLEngine engine = servers.newEngine(ByteBufAllocator.DEFAULT);
            engine.setEnabledProtocols(new String[] {scenario.settings.protocol});
            if (scenario.settings.clientAuth.equals("required")) {
                engine.setNeedClientAuth(true);
            } else {
                engine.setWantClientAuth(scenario.settings.clientAuth.equals("requested"));
            }
            return engine;
        }

        @Override
        public SSLEngine client(String host, int port) {
            SSLEngine engine = clients.newEngine(ByteBufAllocator.DEFAULT, host, port);
            engine.setEnabledProtocols(new String[] {scenario.settings.protocol});
            SSLParameters parameters = engine.getSSLParameters();
            parameters.setEndpointIdentificationAlgorithm(scenario.settings.verifyHost ? "HTTPS" : null);
            engine.setSSLParameters(parameters);
            return engine;
        }
    }
}
