package io.storewatch.kafka;

import io.storewatch.Generation;
import java.security.cert.CertificateException;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;

/**
 * Kafka's rule for the inter-broker listener, here for the controller's too: the old stores and the new complete a
 * handshake, both ways. Nodes are updated one at a time, so the old stores stand for the rest of the cluster.
 */
final class HandshakeCheck {
    private static final String SERVER_AUTH = "1.3.6.1.5.5.7.3.1";
    private static final String CLIENT_AUTH = "1.3.6.1.5.5.7.3.2";
    private static final String ANY_USAGE = "2.5.29.37.0";

    /** Strictest first. */
    enum Route {
        /** Kafka has made sure at start-up that these stores can shake hands with themselves. */
        SELF_TESTED("inter-broker"),
        INTER_BROKER("inter-broker"),
        CONTROLLER("controller"),
        /** The node is only ever the client, so its key need not be fit for a server. */
        TO_CONTROLLER("controller");

        private final String label;

        Route(String label) {
            this.label = label;
        }

        String label() {
            return label;
        }
    }

    private final Route route;
    private final EngineSettings engines;
    private final BundleSettings settings;

    private HandshakeCheck(Route route, EngineSettings engines, BundleSettings settings) {
        this.route = route;
        this.engines = engines;
        this.settings = settings;
    }

    static Optional<HandshakeCheck> of(BundleUser user) {
        return routeOf(user).map(route -> new HandshakeCheck(route, user.listenerEngines(), user.settings()));
    }

    Route route() {
        return route;
    }

    EngineSettings engines() {
        return engines;
    }

    void require(Change change) {
        if (!change.keysChanged() && !change.trustChanged()) {
            return;
        }
        Optional<String> failure = change.after().isForced() ? failureWhenForced(change) : failure(change);
        if (failure.isPresent()) {
            throw new Refusal("it would cut this node off from the others, since the " + route.label()
                    + " handshake fails: " + explain(change, failure.get()) + " In an emergency, set "
                    + DynamicSettings.HANDSHAKE_CHECK + "=false.");
        }
    }

    private static Optional<Route> routeOf(BundleUser user) {
        if (user.isSelfTested()) {
            return Optional.of(Route.SELF_TESTED);
        }
        switch (user.channel().purpose()) {
            case INTER_BROKER:
            case UNKNOWN_LISTENER:
                return Optional.of(Route.INTER_BROKER);
            case CONTROLLER:
                return Optional.of(Route.CONTROLLER);
            case TO_CONTROLLER:
                return user.usages().isEmpty() ? Optional.empty() : Optional.of(Route.TO_CONTROLLER);
            default:
                return Optional.empty();
        }
    }

    private Optional<String> failure(Change change) {
        Generation before = change.before();
        Generation after = change.after();
        Optional<String> failure = failure(change, before, after).or(() -> failure(change, after, before));
        if (failure.isEmpty()) {
            // Only if both changed do the two handshakes leave open whether the new trust store takes the new key.
            return change.keysChanged() && change.trustChanged() ? failure(change, after, after) : failure;
        }
        // Stores that fail already (expired, say) must not stand in the way of their repair. Unless Kafka has tested
        // them, they may also never have been meant to trust themselves.
        return failure(change, before, before).isPresent() ? failureWhenForced(change) : failure;
    }

    /** With nothing to compare them with, the new stores must still pass the test that Kafka runs at start-up. */
    private Optional<String> failureWhenForced(Change change) {
        if (route != Route.SELF_TESTED) {
            return Optional.empty();
        }
        Generation before = change.before();
        return failure(change, change.after(), change.after())
                .filter(unused ->
                        change.keysChanged() || failure(change, before, before).isEmpty());
    }

    private Optional<String> failure(Change change, Generation client, Generation server) {
        if (route == Route.TO_CONTROLLER) {
            return rejection(change.chainsOf(client), trustManagers(change, server));
        }
        // With no peer named, no host name is checked and no session is resumed.
        return MemoryHandshake.failure(
                engines.asClient(context(change, client).createSSLEngine(), null),
                engines.asServer(context(change, server).createSSLEngine()));
    }

