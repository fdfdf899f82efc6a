package io.storewatch.kafka;

import io.storewatch.Generation;
import io.storewatch.internal.LogText;
import io.storewatch.internal.SharedBundle;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds each reload of a bundle to Kafka's rules for a config change. A reload must suit every user, which keeps a
 * broker's outgoing channels in step with its inter-broker listener.
 */
final class ReloadRules {
    private static final Logger LOG = LoggerFactory.getLogger(ReloadRules.class);

    private final SharedBundle<BundleSettings, BundleUser> shared;
    private final Generation checked;
    private final PeerCheck peers = new PeerCheck();
    private volatile Generation inService;
    private volatile List<BundleUser> expected;

    /** The first load is compared with {@code checked}, unless that is null, and must suit {@code expected} too. */
    ReloadRules(SharedBundle<BundleSettings, BundleUser> shared, Generation checked, List<BundleUser> expected) {
        this.shared = shared;
        this.checked = checked;
        this.expected = expected;
        inService = checked;
    }

    void check(Generation candidate) {
        if (candidate.number() == 1 && checked == null) {
            // It may be a last good copy, which is compared with the disk before any swap is announced.
            inService = candidate;
            return;
        }
        Change change = new Change(inService, candidate);
        if (!candidate.isForced()) {
            NameCheck.require(change, shared.settings());
        }
        // Handshakes are slow, so of the checks with the same engines only the strictest runs.
        Set<EngineSettings> tried = new HashSet<>();
        List<BundleUser> users = shared.users().stream()
                .filter(user -> user.dynamicSettings().handshakeCheck())
                .collect(Collectors.toList());
        // The stand-ins do not know of the emergency switch.
        Stream.concat(users.stream(), users.isEmpty() ? Stream.empty() : expected.stream())
                .flatMap(user -> HandshakeCheck.of(user).stream())
                .sorted(Comparator.comparing(HandshakeCheck::route))
                .forEachOrdered(check -> {
                    if (tried.add(check.engines())) {
                        check.require(change);
                    }
                });
        // Last, so that no node is dialled for a change that is refused anyway. A first load cannot wait.
        shared.bundle().ifPresent(bundle -> peers.require(change, users, bundle));
    }

    /** From here on a listener counts only while it uses the bundle. */
    void noteLoaded() {
        expected = List.of();
    }

    void noteSwap(Generation generation) {
        inService = generation;
        if (generation.number() == 1) {
            return;
        }
        shared.users().stream()
                .filter(user -> !user.dynamicSettings().handshakeCheck())
                .flatMap(user -> HandshakeCheck.of(user).stream())
                .map(HandshakeCheck::route)
                .min(Comparator.naturalOrder())
                .ifPresent(route -> LOG.warn(
                        "bundle \"{}\": generation {} went into service without the {} handshake check, since {} is"
                                + " false.",
                        LogText.escape(shared.name()),
                        generation.number(),
                        route.label(),
                        DynamicSettings.HANDSHAKE_CHECK));
    }
}
