package io.storewatch.command;

import static io.storewatch.command.CertificateView.fingerprints;

import io.storewatch.internal.NotFollowed;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;

/** One bundle as its MBean showed it. What is absent is null. */
final class BundleView {
    private static final List<String> ATTRIBUTES = Stream.concat(
                    Stream.of(
                            "Generation",
                            "InSync",
                            "LastError",
                            "LastErrorCode",
                            "Subject",
                            "Listeners",
                            "NotFollowedReason",
                            "Served",
                            "Trusted",
                            "OnDiskLeaves",
                            "OnDiskTrusted",
                            "HandoverStep",
                            "HandoverTime",
                            "SecondsToHandoverStep",
                            "Held"),
                    PeersView.ATTRIBUTES.stream())
            .collect(Collectors.toUnmodifiableList());

    /** The first that applies. */
    enum State {
        UNKNOWN,
        HELD,
        FAILED,
        HANDOVER,
        CHANGING,
        NOT_FOLLOWED,
        IN_SYNC;

        String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    final String reloader;
    final String name;
    /** False for a node that did not send every attribute, as an older release does not. */
    final boolean complete;

    final long generation;
    final boolean inSync;
    final boolean held;
    final String error;
    final String errorCode;
    /** The served subject, which every release sends. */
    final String subject;

    final List<String> listeners;
    final String notFollowed;
    final List<CertificateView> leaves;
    final List<CertificateView> trusted;
    final boolean diskDiffers;
    final List<CertificateView> leavesOnDisk;
    final List<CertificateView> trustedOnDisk;
    final String handoverStep;
    final Instant handoverTime;
    final Duration untilHandoverStep;
    final PeersView peers;

    private BundleView(ObjectName bean, Attributes attributes) {
        reloader = ObjectName.unquote(bean.getKeyProperty("reloader"));
        name = ObjectName.unquote(bean.getKeyProperty("name"));
        complete = attributes.hasAll(ATTRIBUTES);
        generation = attributes.number("Generation");
        inSync = attributes.isTrue("InSync");
        held = attributes.isTrue("Held");
        error = attributes.text("LastError");
        errorCode = attributes.text("LastErrorCode");
        subject = attributes.text("Subject");
        listeners = attributes.isSet("Listeners")
                ? List.of(attributes.text("Listeners").split(",", 0))
                : List.of();
        notFollowed = attributes.text("NotFollowedReason");
        leaves = CertificateView.listOf(attributes.list("Served"));
        trusted = CertificateView.listOf(attributes.map("Trusted").values());
        diskDiffers = attributes.isSet("OnDiskLeaves");
        leavesOnDisk = diskDiffers ? CertificateView.listOf(attributes.list("OnDiskLeaves")) : leaves;
        trustedOnDisk = diskDiffers ? CertificateView.listOf(attributes.list("OnDiskTrusted")) : trusted;
        handoverStep = attributes.text("HandoverStep");
        handoverTime = attributes.time("HandoverTime");
        untilHandoverStep = Duration.ofSeconds(Math.max(0, attributes.number("SecondsToHandoverStep")));
        peers = new PeersView(attributes);
    }

    static BundleView read(MBeanServerConnection server, ObjectName bean, boolean everyPeer)
            throws IOException, JMException {
        BundleView bundle = new BundleView(bean, Attributes.read(server, bean, ATTRIBUTES));
        if (everyPeer) {
            bundle.peers.fetchAllCertificates(server, bean);
        }
        return bundle;
    }

    State state() {
        if (!complete) {
            return State.UNKNOWN;
        }
        if (error != null) {
            return held ? State.HELD : State.FAILED;
        }
        if (!inSync) {
            return handoverStep != null ? State.HANDOVER : State.CHANGING;
        }
        return mayBeStale() ? State.NOT_FOLLOWED : State.IN_SYNC;
    }

    /** Whether the host may use a store that storewatch does not see. The attribute joins the reasons of all stores. */
    boolean mayBeStale() {
        return notFollowed != null
                && Stream.of(notFollowed.split(" (?=(trust store|revocation list): )", 0))
                        .anyMatch(NotFollowed::mayBeStale);
    }

    boolean hasOtherLeavesOnDisk() {
        return !fingerprints(leavesOnDisk).equals(fingerprints(leaves));
    }

    boolean hasOtherTrustOnDisk() {
        return !fingerprints(trustedOnDisk).equals(fingerprints(trusted));
    }

    Optional<String> handoverInWords() {
        return Optional.ofNullable(handoverStep)
                .map(step -> "A handover is under way, and "
                        + (step.equals("serve_key") ? "the new key is served" : "the old authority is removed")
                        + " in " + Words.duration(untilHandoverStep) + ".");
    }

    /** A sentence for each thing that an operator should know of. */
    List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        if (error != null) {
            warnings.add((held ? "A change is held: " : "A change failed: ") + error);
        }
        handoverInWords().ifPresent(warnings::add);
        if (state() == State.CHANGING) {
            warnings.add("What is on disk is not in service yet.");
        }
        if (mayBeStale()) {
            warnings.add("A store is not followed. " + notFollowed);
        }
        if (peers.unadmitted > 0) {
            warnings.add(Words.count(peers.unadmitted, "open connection") + " would no longer be admitted.");
        }
        if (peers.overflowed) {
            warnings.add("The record of peers has overflowed, so some of the last day are missing.");
        }
        if (peers.notTracked != null) {
            warnings.add("Peers are not recorded: " + peers.notTracked);
        }
        return warnings;
    }
}