    private SSLContext context(Change change, Generation generation) {
        return settings.newContext(generation.keyManagers(), trustManagers(change, generation));
    }

    /** Nothing may delay a revocation, so the lists count against a new key but never against a new trust store. */
    private TrustManager[] trustManagers(Change change, Generation generation) {
        return change.keysChanged() ? generation.trustManagers() : settings.trustManagers(generation.trustStore());
    }

    /** The side that gives up first often knows least, as in "Empty client certificate chain". */
    private String explain(Change change, String failure) {
        Generation before = change.before();
        Generation after = change.after();
        if (change.keysChanged()) {
            for (X509Certificate leaf : change.leavesAfter()) {
                Optional<String> usage = missingUsage(leaf);
                if (usage.isPresent()) {
                    return "the new certificate lacks the extended key usage " + usage.get() + ". Issue it with that.";
                }
            }
            List<X509Certificate[]> chains = change.chainsOf(after);
            for (Generation peer : List.of(before, after)) {
                if (rejection(chains, settings.trustManagers(peer.trustStore())).isPresent()) {
                    return "the trust store does not vouch for the new certificate, from " + issuer(chains)
                            + ". Put any intermediate beside the key, and add a new authority to the trust store of"
                            + " every node first.";
                }
                Optional<String> revoked = rejection(chains, peer.trustManagers());
                if (revoked.isPresent()) {
                    return "the new certificate does not pass the revocation check (" + revoked.get()
                            + "). Install one that is not revoked, and keep its issuer's list current.";
                }
            }
        }
        List<X509Certificate[]> served = change.chainsOf(before);
        if (change.trustChanged()
                && rejection(served, settings.trustManagers(after.trustStore())).isPresent()) {
            return "the new trust store drops the authority of the key in service, from " + issuer(served)
                    + ". Replace the keys of every node before you remove their authority.";
        }
        return failure + ". Check that the key suits ssl.cipher.suites and ssl.enabled.protocols.";
    }

    private Optional<String> missingUsage(X509Certificate leaf) {
        List<String> usages;
        try {
            usages = leaf.getExtendedKeyUsage();
        } catch (CertificateParsingException e) {
            throw new Refusal("its key usages cannot be read (" + e.getMessage() + "). Issue the certificate again.");
        }
        if (usages == null || usages.contains(ANY_USAGE)) {
            return Optional.empty();
        }
        if (route != Route.TO_CONTROLLER && !usages.contains(SERVER_AUTH)) {
            return Optional.of("serverAuth");
        }
        return isClient() && !usages.contains(CLIENT_AUTH) ? Optional.of("clientAuth") : Optional.empty();
    }

    private boolean isClient() {
        return route == Route.TO_CONTROLLER || engines.asksForCertificate();
    }

    /** Why the managers accept none of these chains. */
    private Optional<String> rejection(List<X509Certificate[]> chains, TrustManager[] managers) {
        Optional<X509TrustManager> manager = Arrays.stream(managers)
                .filter(X509TrustManager.class::isInstance)
                .map(X509TrustManager.class::cast)
                .findFirst();
        String reason = null;
        for (X509Certificate[] chain : chains) {
            try {
                if (isClient()) {
                    manager.orElseThrow()
                            .checkClientTrusted(chain, chain[0].getPublicKey().getAlgorithm());
                } else {
                    // What TLS 1.3 passes, whose cipher suites name no key exchange.
                    manager.orElseThrow().checkServerTrusted(chain, "UNKNOWN");
                }
                return Optional.empty();
            } catch (CertificateException | RuntimeException e) {
                reason = String.valueOf(e.getMessage());
            }
        }
        return Optional.ofNullable(reason);
    }

    private static String issuer(List<X509Certificate[]> chains) {
        return chains.get(0)[0].getIssuerX500Principal().getName();
    }
}
