package io.storewatch.agent;

import io.storewatch.fixtures.differential.Comparison;
import io.storewatch.fixtures.differential.Endpoint;
import io.storewatch.fixtures.differential.Generator;
import io.storewatch.fixtures.differential.Scenario;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A program under the agent, against the same program started again without it. No difference is allowed. */
@Tag("deployment")
class DifferentialTest {
    private static final int SEEDS = Integer.getInteger("storewatch.seeds", 3);

    private final Generator generator = new Generator().storeTypes("PKCS12", "JKS", "JCEKS");
    private final Comparison comparison = new Comparison();

    @TempDir
    Path folder;

    @Test
    void aProgramAdmitsAndShowsWhatItWouldAfterARestart() throws Exception {
        for (long seed = 1; seed <= SEEDS; seed++) {
            Scenario scenario = generator.scenario(seed, folder);
            Endpoint followed = startAndCompare(scenario);
            scenario.rotate();
            ThisJvm.reload();
            comparison.check(scenario, ThisJvm.withoutTheAgent(scenario::jvm), followed);
        }
        comparison.requireAdmissionsAndRefusals();
    }

    @Test
    void theProgramsOwnRevocationListsStayInForce() throws Exception {
        for (long seed = 100; seed < 100 + SEEDS; seed++) {
            startAndCompare(generator.revocationLists().scenario(seed, folder));
        }
        comparison.requireAdmissionsAndRefusals();
    }

    private Endpoint startAndCompare(Scenario scenario) throws Exception {
        ThisJvm.name(scenario.keyStore.path, scenario.trustStore.path);
        Endpoint followed = scenario.jvm();
        comparison.check(scenario, ThisJvm.withoutTheAgent(scenario::jvm), followed);
        return followed;
    }
}
