package io.storewatch.command;

import io.storewatch.command.BundleView.State;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Decides the conditions for one authority. A condition must hold for what is on disk as well as for what is served,
 * and whatever cannot be known counts against it.
 */
final class Judge {
    private final Survey survey;
    private final X509Certificate authority;
    private final List<Finding> objections = new ArrayList<>();

    private Judge(Survey survey, X509Certificate authority) {
        this.survey = survey;
        this.authority = authority;
    }

    static Verdict decide(Condition condition, X509Certificate authority, Survey survey) {
        Judge judge = new Judge(survey, authority);
        for (NodeView node : survey.nodes) {
            if (node.errorCode != null) {
                judge.objections.add(new Finding(node.address, null, "It cannot be known (" + node.errorCode + ")."));
            }
        }
        if (condition == Condition.ALL_TRUST) {
            judge.requireTrustEverywhere();
        } else {
            survey.completeRows().forEach(judge::requireNoUse);
        }
        survey.completeRows().forEach(judge::requireKnownStores);
        return new Verdict(condition, authority, judge.objections);
    }

    private void requireKnownStores(Row row) {
        State state = row.bundle.state();
        if (state == State.FAILED || state == State.CHANGING) {
            object(row, "What is on disk is not in service, so a restart could change the answer.");
        } else if (row.bundle.mayBeStale()) {
            object(row, "A store is not followed, so it cannot be known.");
        }
    }

    private void requireTrustEverywhere() {
        for (Row row : survey.completeRows()) {
            boolean served = contains(row.bundle.trusted);
            boolean onDisk = contains(row.bundle.trustedOnDisk);
            if (!served && onDisk) {
                object(row, "It is in the trust store on disk, which is not in service yet.");
            } else if (served && !onDisk) {
                object(row, "It is trusted for now, but the trust store on disk lacks it.");
            } else if (!served && !row.bundle.trusted.isEmpty()) {
                object(row, "The trust store lacks it.");
            }
        }
        if (objections.isEmpty() && survey.rows.stream().allMatch(row -> row.bundle.trusted.isEmpty())) {
            objections.add(new Finding(null, null, "None of these listeners has a trust store."));
        }
    }

    private void requireNoUse(Row row) {
        BundleView bundle = row.bundle;
        for (CertificateView leaf : bundle.leaves) {
            if (issued(survey.pathOf(leaf))) {
                object(row, "It serves " + leaf.inWords() + ".");
            }
        }
        if (bundle.hasOtherLeavesOnDisk()) {
            for (CertificateView leaf : bundle.leavesOnDisk) {
                if (issued(survey.pathOf(leaf))) {
                    object(row, "It has " + leaf.inWords() + " on disk.");
                }
            }
        }
        bundle.peers.recent().forEach(peers -> requireNoUse(row, peers));
        if (bundle.peers.notTracked != null) {
            object(row, "Peers are not recorded, so it cannot be known.");
        }
        if (bundle.peers.overflowed) {
            object(row, "The record of peers has overflowed in the last day, so it cannot be known.");
        }
    }

    private void requireNoUse(Row row, PeersView.OfAuthority peers) {
        if (peers.certificate == null) {
            object(row, "These peers of " + peers.subject + " lead to no known authority, so they may use this one:");
            name(row, peers, peer -> true);
        } else if (issued(survey.pathOf(peers.certificate))) {
            name(row, peers, peer -> true);
        } else {
            Set<String> below = peers.intermediates.stream()
                    .filter(intermediate -> Issuers.belongsTo(intermediate, authority))
                    .map(Issuers::fingerprint)
                    .collect(Collectors.toSet());
            if (!below.isEmpty()) {
                name(row, peers, peer -> peer.intermediates.stream().anyMatch(below::contains));
            }
        }
    }

    private void name(Row row, PeersView.OfAuthority peers, Predicate<PeersView.Peer> uses) {
        for (PeersView.Peer peer : peers.peers) {
            if (uses.test(peer) && peer.sinceLastSeen.compareTo(PeersView.RECENT) < 0) {
                object(row, "The peer " + peer.certificate.inWords() + " " + activity(peer));
            }
        }
        if (peers.peers.size() < peers.certificateCount) {
            long hidden = peers.certificateCount - peers.peers.size();
            object(row, Words.count(hidden, "more peer") + " can be named only to a readwrite JMX user.");
        }
        if (peers.hasUnlisted) {
            object(row, "More peers of " + peers.subject + " were seen in the last day than the node keeps names for.");
        }
    }

    private static String activity(PeersView.Peer peer) {
        return peer.openConnections > 0
                ? "has " + Words.count(peer.openConnections, "open connection") + "."
                : "was seen " + Words.duration(peer.sinceLastSeen) + " ago.";
    }

    private boolean issued(List<X509Certificate> path) {
        return path.stream().anyMatch(certificate -> Issuers.belongsTo(certificate, authority));
    }

    private boolean contains(List<CertificateView> certificates) {
        return certificates.stream().anyMatch(certificate -> certificate.chain.contains(authority));
    }

    private void object(Row row, String message) {
        objections.add(row.finding(message));
    }
}
