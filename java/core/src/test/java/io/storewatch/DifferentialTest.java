package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.differential.ChosenDifference;
import io.storewatch.fixtures.differential.Comparison;
import io.storewatch.fixtures.differential.Endpoint;
import io.storewatch.fixtures.differential.Generator;
import io.storewatch.fixtures.differential.Scenario;
import io.storewatch.fixtures.differential.StoreFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A bundle against the JVM's own factories. */
@Tag("deployment")
class DifferentialTest extends WithReloader {
    private static final int SEEDS = Integer.getInteger("storewatch.seeds", 3);

    private final Generator generator =
            new Generator().storeTypes("PKCS12", "JKS", "JCEKS", "PEM").revocationLists();

    @Test
    void aBundleAdmitsAndShowsWhatTheJvmDoes() {
        compare(1, new Comparison(ChosenDifference.NO_CURRENT_LIST, ChosenDifference.REVOKED_ANCHOR), false);
    }

    @Test
    void withStrictRevocationItAdmitsNobodyWhomTheJvmRefuses() {
        compare(100, new Comparison(ChosenDifference.REVOKED_ANCHOR), true);
    }

    @Test
    void aFactoryThatMissesARotationIsCaught() {
        Scenario scenario = generator.scenario(0, folder);
        Endpoint stale = scenario.jvm();
        scenario.rotate();

        assertThatThrownBy(() -> new Comparison().check(scenario, scenario.jvm(), stale))
                .hasMessageContainingAll("seed 0", ", ours ");
    }

    private void compare(long firstSeed, Comparison comparison, boolean strict) {
        for (long seed = firstSeed; seed < firstSeed + SEEDS; seed++) {
            Scenario scenario = generator.scenario(seed, folder);
            try (Bundle bundle = reloader.bundle("compared")
                    .strictRevocation(strict && scenario.revocationList != null)
                    .keyStore(store(scenario.keyStore))
                    .trustStore(store(scenario.trustStore))
                    .revocationList(scenario.revocationList == null ? null : Store.at(scenario.revocationList))
                    .keyManagerAlgorithm(scenario.settings.keyManagerAlgorithm)
                    .register()) {
                Endpoint ours = scenario.settings.applyTo(bundle.sslContext());
                comparison.check(scenario, scenario.jvm(), ours);

                scenario.rotate();
                assertThat(refusals(bundle.reload())).as("%s", scenario).isEmpty();
                comparison.check(scenario, scenario.jvm(), ours);
            }
        }
        comparison.requireAdmissionsAndRefusals();
    }

    private static Store store(StoreFile file) {
        return Store.at(file.path).type(file.type).password(file.password == null ? null : file.secret());
    }
}
