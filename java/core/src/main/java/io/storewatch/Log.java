package io.storewatch;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The logger of the jar and of the native library. */
final class Log {
    static final Logger LOG = LoggerFactory.getLogger("io.storewatch");

    private Log() {}

    /** Writes a line of the library, which has escaped it already. */
    static void write(String level, String line) {
        if (level.equals("ERROR")) {
            LOG.error("{}", line);
        } else if (level.equals("WARN")) {
            LOG.warn("{}", line);
        } else if (level.equals("INFO")) {
            LOG.info("{}", line);
        } else {
            LOG.debug("{}", line);
        }
    }
}
