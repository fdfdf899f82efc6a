package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;

import io.storewatch.ReloadResult;
import io.storewatch.Reloader;
import io.storewatch.WatchedFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import javax.xml.validation.Schema;
import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.plugin.RuntimeConfigurationPlugin;
import org.springframework.context.ApplicationContext;

/**
 * Follows the broker's XML, and stands in for {@code runtimeConfigurationPlugin}. Left alone, that takes the file at
 * promotion for what is running, and so never applies an edit that was made on standby.
 */
final class ConfigurationFollower implements BrokerPlugin {
    private final Path file;
    private final ApplicationContext spring;
    private final Schema schema = BrokerXml.schema();
    private final Placeholders placeholders;
    /** What the broker's beans were built from. */
    private final BrokerXml loaded;

    private volatile WatchedFile watched;
    /** The last content that passed, with the properties of that moment. */
    private volatile BrokerXml checked;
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
            loaded = parse(Files.readAllBytes(file));
            long modified = Files.getLastModifiedTime(file).toMillis();
            if (modified > spring.getStartupDate() && modified <= System.currentTimeMillis()) {
                LOG.warn("{} was saved while the broker loaded it. Restart to be sure of that edit.", Log.text(file));
            }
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

    void watch(Reloader reloader) {
        if (watched == null) {
            watched = reloader.file(file.getFileName().toString(), file)
                    .validate(bytes -> checked = parse(bytes))
                    .primaryOnly()
                    .onReload(this::edited)
                    .register();
        }
    }

    void unwatch() {
        WatchedFile stopped = watched;
        watched = null;
        if (stopped != null) {
            stopped.close();
        }
    }

    @Override
    public synchronized Broker installPlugin(Broker next) throws IOException {
        // A broker that is started again installs its plug-ins from the beans as they were loaded.
        applied = applied.adopt(BrokerXml.PLUGINS, loaded);
        portsOpen = false;
        updater = new RuntimeUpdater(next, this, applied.toBytes());
        return updater;
    }

    Path file() {
        return file;
    }

    ApplicationContext spring() {
        return spring;
    }

    List<ReloadResult> reload() {
        WatchedFile current = watched;
        return current == null ? List.of() : current.reload();
    }

    synchronized void portsOpened() throws IOException {
        portsOpen = true;
        apply(BrokerXml.NETWORK_CONNECTORS, wanted);
    }

    private BrokerXml parse(byte[] bytes) throws IOException {
        return BrokerXml.parse(bytes, schema, placeholders.read());
    }

    private synchronized void edited(byte[] bytes) throws IOException {
        if (updater == null) {
            throw new IllegalStateException("the broker has not started. Leave promotion to the plug-in.");
        }
        try {
            // Again, because on a standby the properties may have changed since the XML did.
            wanted = parse(bytes);
        } catch (IOException e) {
            LOG.error("{}: {} The last good values are used.", Log.text(file), Log.text(e.getMessage()));
            wanted = checked;
        }
        // One at a time, because ActiveMQ abandons an update at the first section that it trips over.
        for (String section : BrokerXml.RUNTIME_SECTIONS) {
            // A new network connector dials at once, which must not hold up the ports.
            boolean removalsOnly = !portsOpen && section.equals(BrokerXml.NETWORK_CONNECTORS);
            apply(section, removalsOnly ? wanted.withOnlyConnectorsOf(applied) : wanted);
        }
        warnOf(XmlChanges.needingRestart(loaded, wanted));
    }

    private void apply(String section, BrokerXml source) throws IOException {
        BrokerXml next = applied.adopt(section, source);
        if (XmlChanges.same(applied.sections(section), next.sections(section))) {
            return;
        }
        boolean complete;
        try {
            complete = updater.update(next.toBytes(), section);
        } catch (RuntimeException e) {
            LOG.warn("ActiveMQ failed to apply {} of {}. Restart to apply it.", section, Log.text(file), e);
            return;
        }
        warnOf(XmlChanges.overlooked(section, applied, next));
        applied = next;
        if (complete) {
            LOG.info("Applied {} of {}.", section, Log.text(file));
        } else {
            warnOf(Set.of(section + " (in part; its own INFO lines say which)"));
        }
    }

    private void warnOf(Set<String> changes) {
        if (!changes.isEmpty()) {
            LOG.warn(
                    "{} has changes that ActiveMQ cannot apply while it runs: {}. Restart the broker to apply them.",
                    Log.text(file),
                    Log.text(String.join(", ", changes)));
        }
    }
}
