package io.storewatch.internal;

import java.lang.management.ManagementFactory;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.management.JMException;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What every adapter does when it has no native library, and its host loads the stores by itself. */
public final class LeftToHost {
    private static final Logger LOG = LoggerFactory.getLogger("io.storewatch");
    private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

    private LeftToHost() {}

    /** Returns whether this system has no library. The first time for each host, the log and the status say so. */
    public static boolean applies(String host) {
        Optional<String> reason = Platform.missingLibrary();
        reason.ifPresent(missing -> report(host, missing));
        return reason.isPresent();
    }

    private static void report(String host, String reason) {
        if (REPORTED.add(host)) {
            LOG.warn(
                    "{} The stores are left to {}, as they would be without storewatch: it does not reload them or"
                            + " enforce revocation lists, and its options have no effect. Restart after each renewal.",
                    reason,
                    host);
            showInStatus(host, reason);
        }
    }

    /** Registers a bundle's MBean that says only that nothing is followed. It lasts as long as the JVM. */
    private static void showInStatus(String host, String reason) {
        String reloader = ObjectName.quote(host.toLowerCase(Locale.ROOT));
        try {
            ManagementFactory.getPlatformMBeanServer()
                    .registerMBean(
                            new Bean(reason),
                            new ObjectName("io.storewatch:type=Bundle,reloader=" + reloader + ",name=\"no-library\""));
        } catch (JMException | SecurityException e) {
            LOG.debug("The MBean is there already, or cannot be registered.", e);
        }
    }

    /** Public because JMX takes no other interface. It has no {@code InSync}, which nothing could vouch for. */
    public interface NoLibraryMXBean {
        boolean isFollowed();

        String getNotFollowedReason();
    }

    private static final class Bean implements NoLibraryMXBean {
        private final String reason;

        Bean(String reason) {
            this.reason = reason;
        }

        @Override
        public boolean isFollowed() {
            return false;
        }

        @Override
        public String getNotFollowedReason() {
            return reason;
        }
    }
}
