package io.storewatch.artemis;

import static io.storewatch.artemis.Log.LOG;

import io.storewatch.Bundle;
import io.storewatch.artemis.BundleLoader.Start;
import io.storewatch.internal.BrokerStatus;
import io.storewatch.internal.LogText;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.core.remoting.server.RemotingService;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.spi.core.remoting.Acceptor;

/** Follows one broker's files and the stores that they name, and knows where the broker differs from them. */
final class BrokerFollower {
    /** Above the 30 s that loading one bundle may take. */
    private static final Duration LONGEST_CHECK = Duration.ofMinutes(1);

    private final ActiveMQServer server;
    private final ConfigurationFollower configuration;
    private final AcceptorStores stores;
    private Start start = Start.LENIENT;
    private volatile String deployFailure;
    private volatile Findings findings = new Findings(List.of(), List.of(), List.of(), null);

    /** @param checkedAt the time of the check by {@link System#nanoTime}, or null before the first one */
    private record Findings(List<String> problems, List<String> restart, List<Bundle> bundles, Long checkedAt) {}

    BrokerFollower(ActiveMQServer server, Instant pluginCreated) {
        this.server = server;
        this.configuration = new ConfigurationFollower(server, pluginCreated);
        this.stores = AcceptorStores.attach(server);
    }

    /** Does not wait, and may be called from any thread. */
    List<String> notReady() {
        Findings last = findings;
        List<String> reasons = new ArrayList<>(last.problems());
        reasons.addAll(BrokerStatus.outOfSync(last.bundles(), List.of()));
        if (last.checkedAt() == null || System.nanoTime() - last.checkedAt() > LONGEST_CHECK.toNanos()) {
            reasons.add("storewatch has not been able to check the broker's files. Look for a hung mount.");
        }
        return reasons;
    }

    /** Does not wait, and may be called from any thread. */
    List<String> restartNeeded() {
        return findings.restart();
    }

    /** Nobody can tell how much of the configuration is in force after this, so only a restart clears it. */
    void deployFailed(String cause) {
        deployFailure = "The promotion did not apply the whole configuration (" + cause + "). Restart the broker.";
    }

    /** Only the plug-in's thread calls this. */
    void check(boolean standby, boolean now) {
        configuration.check(standby, now);
        // Listed first: whatever Artemis adds from here on is in its configuration before it has stores.
        List<Endpoint> holding = stores.acceptors();
        List<TransportConfiguration> configured =
                List.copyOf(server.getConfiguration().getAcceptorConfigurations());
        Set<Endpoint> wanted = endpoints(configured);
        if (!standby) {
            wanted.removeIf(acceptor -> configuration.editedAcceptors().contains(acceptor.name()));
            wanted.addAll(endpoints(configuration.acceptors()));
        }

        List<String> problems = new ArrayList<>(configuration.problems());
        for (Endpoint acceptor : wanted) {
            stores.check(acceptor, start)
                    .ifPresent(problem -> problems.add("The acceptor " + acceptor.name() + ": " + problem));
        }
        start = Start.CHECKED;
        List<String> restart = new ArrayList<>(configuration.startupEdits());
        Optional.ofNullable(deployFailure).ifPresent(restart::add);
        if (standby) {
            problems.addAll(restart);
        } else if (server.isActive()) {
            configured.forEach(this::openIfRepaired);
            restart.addAll(configuration.missedEdits());
            restart.addAll(staleAcceptors(configured));
        }

        Set<Endpoint> needed = endpoints(configured);
        needed.addAll(wanted);
        running().forEach((name, parameters) -> needed.add(new Endpoint(server, true, name, parameters)));
        stores.release(holding.stream().filter(old -> !needed.contains(old)).toList());
        releaseRemovedConnectors();
        publish(problems, restart, wanted);
    }

    private void publish(List<String> problems, List<String> restart, Set<Endpoint> acceptors) {
        Findings before = findings;
        logNew(
                problems,
                before.problems(),
                text -> LOG.error("The broker would not come up on what is on disk. {}", text));
        logNew(
                restart.stream().filter(reason -> !problems.contains(reason)).toList(),
                before.restart(),
                text -> LOG.warn("An edit is not in force. {}", text));
        List<Bundle> bundles =
                Bundles.usedBy(user -> user.acceptor() ? acceptors.contains(user) : server.equals(user.server()));
        findings = new Findings(problems, restart, bundles, System.nanoTime());
    }

    private static void logNew(List<String> reasons, List<String> known, Consumer<String> log) {
        reasons.stream()
                .filter(reason -> !known.contains(reason))
                .map(LogText::escape)
                .forEach(log);
    }

    /** Artemis tries to create an acceptor only once. */
    private void openIfRepaired(TransportConfiguration configured) {
        RemotingService remoting = server.getRemotingService();
        if (!stores.takeRepair(endpoint(configured)) || remoting.getAcceptor(configured.getName()) != null) {
            return;
        }
        Acceptor acceptor = remoting.createAcceptor(configured);
        try {
            if (acceptor != null && ConfigurationFiles.startsByItself(configured)) {
                acceptor.start();
            }
        } catch (Exception e) {
            LOG.error("The acceptor {} could not be opened after its repair.", LogText.escape(configured.getName()), e);
        }
    }

    /** Goes by the acceptors that are there, since only newer releases apply an edit to them. */
    private List<String> staleAcceptors(List<TransportConfiguration> configured) {
        Map<String, Map<String, Object>> running = running();
        return configuration.editedAcceptors().stream()
                .filter(name -> {
                    Optional<TransportConfiguration> onDisk = named(configuration.acceptors(), name);
                    return !onDisk.equals(named(configured, name))
                            || !Objects.equals(
                                    running.get(name),
                                    onDisk.map(TransportConfiguration::getParams)
                                            .orElse(null));
                })
                .sorted()
                .map(name -> "The acceptor " + name + " does not run as it is configured on disk. Restart the broker,"
                        + " unless Artemis's next scan applies the edit.")
                .toList();
    }

    private void releaseRemovedConnectors() {
        Set<Endpoint> configured = new LinkedHashSet<>();
        server.getConfiguration().getConnectorConfigurations().values().stream()
                .map(connector -> new Endpoint(server, false, connector.getName(), connector.getParams()))
                .forEach(configured::add);
        Bundles.release(
                (settings, user) -> !user.acceptor() && server.equals(user.server()) && !configured.contains(user));
    }

    private Map<String, Map<String, Object>> running() {
        Map<String, Map<String, Object>> running = new HashMap<>();
        RemotingService remoting = server.getRemotingService();
        if (remoting != null) {
            remoting.getAcceptors().forEach((name, acceptor) -> running.put(name, acceptor.getConfiguration()));
        }
        return running;
    }

    private static Optional<TransportConfiguration> named(List<TransportConfiguration> acceptors, String name) {
        return acceptors.stream().filter(each -> name.equals(each.getName())).findFirst();
    }

    private Set<Endpoint> endpoints(Collection<TransportConfiguration> acceptors) {
        Set<Endpoint> endpoints = new LinkedHashSet<>();
        acceptors.forEach(acceptor -> endpoints.add(endpoint(acceptor)));
        return endpoints;
    }

    private Endpoint endpoint(TransportConfiguration acceptor) {
        return new Endpoint(server, true, acceptor.getName(), acceptor.getParams());
    }
}
