package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;

import io.storewatch.ErrorCode;
import io.storewatch.Reloader;
import io.storewatch.Role;
import io.storewatch.StorewatchException;
import io.storewatch.internal.LeftToHost;
import io.storewatch.internal.OtherPorts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.BrokerFilter;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.broker.BrokerService;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextAware;

/**
 * Gives storewatch the broker's role: standby while it waits for the lock, primary from before its first port opens,
 * and standby again when it stops or loses the lock. The role goes to {@link #getReloader()} and to each {@link
 * ReloadingSslContext} of the broker. The MBean {@code io.storewatch:type=Broker} says whether it is ready to promote.
 */
public final class StorewatchPlugin implements BrokerPlugin, ApplicationContextAware, AutoCloseable {
    private ReloaderOptions options = ReloaderOptions.UNSET;
    private boolean reloadConfiguration;
    private boolean consoleOnStandby;
    private Reloader reloader;
    private boolean borrowed;
    private volatile boolean primary;
    private BrokerService broker;
    private volatile ConfigurationFollower follower;
    /** Whether a {@link Supervisor} runs the broker. It then watches the files and reports on them. */
    private boolean supervised;

    private EmbeddedBroker embedded;

    /** Creates a plug-in that follows the role alone. */
    public StorewatchPlugin() {}

    /**
     * Has edits to the broker's XML applied by {@code runtimeConfigurationPlugin} as they are saved, and those made on
     * standby before the first connection. Under ActiveMQ's launcher, an edited standby is built again. Off by default.
     */
    public synchronized void setReloadConfiguration(boolean reloadConfiguration) {
        this.reloadConfiguration = reloadConfiguration;
    }

    /** Keeps the web console open while the broker waits for the lock. Off by default. */
    public synchronized void setConsoleOnStandby(boolean consoleOnStandby) {
        this.consoleOnStandby = consoleOnStandby;
    }

    /** Has the files of the plug-in's own reloader read at least this often. */
    public synchronized void setRefreshWindowMs(long refreshWindowMs) {
        requireNoReloader("refreshWindowMs");
        options = options.withRefreshWindowMs(refreshWindowMs);
    }

    /** Switches the file events of the plug-in's own reloader on, which is the default, or off. */
    public synchronized void setFileEvents(boolean fileEvents) {
        requireNoReloader("fileEvents");
        options = options.withFileEvents(fileEvents);
    }

    /** Uses the application's reloader. It is demoted at once, and is not closed with the broker. */
    public synchronized void setReloader(Reloader reloader) {
        requireNoReloader("reloader");
        if (!options.equals(ReloaderOptions.UNSET)) {
            throw new IllegalStateException(
                    "refreshWindowMs and fileEvents do not apply to a given reloader. Set them on its builder.");
        }
        reloader.demote();
        this.reloader = reloader;
        borrowed = true;
    }

    /**
     * Returns the reloader that has the broker's role, for primary-only callbacks. Unless it was given to {@link
     * #setReloader}, it is closed when the broker stops.
     */
    public synchronized Reloader getReloader() {
        if (reloader == null) {
            reloader = options.build("activemq");
            if (!primary) {
                reloader.demote();
            }
        }
        return reloader;
    }

    @Override
    public void setApplicationContext(ApplicationContext spring) {
        if (LeftToHost.applies("ActiveMQ")) {
            return;
        }
        ConsoleStores.warnIfNotFollowed(SpringBrokers.beans(spring));
        SpringBrokers.beforeStart(spring, (built, name) -> {
            boolean ours =
                    SpringBrokers.pluginsOf(built, StorewatchPlugin.class).anyMatch(this::equals);
            return ours ? prepare(spring, built, name) : built;
        });
    }

    @Override
    public synchronized Broker installPlugin(Broker next) {
        if (LeftToHost.applies("ActiveMQ")) {
            return next;
        }
        if (reloadConfiguration && follower == null) {
            throw new IllegalStateException("reloadConfiguration needs a broker that is built from an XML file and"
                    + " started afterwards. Set start=\"false\" on <broker>, or switch reloadConfiguration off.");
        }
        BrokerService starting = next.getBrokerService();
        attach(starting);
        return new BrokerFilter(next) {
            @Override
            public void start() throws Exception {
                super.start();
                promote(starting);
            }

            @Override
            public void stop() throws Exception {
                demote(starting);
                super.stop();
            }
        };
    }

    /** Closes the plug-in's own reloader, as the broker's stop does. In code, a standby's stop does not reach here. */
    @Override
    public void close() {
        Reloader own;
        EmbeddedBroker watcher;
        synchronized (this) {
            watcher = embedded;
            own = borrowed ? null : reloader;
            reloader = borrowed ? reloader : null;
        }
        // Closing waits for callbacks, which may ask for the reloader.
        if (watcher != null) {
            watcher.close();
        }
        if (own != null) {
            own.close();
        }
    }

    private void requireNoReloader(String property) {
        if (reloader != null) {
            throw new IllegalStateException(
                    property + " cannot be set, because the plug-in has a reloader already. Set it first.");
        }
    }

