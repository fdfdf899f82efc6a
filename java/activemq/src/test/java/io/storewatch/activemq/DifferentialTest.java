package io.storewatch.activemq;

import static io.storewatch.fixtures.differential.ChosenDifference.NO_CURRENT_LIST;
import static io.storewatch.fixtures.differential.ChosenDifference.REVOKED_ANCHOR;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.ListServer;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.differential.Comparison;
import io.storewatch.fixtures.differential.Endpoint;
import io.storewatch.fixtures.differential.Generator;
import io.storewatch.fixtures.differential.Scenario;
import java.nio.file.Path;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.apache.activemq.spring.SpringSslContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** ActiveMQ's own context against ours, with the same properties, files and peers. */
@Tag("deployment")
class DifferentialTest {
    private static final int SEEDS = Integer.getInteger("storewatch.seeds", 4);
    private static final Generator GENERATOR =
            new Generator().storeTypes("PKCS12", "JKS", "JCEKS").revocationLists();

    @TempDir
    Path folder;

    @Test
    void byDefaultOnlyTheChosenDifferencesShowAndStartUpNamesThem() throws Exception {
        try (Logs logs = Logs.capture()) {
            compare(0, false, new Comparison(NO_CURRENT_LIST, REVOKED_ANCHOR));
            assertThat(logs.infos())
                    .anyMatch(line -> line.contains("no current list is admitted")
                            && line.contains("authorities in the trust store"));
        }
    }

    @Test
    void withStrictRevocationNobodyIsAdmittedWhomActiveMqRefuses() throws Exception {
        compare(SEEDS, true, new Comparison(REVOKED_ANCHOR));
    }

    @Test
    void aClientRevokedAtItsDistributionPointIsRefusedByBoth() throws Exception {
        Authority trusted = Authority.create("trusted");
        Authority remote = Authority.create("remote");
        System.setProperty("com.sun.security.enableCRLDP", "true");
        try (ListServer server = new ListServer();
                ReloadingSslContext ours = new ReloadingSslContext()) {
            Identity[] revoked = new Identity[1];
            String point = server.publish(() -> remote.revoke(revoked));
            revoked[0] = remote.leaf().distributionPoint(point).issue();
            Identity good = remote.leaf().distributionPoint(point).issue();
            for (SpringSslContext context : List.of(new SpringSslContext(), ours)) {
                context.setKeyStore(write("keys", trusted.issue().jks("password")));
                context.setKeyStorePassword("password");
                context.setTrustStore(write("trust", Stores.trustStore("JKS", "password", trusted, remote)));
                context.setCrlPath(write("lists", trusted.revoke()));
                context.afterPropertiesSet();
                assertThat(admits(context.getSSLContext(), good, trusted)).isTrue();
                assertThat(admits(context.getSSLContext(), revoked[0], trusted)).isFalse();
            }
        } finally {
            System.clearProperty("com.sun.security.enableCRLDP");
        }
    }

    private void compare(long firstSeed, boolean strictRevocation, Comparison comparison) throws Exception {
        for (long seed = firstSeed; seed < firstSeed + SEEDS; seed++) {
            Scenario scenario = GENERATOR.scenario(seed, folder);
            try (ReloadingSslContext context = new ReloadingSslContext()) {
                context.setStrictRevocation(strictRevocation && scenario.revocationList != null);
                Endpoint ours = open(context, scenario);
                comparison.check(scenario, open(new SpringSslContext(), scenario), ours);

                scenario.rotate();
                assertThat(context.bundle().reload())
                        .as("%s", scenario)
                        .allMatch(result -> result.error().isEmpty());
                comparison.check(scenario, open(new SpringSslContext(), scenario), ours);
            }
        }
        comparison.requireAdmissionsAndRefusals();
    }

    private static Endpoint open(SpringSslContext context, Scenario scenario) throws Exception {
        context.setKeyStore(scenario.keyStore.path.toString());
        context.setKeyStoreType(scenario.keyStore.type);
        context.setKeyStorePassword(scenario.keyStore.password);
        // The other is the default, with which the choice among several keys must stay ActiveMQ's too.
        if (scenario.settings.keyManagerAlgorithm.equals("PKIX")) {
            context.setKeyStoreAlgorithm("PKIX");
        }
        context.setTrustStore(scenario.trustStore.path.toString());
        context.setTrustStoreType(scenario.trustStore.type);
        context.setTrustStorePassword(scenario.trustStore.password);
        context.setCrlPath(scenario.revocationList == null ? null : scenario.revocationList.toString());
        context.afterPropertiesSet();
        return scenario.settings.applyTo(context.getSSLContext());
    }

    private static boolean admits(SSLContext server, Identity client, Authority serversAuthority) {
        try {
            Tls.handshake(Tls.context(client, serversAuthority), server, true);
            return true;
        } catch (SSLException e) {
            return false;
        }
    }

    private String write(String name, byte[] content) {
        return Stores.replace(folder.resolve(name), content).toString();
    }
}
