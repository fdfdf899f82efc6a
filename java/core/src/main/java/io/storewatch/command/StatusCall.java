package io.storewatch.command;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;

/** Reads a node's MBeans. A {@code readonly} JMX user can do that. */
final class StatusCall implements Call<NodeView> {
    static final String NOT_INSTALLED =
            "storewatch follows no store on this node. Check that the jar is installed and switched on.";

    /** How far a check may lag behind the refresh window, on a busy machine, before that is worth a warning. */
    private static final Duration CHECK_SLACK = Duration.ofMinutes(1);

    private final String listener;
    private final boolean everyPeer;

    /** {@code listener} is null for all of them. */
    StatusCall(String listener, boolean everyPeer) {
        this.listener = listener;
        this.everyPeer = everyPeer;
    }

    /** The names under which a bundle is shown: its listeners, or failing that its own. */
    List<String> listenersOf(BundleView bundle) {
        return allListenersOf(bundle).stream().filter(this::isChosen).collect(Collectors.toList());
    }

    @Override
    public NodeView ask(String node, MBeanServerConnection server) throws IOException, JMException {
        List<BundleView> all = bundles(server);
        if (all.isEmpty()) {
            return NodeView.failed(node, "NOT_INSTALLED", NOT_INSTALLED);
        }
        List<BundleView> chosen =
                all.stream().filter(bundle -> !listenersOf(bundle).isEmpty()).collect(Collectors.toList());
        if (!all.stream().allMatch(bundle -> bundle.complete)) {
            String message = "The node does not say what it trusts or who its peers are. Upgrade its storewatch jar,"
                    + " or if that is up to date, see its log.";
            return new NodeView(node, chosen, warnings(server), "INCOMPLETE", message);
        }
        if (chosen.isEmpty()) {
            String others = all.stream()
                    .flatMap(bundle -> allListenersOf(bundle).stream())
                    .distinct()
                    .collect(Collectors.joining(", "));
            return NodeView.failed(
                    node,
                    "NO_SUCH_LISTENER",
                    "storewatch follows no listener \"" + listener + "\" here, only " + others
                            + ". Name one of these, or leave the node out.");
        }
        return new NodeView(node, chosen, warnings(server), null, null);
    }

    @Override
    public NodeView failed(String node, Failure failure, String cause) {
        return NodeView.failed(node, failure.name(), explain(failure, cause));
    }

    private static List<String> allListenersOf(BundleView bundle) {
        return bundle.listeners.isEmpty() ? List.of(bundle.name) : bundle.listeners;
    }

    /** A name such as {@code acceptor:amqp} may be given without its kind. */
    private boolean isChosen(String name) {
        return listener == null
                || name.equalsIgnoreCase(listener)
                || name.substring(name.indexOf(':') + 1).equalsIgnoreCase(listener);
    }

    private List<BundleView> bundles(MBeanServerConnection server) throws IOException, JMException {
        Map<List<Object>, BundleView> bundles = new LinkedHashMap<>();
        for (ObjectName name : names(server, "Bundle")) {
            BundleView bundle;
            try {
                bundle = BundleView.read(server, name, everyPeer);
            } catch (InstanceNotFoundException e) {
                // Its listener has just closed, or moved to other stores.
                continue;
            }
            // Artemis registers a bundle again under the name of each of its listeners.
            List<Object> identity = List.of(
                    bundle.reloader,
                    allListenersOf(bundle),
                    String.valueOf(bundle.peers.watchingSince),
                    bundle.state(),
                    CertificateView.fingerprints(bundle.leaves),
                    CertificateView.fingerprints(bundle.trusted));
            bundles.merge(identity, bundle, (first, other) -> first.listeners.contains(first.name) ? other : first);
        }
        return List.copyOf(bundles.values());
    }

    private static List<String> warnings(MBeanServerConnection server) throws IOException, JMException {
        List<String> warnings = new ArrayList<>();
        for (ObjectName name : names(server, "Reloader")) {
            Attributes reloader = Attributes.read(server, name, List.of("LastCheckAgeMs", "RefreshWindowMs"));
            Duration age = Duration.ofMillis(reloader.number("LastCheckAgeMs"));
            if (age.minus(CHECK_SLACK).toMillis() > reloader.number("RefreshWindowMs")) {
                warnings.add("Some files were last checked " + Words.duration(age)
                        + " ago, so a change may have gone unnoticed. Look for a hung mount.");
            }
        }
        for (ObjectName name : names(server, "Broker")) {
            Attributes broker = Attributes.read(server, name, List.of("NotReadyReason", "RestartReason"));
            if (broker.isSet("NotReadyReason")) {
                warnings.add("The broker would not come up on what is on disk: " + broker.text("NotReadyReason"));
            }
            if (broker.isSet("RestartReason")) {
                warnings.add("An edit waits for a restart: " + broker.text("RestartReason"));
            }
        }
        return warnings;
    }

    private static Set<ObjectName> names(MBeanServerConnection server, String type) throws IOException, JMException {
        return new TreeSet<>(server.queryNames(new ObjectName("io.storewatch:type=" + type + ",*"), null));
    }

    private static String explain(Failure failure, String cause) {
        switch (failure) {
            case TIMED_OUT:
                return "The node did not answer in time. Check that this is its JMX port, or allow more time.";
            case ACCESS_DENIED:
                return "JMX refused (" + cause + "). Give a user's name and password with --command-config.";
            case UNREACHABLE:
                return "JMX could not be reached (" + cause + "). Check the address and the TLS settings.";
            default:
                return "The status could not be read (" + cause + "). Try again, or see the node's log.";
        }
    }
}
