package io.storewatch.activemq;

import io.storewatch.Reloader;
import io.storewatch.Role;
import io.storewatch.internal.BrokerStatus;
import java.util.List;
import java.util.function.Supplier;

/** The reloader {@code activemq} and the broker's MBean under the launcher, which last from one build to the next. */
final class ConfigurationWatcher implements AutoCloseable {
    private final ConfigurationFiles.Listener listener;
    private final Supplier<Role> role;
    private final Supplier<List<String>> notReady;
    private final Supplier<List<String>> restart;
    private volatile ConfigurationFiles files;
    private Reloader reloader;
    private ReloaderOptions options;
    private BrokerStatus status;
    private String brokerName;

    ConfigurationWatcher(
            ConfigurationFiles.Listener listener,
            Supplier<Role> role,
            Supplier<List<String>> notReady,
            Supplier<List<String>> restart) {
        this.listener = listener;
        this.role = role;
        this.notReady = notReady;
        this.restart = restart;
    }

    /** Watches this build's files, as its plug-in's properties say, and reports under its name. */
    void watch(BrokerBuild build) {
        if (!build.options().equals(options)) {
            closeReloader();
            reloader = build.options().build("activemq");
            reloader.demote();
            options = build.options();
            files = new ConfigurationFiles(reloader, listener);
        }
        files.watch(build.configuration().files());
        build.configuration().updateOnRequestFrom(files);
        if (!build.broker().getBrokerName().equals(brokerName)) {
            closeStatus();
            brokerName = build.broker().getBrokerName();
            status = BrokerStatus.register(brokerName, role, notReady, restart);
        }
    }

    ConfigurationFiles files() {
        return files;
    }

    /** Gives the reloader the broker's role, which its MBean shows. */
    void showRole() {
        if (role.get() == Role.PRIMARY) {
            reloader.promote();
        } else {
            reloader.demote();
        }
    }

    @Override
    public void close() {
        closeStatus();
        closeReloader();
    }

    private void closeStatus() {
        if (status != null) {
            status.close();
        }
    }

    private void closeReloader() {
        if (reloader != null) {
            options = null;
            reloader.close();
        }
    }
}
