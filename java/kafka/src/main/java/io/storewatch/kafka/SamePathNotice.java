package io.storewatch.kafka;

import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells operators that the same-path AlterConfigs is no longer needed. Kafka gives a factory the same call for every
 * other change to a node's config, and twice for each network thread, hence the wording and the limit.
 */
final class SamePathNotice {
    private static final Logger LOG = LoggerFactory.getLogger(SamePathNotice.class);
    private static final long INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(10);

    private static long nextDue = System.nanoTime();

    private SamePathNotice() {}

    static void log() {
        if (isDue()) {
            LOG.warn("A change to this node's config made storewatch check its stores. If that was its purpose, it is"
                    + " no longer needed: a replaced store is reloaded by itself. For the outcome, read the metrics"
                    + " kafka.server:type=BrokerMetrics,name=NumSecurityStoreReloadSuccessPerSec and"
                    + " NumSecurityStoreReloadFailurePerSec.");
        }
    }

    private static synchronized boolean isDue() {
        long now = System.nanoTime();
        if (now - nextDue < 0) {
            return false;
        }
        nextDue = now + INTERVAL_NANOS;
        return true;
    }
}
