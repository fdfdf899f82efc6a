package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;
import static io.storewatch.internal.LogText.escape;

import io.storewatch.Reloader;
import io.storewatch.Role;
import io.storewatch.internal.BrokerStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.activemq.broker.BrokerService;
import org.springframework.context.ApplicationContext;

/** Watches the files of a broker that cannot be rebuilt, and says when it would not be promoted on them. */
final class EmbeddedBroker implements ConfigurationFiles.Listener, AutoCloseable {
    private final BrokerService broker;
    private final Supplier<Role> role;
    /** Null for a broker that was not built from a file. */
    private final LoadedConfiguration configuration;

    private final String obstacle;
    private final List<String> doubts = new ArrayList<>();
    private volatile List<String> mistypedOptions = List.of();
    private volatile ConfigurationFiles files;
    private volatile BrokerStatus status;

    /** For a broker that was configured in code. */
    EmbeddedBroker(BrokerService broker, Supplier<Role> role) {
        this.broker = broker;
        this.role = role;
        configuration = null;
        obstacle = null;
    }

    EmbeddedBroker(BrokerService broker, Supplier<Role> role, ApplicationContext spring, Path xml, String obstacle) {
        this.broker = broker;
        this.role = role;
        this.obstacle = obstacle;
        configuration = new LoadedConfiguration(spring, broker, xml);
        long modified = xml.toFile().lastModified();
        if (modified > spring.getStartupDate() && modified <= System.currentTimeMillis()) {
            doubts.add(xml + " was saved while the broker loaded it. Restart to be sure of that edit.");
            LOG.warn("{}", escape(doubts.get(0)));
        }
    }

    /** Calling it again does nothing, until it has been closed. */
    void open(Supplier<Reloader> reloader) {
        if (status != null) {
            return;
        }
        if (configuration != null) {
            files = new ConfigurationFiles(reloader.get(), this);
            files.watch(configuration.files());
            configuration.updateOnRequestFrom(files);
        }
        mistypedOptions = ConnectorOptions.mistakes(broker);
        status = BrokerStatus.register(broker.getBrokerName(), role, this::notReadyReasons, this::restartReasons);
    }

    /** Applies what was edited on standby. */
    void promoted() throws IOException {
        if (configuration != null) {
            files.watch(configuration.files());
            configuration.update(files);
        }
    }

    @Override
    public void check(Path file, byte[] content) throws IOException {
        configuration.check(file, content);
    }

    @Override
    public void changed(Path file) throws IOException {
        configuration.update(files);
    }

    @Override
    public void close() {
        BrokerStatus closed = status;
        status = null;
        if (closed != null) {
            closed.close();
        }
        if (files != null) {
            files.close();
        }
    }

    private List<String> notReadyReasons() {
        List<String> reasons = BrokerStatus.outOfSync(
                ReloadingSslContext.followedBy(broker).stream()
                        .map(FollowedStores::bundle)
                        .collect(Collectors.toList()),
                List.of());
        if (role.get() == Role.STANDBY) {
            reasons.addAll(mistypedOptions);
        }
        if (configuration == null) {
            return reasons;
        }
        reasons.addAll(files.problems());
        reasons.addAll(configuration.problems());
        List<String> stale = configuration.staleReasons();
        stale.addAll(doubts);
        if (role.get() == Role.STANDBY && !stale.isEmpty()) {
            reasons.addAll(stale);
            reasons.add("This broker cannot be built again from its files, because " + obstacle + ". Restart it.");
        }
        return reasons;
    }

    private List<String> restartReasons() {
        List<String> reasons = new ArrayList<>(doubts);
        if (configuration != null) {
            reasons.addAll(configuration.restartReasons());
        }
        return reasons;
    }
}
