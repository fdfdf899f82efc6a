package io.storewatch.kafka;

import io.storewatch.Bundle;
import io.storewatch.internal.Hold;
import io.storewatch.kafka.NodeProbe.Objection;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;

/**
 * Holds a change of issuer or the removal of an authority while it would break the connection to a node that this one
 * dials.
 *
 * <p>Nodes cannot wait for each other for ever. A key waits only for an authority to be added, which never waits, and
 * a removal waits only for a key.
 */
final class PeerCheck {
    /** By what they compare, since each time that a candidate is tried it is a new object. */
    private final Map<Object, Inquiry> inquiries = new HashMap<>();

    /** Never waits: while the nodes are being asked, the change is held as undecided. */
    synchronized void require(Change change, List<BundleUser> users, Bundle bundle) {
        inquiries.values().removeIf(Inquiry::isStale);
        if (change.after().isForced() || !(change.removesAuthority() || change.changesIssuer())) {
            return;
        }
        List<NodeProbe> probes = probes(change, users);
        if (probes.isEmpty()) {
            return;
        }
        List<Objection> objections = inquiries
                .computeIfAbsent(change.content(), unused -> new Inquiry(bundle::requestReload))
                .ask(probes)
                .orElseThrow(Hold::undecided)
                .stream()
                .filter(objection -> !isRevoked(objection.chain, change))
                .collect(Collectors.toList());
        if (!objections.isEmpty()) {
            throw Hold.because(explain(objections));
        }
    }

    private static List<NodeProbe> probes(Change change, List<BundleUser> users) {
        Set<Node> seen = new HashSet<>();
        List<NodeProbe> probes = new ArrayList<>();
        for (BundleUser user : users) {
            for (Node node : user.dialled().latestFirst()) {
                if (seen.add(node)) {
                    probes.add(new NodeProbe(node, user, change));
                }
            }
        }
        return probes;
    }

    /** Such a node does not work with the stores in service either. Here in a callback, the check records no peer. */
    private static boolean isRevoked(X509Certificate[] chain, Change change) {
        try {
            for (TrustManager manager : change.before().trustManagers()) {
                if (manager instanceof X509TrustManager) {
                    ((X509TrustManager) manager).checkServerTrusted(chain, "UNKNOWN");
                }
            }
            return false;
        } catch (CertificateException e) {
            return true;
        }
    }

    private static String explain(List<Objection> objections) {
        String refusing = nodes(objections, false);
        String dropped = nodes(objections, true);
        return "it would cut this node off from others."
                + (refusing.isEmpty()
                        ? ""
                        : " The new certificate is not accepted by " + refusing
                                + ". Add its authority to the trust store there.")
                + (dropped.isEmpty()
                        ? ""
                        : " The new trust store drops the authority of " + dropped + ". Replace the key there.")
                + " The change then goes in by itself. In an emergency, force a reload or set "
                + DynamicSettings.HANDSHAKE_CHECK + "=false.";
    }

    private static String nodes(List<Objection> objections, boolean losingOurTrust) {
        return objections.stream()
                .filter(objection -> objection.losesOurTrust == losingOurTrust)
                .map(objection -> objection.node.toString())
                .collect(Collectors.joining(", "));
    }
}
