package io.storewatch.activemq;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The module's logger. */
final class Log {
    static final Logger LOG = LoggerFactory.getLogger("io.storewatch.activemq");

    private Log() {}
}
