package io.storewatch.activemq;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The module's logger. */
final class Log {
    static final Logger LOG = LoggerFactory.getLogger("io.storewatch.activemq");

    private Log() {}

    /** Keeps a user's text from starting a line of its own. */
    static String text(Object value) {
        return String.valueOf(value).replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
    }
}
