package io.storewatch.benchmarks;

import io.storewatch.fixtures.Authority;
import java.nio.file.Path;
import java.util.logging.Level;
import java.util.logging.Logger;

/** The JVM's rows of {@code make bench}. It takes a folder to fill, then the part to run. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws Exception {
        prepareJvm();
        Path folder = Path.of(arguments[0]);
        Authority authority = Authority.create("benchmark");
        switch (arguments[1]) {
            case "rotations" -> Rotations.run(folder, authority);
            case "first" -> FirstRotation.run(folder, authority);
            case "serving" -> Serving.run(folder, authority);
            case "agent" -> AgentHandshakes.run(folder);
            case "kafka" -> KafkaBroker.run(folder, authority);
            case "revocations" -> Revocations.run(folder, authority);
            default -> throw new IllegalArgumentException("there is no part called " + arguments[1]);
        }
        System.exit(0);
    }

    /** No contender pays for logging, and a failure on any thread ends the run. */
    static void prepareJvm() {
        Logger.getLogger("").setLevel(Level.SEVERE);
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            Logger.getGlobal().log(Level.SEVERE, "the benchmark failed", failure);
            System.exit(1);
        });
    }
}