    @SuppressWarnings("ReferenceEquality") // A rebuilt broker is another object.
    private synchronized void attach(BrokerService attached) {
        if (broker == attached) {
            return;
        }
        broker = attached;
        OtherPorts.warnOfJmx();
        // Before the connectors stop, so that no callback starts another behind them.
        attached.addPreShutdownHook(() -> demote(attached));
        attached.addShutdownHook(this::close);
        ReloadingSslContext.usedBy(attached).forEach(context -> context.stopWith(attached));
        contextReloaders(attached).forEach(each -> changeRole(each, Reloader::demote));
    }

    /** Returns the bean that Spring is to use for the broker. */
    private synchronized BrokerService prepare(ApplicationContext spring, BrokerService built, String beanName) {
        attach(built);
        Path file = SpringBrokers.fileOf(spring, beanName).orElse(null);
        if (reloadConfiguration) {
            replaceRuntimePlugin(spring, file);
        }
        if (spring instanceof SnapshotContext) {
            supervised = true;
            ((SnapshotContext) spring).setPluginProperties(options, consoleOnStandby);
            return built;
        }
        String obstacle = reloadConfiguration ? LauncherBroker.obstacle(spring, built) : "reloadConfiguration is off";
        if (obstacle == null) {
            return LauncherBroker.replace(spring, built, beanName);
        }
        if (reloadConfiguration) {
            LOG.info("This broker is not built again when it is edited on standby, because {}.", obstacle);
        }
        if (consoleOnStandby) {
            LOG.warn("consoleOnStandby has no effect, because {}. Set start=\"false\" on <broker> instead.", obstacle);
        }
        embedded = file == null
                ? new EmbeddedBroker(built, this::role)
                : new EmbeddedBroker(built, this::role, spring, file, obstacle);
        embedded.open(this::getReloader);
        return built;
    }

    /** Lists the follower in the place of ActiveMQ's plug-in, last but for this one, so that order does not matter. */
    private void replaceRuntimePlugin(ApplicationContext spring, Path file) {
        List<BrokerPlugin> plugins = new ArrayList<>(Arrays.asList(broker.getPlugins()));
        BrokerPlugin runtime = plugins.stream()
                .filter(ActiveMqInternals::isRuntimePlugin)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("reloadConfiguration needs ActiveMQ's plug-in to apply"
                        + " the edits. Add <runtimeConfigurationPlugin/> to <plugins>."));
        if (file == null) {
            throw new IllegalStateException("reloadConfiguration cannot follow the broker's XML, which is not a file."
                    + " Load it from a file, or switch reloadConfiguration off.");
        }
        follower = new ConfigurationFollower(file, spring);
        keepPolling(ConfigurationFollower.checkPeriodOf(runtime));

        plugins.removeAll(List.of(runtime, this));
        plugins.addAll(List.of(follower, this));
        broker.setPlugins(plugins.toArray(BrokerPlugin[]::new));
    }

    /** Where events do not arrive, as on NFS, an edit must not take longer than it did with ActiveMQ's poll. */
    private void keepPolling(long checkPeriodMs) {
        if (checkPeriodMs <= 0) {
            return;
        }
        if (borrowed || options.refreshWindow() != null) {
            LOG.warn("The checkPeriod of runtimeConfigurationPlugin gives way to the refresh window. Remove it.");
            return;
        }
        options = options.withCheckPeriodMs(checkPeriodMs);
        if (reloader != null) {
            reloader.setRefreshWindow(options.refreshWindow());
        }
    }

    private Role role() {
        return primary ? Role.PRIMARY : Role.STANDBY;
    }

    private void promote(BrokerService promoted) throws IOException {
        ReloadingSslContext.usedBy(promoted).forEach(ReloadingSslContext::resume);
        contextReloaders(promoted).forEach(each -> changeRole(each, Reloader::promote));
        Jaas.forgetAll(promoted);
        Reloader current;
        EmbeddedBroker watcher;
        synchronized (this) {
            if (!supervised) {
                embedded = embedded == null ? new EmbeddedBroker(promoted, this::role) : embedded;
                embedded.open(this::getReloader);
            }
            primary = true;
            current = reloader;
            watcher = embedded;
        }
        if (current != null) {
            // A callback that fails stops the start: the broker would otherwise serve on stale rules.
            current.promote();
        }
        setFollowerPrimary(true);
        if (watcher != null) {
            watcher.promoted();
        }
    }

    private void demote(BrokerService demoted) {
        Reloader current;
        synchronized (this) {
            primary = false;
            current = reloader;
        }
        setFollowerPrimary(false);
        if (current != null) {
            changeRole(current, Reloader::demote);
        }
        contextReloaders(demoted).forEach(each -> changeRole(each, Reloader::demote));
    }

    private void setFollowerPrimary(boolean value) {
        if (follower != null) {
            follower.setPrimary(value);
        }
    }

    private static List<Reloader> contextReloaders(BrokerService broker) {
        return ReloadingSslContext.followedBy(broker).stream()
                .map(FollowedStores::reloader)
                .collect(Collectors.toList());
    }

    /** For the changes that must not keep the broker from starting or stopping, as a hung mount would. */
    private static void changeRole(Reloader reloader, Consumer<Reloader> change) {
        try {
            change.accept(reloader);
        } catch (StorewatchException e) {
            if (e.code() != ErrorCode.CLOSED) {
                LOG.error("The broker's change of role was not completed. The last good stores are in effect.", e);
            }
        }
    }
}
