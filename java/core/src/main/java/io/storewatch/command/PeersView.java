package io.storewatch.command;

import java.io.IOException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;

/** A bundle's record of its peers. Every age is by the node's own clock. */
final class PeersView {
    /** A peer that was seen this lately still counts as a user of its authority. */
    static final Duration RECENT = Duration.ofDays(1);

    static final List<String> ATTRIBUTES = List.of(
            "Peers",
            "WatchingSince",
            "SecondsWatched",
            "PeersOverflowed",
            "PeersNotTrackedReason",
            "UnadmittedConnections",
            "DisconnectedCount");

    final Instant watchingSince;
    final Duration watched;
    final boolean overflowed;
    /** Why connections are missing from the record, or null. */
    final String notTracked;

    final long unadmitted;
    final long disconnected;
    final List<OfAuthority> authorities = new ArrayList<>();

    PeersView(Attributes bundle) {
        watchingSince = bundle.time("WatchingSince");
        watched = Duration.ofSeconds(bundle.number("SecondsWatched"));
        overflowed = bundle.isTrue("PeersOverflowed");
        notTracked = bundle.text("PeersNotTrackedReason");
        unadmitted = bundle.number("UnadmittedConnections");
        disconnected = bundle.number("DisconnectedCount");
        bundle.map("Peers").forEach((key, items) -> authorities.add(new OfAuthority(key, items)));
    }

    /** The attribute has only the first few certificates of each authority. */
    void fetchAllCertificates(MBeanServerConnection server, ObjectName bundle) throws IOException, JMException {
        for (OfAuthority authority : authorities) {
            if (authority.peers.size() < authority.certificateCount) {
                Object all;
                try {
                    all = server.invoke(bundle, "peerCertificates", new Object[] {authority.key}, new String[] {
                        String.class.getName()
                    });
                } catch (SecurityException e) {
                    // A readonly user may call no operation, and is told how many are left out.
                    return;
                }
                authority.peers = Peer.listOf(Attributes.listOf((CompositeData[]) all));
            }
        }
    }

    List<OfAuthority> recent() {
        return authorities.stream()
                .filter(authority -> authority.sinceLastSeen.compareTo(RECENT) < 0)
                .collect(Collectors.toList());
    }

    /** The peers whose chains lead to one authority. */
    static final class OfAuthority {
        final String key;
        /** Null, as the subject is, for peers whose authority the node could not find. */
        final X509Certificate certificate;

        final String subject;
        final long openConnections;
        final Instant lastSeen;
        final Duration sinceLastSeen;
        final long certificateCount;
        /** The issuers between these peers and their authority. */
        final List<X509Certificate> intermediates = new ArrayList<>();
        /** Whether a peer that was seen lately has been dropped from the node's list. */
        final boolean hasUnlisted;

        List<Peer> peers;

        OfAuthority(String key, Attributes items) {
            this.key = key;
            certificate = items.isSet("der") ? CertificateView.parse(items.text("der")) : null;
            subject = items.text("subject");
            openConnections = items.number("openConnections");
            lastSeen = items.time("lastSeen");
            sinceLastSeen = Duration.ofSeconds(items.number("secondsSinceLastSeen"));
            certificateCount = items.number("certificateCount");
            items.texts("intermediates").forEach(der -> intermediates.add(CertificateView.parse(der)));
            hasUnlisted = items.isSet("secondsSinceUnlistedSeen")
                    && items.number("secondsSinceUnlistedSeen") < RECENT.toSeconds();
            peers = Peer.listOf(items.list("certificates"));
        }

        String fingerprint() {
            return certificate == null ? null : key;
        }
    }

    /** The connections with one certificate. */
    static final class Peer {
        final CertificateView certificate;
        final long openConnections;
        final Instant lastSeen;
        final Duration sinceLastSeen;
        /** The fingerprints of the issuers between it and its authority. */
        final List<String> intermediates;

        Peer(Attributes items) {
            certificate = new CertificateView(items);
            openConnections = items.number("openConnections");
            lastSeen = items.time("lastSeen");
            sinceLastSeen = Duration.ofSeconds(items.number("secondsSinceLastSeen"));
            intermediates = items.texts("intermediates");
        }

        static List<Peer> listOf(List<Attributes> peers) {
            return peers.stream().map(Peer::new).collect(Collectors.toList());
        }
    }
}
