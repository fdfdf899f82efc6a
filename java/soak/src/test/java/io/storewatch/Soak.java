package io.storewatch;

import java.time.Duration;
import java.util.Random;
import java.util.logging.Logger;

/** The settings of a run. The defaults are the short form; {@code make soak} sets the long one. */
final class Soak {
    static final int ROTATIONS = Integer.getInteger("soak.rotations", 400);
    static final int CYCLES = Integer.getInteger("soak.cycles", 40);
    static final String PASSWORD = "soak-password";
    static final Duration PATIENCE = Duration.ofSeconds(60);

    /** Kept, because the logging system forgets the settings of a logger that nobody holds. */
    private static final Logger LOG = Logger.getLogger("io.storewatch");

    private Soak() {}

    static Random random() {
        return new Random(Long.getLong("soak.seed", 1));
    }

    /** The lines still cross from the library, but are not printed. */
    static void silenceLog() {
        LOG.setUseParentHandlers(false);
    }
}
