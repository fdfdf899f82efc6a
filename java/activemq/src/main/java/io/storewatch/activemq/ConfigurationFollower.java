package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;
import static io.storewatch.internal.LogText.escape;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import javax.xml.validation.Schema;
import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.plugin.RuntimeConfigurationPlugin;
import org.springframework.context.ApplicationContext;
import org.springframework.util.StringValueResolver;

/**
 * Applies edits of the broker's XML to a running broker, and stands in for {@code runtimeConfigurationPlugin}. Left
 * alone, that takes the file at promotion for what is running, and so never applies an edit that was made on standby.
 */
final class ConfigurationFollower implements BrokerPlugin {
    private final Path file;
    private final ApplicationContext spring;
    private final Schema schema = BrokerXml.schema();
    private final Placeholders placeholders;
    /** What the broker's beans were built from. */
    private final BrokerXml loaded;
    /** What ActiveMQ passed over in an edit that it has otherwise applied. Only a restart makes up for it. */
    private final Set<String> skipped = new LinkedHashSet<>();

    private volatile Supplier<String> onUpdateNow = () -> "The broker has not started.";
    /** The last content that passed, with the properties of that moment. */
    private volatile BrokerXml checked;

    private volatile boolean primary;
    private volatile Set<String> unapplied = Set.of();
    private volatile Set<String> untried = Set.of();
    /** The loaded XML, with the sections that were applied since. */
    private BrokerXml applied;

    private BrokerXml wanted;
    private RuntimeUpdater updater;
    private boolean portsOpen;

    ConfigurationFollower(Path file, ApplicationContext spring) {
        this.file = file;
        this.spring = spring;
        placeholders = new Placeholders(SpringBrokers.beans(spring));
        try {
            loaded = BrokerXml.parse(SpringBrokers.read(spring, file), schema, placeholders.read());
        } catch (IOException e) {
            throw new UncheckedIOException("reloadConfiguration cannot follow " + file + ": " + e.getMessage(), e);
        }
        applied = loaded.adopt(BrokerXml.NETWORK_CONNECTORS, loaded);
        checked = loaded;
        wanted = loaded;
    }

    static long checkPeriodOf(BrokerPlugin runtimeConfigurationPlugin) {
        return ((RuntimeConfigurationPlugin) runtimeConfigurationPlugin).getCheckPeriod();
    }

    @Override
    public synchronized Broker installPlugin(Broker next) throws IOException {
        // A broker that is started again installs its plug-ins from the beans as they were loaded.
        applied = applied.adopt(BrokerXml.PLUGINS, loaded);
        portsOpen = false;
        updater = new RuntimeUpdater(next, file, spring, applied.toBytes(), this::portsOpened, () -> onUpdateNow.get());
        return updater;
    }

    /** Sets what the operation {@code updateNow} of ActiveMQ's MBean does. */
    void onUpdateNow(Supplier<String> operation) {
        onUpdateNow = operation;
    }

    /** Edits are applied only while this is set. Once it is cleared, none is being applied. */
    synchronized void setPrimary(boolean primary) {
        this.primary = primary;
    }

    StringValueResolver readPlaceholders() throws IOException {
        return placeholders.read();
    }

    /** Refuses XML that no properties could make right. */
    void checkForm(byte[] bytes) throws IOException {
        BrokerXml.parse(bytes, schema, value -> value);
    }

    /** Refuses XML that must not be given to ActiveMQ's updater. */
    void check(byte[] bytes) throws IOException {
        checked = BrokerXml.parse(bytes, schema, placeholders.read());
    }

    /**
     * Takes this content with the properties as they are now, and on a primary applies it.
     *
     * @return what is wrong with it, or null
     */
    synchronized String update(byte[] bytes) throws IOException {
        String problem = null;
        try {
            check(bytes);
            Set<String> places = new LinkedHashSet<>(checked.unresolved());
            // Spring does not look for placeholders everywhere, and it took those.
            places.removeAll(loaded.unresolved());
            problem = places.isEmpty() ? null : BrokerXml.noValueIn(places);
        } catch (IOException e) {
            problem = e.getMessage() + " The last good values are used.";
        }
        wanted = checked;
        applyWanted();
        return problem;
    }

    /** Names the edits that only a restart applies. */
    Set<String> unapplied() {
        return unapplied;
    }

    /** Names the edits that wait for the promotion, and that ActiveMQ may then fail to apply. */
    Set<String> untried() {
        return untried;
    }

    private synchronized void portsOpened() {
        portsOpen = true;
        try {
            updater.loadBaseline();
            applyWanted();
        } catch (IOException e) {
            LOG.error("Edits to {} cannot be applied while the broker runs.", escape(file), e);
        }
    }

    private void applyWanted() throws IOException {
        Set<String> changes = XmlChanges.needingRestart(loaded, wanted);
        List<String> remaining = new ArrayList<>(primary ? BrokerXml.RUNTIME_SECTIONS : List.of());
        try {
            // One at a time, because ActiveMQ abandons an update at the first section that it trips over.
            for (String section : List.copyOf(remaining)) {
                // A new network connector dials at once, which must not hold up the ports.
                boolean removalsOnly = !portsOpen && section.equals(BrokerXml.NETWORK_CONNECTORS);
                if (apply(section, removalsOnly ? wanted.withOnlyConnectorsOf(applied) : wanted)) {
                    remaining.remove(section);
                }
            }
        } finally {
            changes.addAll(skipped);
            changes.addAll(remaining);
            untried = primary ? Set.of() : XmlChanges.untried(applied, wanted);
            setUnapplied(changes);
        }
    }

    private boolean apply(String section, BrokerXml source) throws IOException {
        BrokerXml next = applied.adopt(section, source);
        if (XmlChanges.same(applied.sections(section), next.sections(section))) {
            return true;
        }
        boolean complete;
        try {
            complete = updater.update(next.toBytes(), section);
        } catch (RuntimeException e) {
            LOG.warn("ActiveMQ failed to apply {} of {}. Restart to apply it.", section, escape(file), e);
            return false;
        }
        skipped.addAll(XmlChanges.overlooked(section, applied, next));
        applied = next;
        if (complete) {
            LOG.info("Applied {} of {}.", section, escape(file));
        } else {
            skipped.add(section + " (in part; its own INFO lines say which)");
        }
        return true;
    }

    private void setUnapplied(Set<String> changes) {
        if (!unapplied.containsAll(changes)) {
            LOG.warn(
                    "{} has changes that ActiveMQ cannot apply while it runs: {}. Restart the broker to apply them.",
                    escape(file),
                    escape(String.join(", ", changes)));
        }
        unapplied = changes;
    }
}
