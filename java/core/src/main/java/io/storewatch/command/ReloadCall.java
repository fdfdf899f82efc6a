package io.storewatch.command;

import io.storewatch.internal.NotFollowed;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;

/** Has the reloaders of a node read their stores now. */
public final class ReloadCall implements Call<List<StoreAnswer>> {
    static final ReloadCall OF_ANY_HOST = new ReloadCall("", StatusCall.NOT_INSTALLED);

    private static final String NOT_FOLLOWED = "notFollowedReason";

    private final String reloaderPrefix;
    private final String notInstalled;
    private final boolean force;

    /** Calls the reloaders whose names begin so, and answers {@code notInstalled} for a node where they have no store. */
    public ReloadCall(String reloaderPrefix, String notInstalled) {
        this(reloaderPrefix, notInstalled, false);
    }

    private ReloadCall(String reloaderPrefix, String notInstalled, boolean force) {
        this.reloaderPrefix = reloaderPrefix;
        this.notInstalled = notInstalled;
        this.force = force;
    }

    public ReloadCall forced(boolean force) {
        return new ReloadCall(reloaderPrefix, notInstalled, force);
    }

    /** Returns an answer for each store of each node, in the order that the nodes were named. */
    public List<StoreAnswer> askAll(Nodes nodes) throws InterruptedException {
        return nodes.ask(this).stream().flatMap(List::stream).collect(Collectors.toUnmodifiableList());
    }

    @Override
    public List<StoreAnswer> ask(String node, MBeanServerConnection server) throws IOException, JMException {
        List<StoreAnswer> answers = new ArrayList<>();
        ObjectName reloaders = new ObjectName("io.storewatch:type=Reloader,name=\"" + reloaderPrefix + "*\"");
        for (ObjectName reloader : new TreeSet<>(server.queryNames(reloaders, null))) {
            Object stores = server.invoke(reloader, force ? "forceReload" : "reload", null, null);
            for (CompositeData store : (CompositeData[]) stores) {
                answers.add(answer(node, server, reloader, store));
            }
        }
        return answers.isEmpty() ? List.of(StoreAnswer.ofNode(node, "NOT_INSTALLED", notInstalled)) : answers;
    }

    @Override
    public List<StoreAnswer> failed(String node, Failure failure, String cause) {
        return List.of(StoreAnswer.ofNode(node, failure.name(), explain(failure, cause)));
    }

    private static StoreAnswer answer(
            String node, MBeanServerConnection server, ObjectName reloader, CompositeData outcome)
            throws IOException, JMException {
        String store = (String) outcome.get("store");
        String code = (String) outcome.get("errorCode");
        String message = (String) outcome.get("errorMessage");
        // An older node has no such item.
        String notFollowed = outcome.containsKey(NOT_FOLLOWED) ? (String) outcome.get(NOT_FOLLOWED) : null;
        if (code == null && notFollowed != null && NotFollowed.mayBeStale(notFollowed)) {
            code = "NOT_FOLLOWED";
            message = notFollowed;
        } else if (code == null && (store.equals("key_store") || store.equals("trust_store"))) {
            ObjectName bundle = new ObjectName("io.storewatch:type=Bundle,reloader=" + reloader.getKeyProperty("name")
                    + ",name=" + ObjectName.quote((String) outcome.get("bundle")));
            message = waitsForHandover(server, bundle, store).orElse(null);
            code = message == null ? null : "HANDOVER";
        }
        return new StoreAnswer(node, store, (String) outcome.get("path"), code, message, notFollowed);
    }

    /** A store that waits has no error, but it is not in service either. */
    private static Optional<String> waitsForHandover(MBeanServerConnection server, ObjectName name, String store)
            throws IOException, JMException {
        if (!server.isRegistered(name)
                || !Attributes.read(server, name, List.of("HandoverStep")).isSet("HandoverStep")) {
            return Optional.empty();
        }
        BundleView bundle = BundleView.read(server, name, false);
        boolean waits = store.equals("key_store") ? bundle.hasOtherLeavesOnDisk() : bundle.hasOtherTrustOnDisk();
        return bundle.handoverInWords().filter(words -> waits).map(words -> words + " Wait, or end it with --force.");
    }

    private static String explain(Failure failure, String cause) {
        switch (failure) {
            case TIMED_OUT:
                return "The broker did not answer in time, and may or may not have reloaded. Check that this is its"
                        + " JMX port, or allow more time.";
            case ACCESS_DENIED:
                return "JMX refused (" + cause + "). Give the name and password of a readwrite user.";
            case UNREACHABLE:
                return "JMX could not be reached (" + cause + "). Check the address and the TLS settings.";
            default:
                return "The reload failed (" + cause + "). See the broker's log.";
        }
    }
}
