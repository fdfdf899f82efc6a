package io.storewatch.internal;

import io.storewatch.Bundle;
import io.storewatch.Role;
import io.storewatch.Status;
import io.storewatch.WatchedFile;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The MBean {@code io.storewatch:type=Broker,name="NAME"}, which says whether a broker would come up on what is on disk.
 *
 * <p>The suppliers run on a JMX thread at each read, so they must not wait for files. Each gives a list of reasons,
 * which is empty when all is well. One that throws counts as a reason.
 */
public final class BrokerStatus implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("io.storewatch");

    private final AtomicReference<ObjectName> registered;

    private BrokerStatus(ObjectName name) {
        registered = new AtomicReference<>(name);
    }

    /** Registers the MBean, with a number after its name if that is taken. A failure is logged, and not thrown. */
    public static BrokerStatus register(
            String broker, Supplier<Role> role, Supplier<List<String>> notReady, Supplier<List<String>> restart) {
        Bean bean = new Bean(role, notReady, restart);
        try {
            for (int attempt = 1; ; attempt++) {
                String name = attempt == 1 ? broker : broker + "-" + attempt;
                ObjectName objectName = new ObjectName("io.storewatch:type=Broker,name=" + ObjectName.quote(name));
                if (claim(objectName, bean)) {
                    return new BrokerStatus(objectName);
                }
            }
        } catch (JMException | SecurityException e) {
            LOG.warn("The broker's MBean could not be registered. Stores are reloaded all the same.", e);
            return new BrokerStatus(null);
        }
    }

    /**
     * Returns a reason for each bundle and file that is not serving what is on disk. The list may be added to. A handover
     * that waits for its next step is no reason: a standby must serve what the other nodes serve meanwhile.
     */
    public static List<String> outOfSync(Collection<Bundle> bundles, Collection<WatchedFile> files) {
        List<String> reasons = new ArrayList<>();
        bundles.forEach(bundle -> addReason(reasons, "bundle", bundle.name(), bundle.status()));
        files.forEach(file -> addReason(reasons, "file", file.name(), file.status()));
        return reasons;
    }

    /** Unregisters the MBean. Closing again does nothing. */
    @Override
    public void close() {
        ObjectName name = registered.getAndSet(null);
        if (name == null) {
            return;
        }
        try {
            ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
        } catch (JMException | SecurityException e) {
            LOG.debug("{} could not be unregistered", name, e);
        }
    }

    private static void addReason(List<String> reasons, String kind, String name, Status status) {
        boolean behind = !status.inSync() && status.handover().isEmpty();
        if (behind || status.lastError().isPresent()) {
            String cause = status.lastError().map(Throwable::getMessage).orElse("a change is not in service yet.");
            reasons.add(kind + " \"" + name + "\": " + cause);
        }
    }

    private static boolean claim(ObjectName name, Bean bean) throws JMException {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        try {
            server.registerMBean(bean, name);
            return true;
        } catch (InstanceAlreadyExistsException e) {
            return false;
        }
    }

    /** Public because JMX takes no other interface. A reason is one line, or null when there is none. */
    public interface BrokerMXBean {
        String getRole();

        boolean isReadyToPromote();

        String getNotReadyReason();

        boolean isRestartNeeded();

        String getRestartReason();
    }

    private static final class Bean implements BrokerMXBean {
        private final Supplier<Role> role;
        private final Supplier<List<String>> notReady;
        private final Supplier<List<String>> restart;

        Bean(Supplier<Role> role, Supplier<List<String>> notReady, Supplier<List<String>> restart) {
            this.role = role;
            this.notReady = notReady;
            this.restart = restart;
        }

        @Override
        public String getRole() {
            return role.get().name();
        }

        @Override
        public boolean isReadyToPromote() {
            return getNotReadyReason() == null;
        }

        @Override
        public String getNotReadyReason() {
            return reason(notReady);
        }

        @Override
        public boolean isRestartNeeded() {
            return getRestartReason() != null;
        }

        @Override
        public String getRestartReason() {
            return reason(restart);
        }

        private static String reason(Supplier<List<String>> source) {
            List<String> reasons;
            try {
                reasons = source.get();
            } catch (RuntimeException | LinkageError e) {
                // An attribute that throws is left out of a scrape, and a missing gauge raises no alert.
                reasons = List.of("storewatch cannot tell: " + e);
            }
            return reasons.isEmpty() ? null : String.join(" ", reasons).replaceAll("\\R", " ");
        }
    }
}
