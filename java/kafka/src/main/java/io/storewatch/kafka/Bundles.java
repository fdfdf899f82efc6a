package io.storewatch.kafka;

import io.storewatch.Bundle;
import io.storewatch.Generation;
import io.storewatch.Reloader;
import io.storewatch.internal.BundleRegistry;
import io.storewatch.internal.SharedBundle;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one reloader behind all factories, and their bundles. Each lasts until its last user leaves. */
final class Bundles {
    static final String RELOADER_NAME = "kafka";

    /** Where a node or client treats a peer otherwise than it would without storewatch. */
    static final List<String> DIFFERENCES = List.of(
            "Revocation lists in a trust store are enforced.",
            "A peer whose issuer has no current revocation list is admitted, unless " + StaticSettings.STRICT_REVOCATION
                    + " is true.",
            "Of several PEM certificates on one line, all are read.",
            "A PKCS12 trust store that marks no certificate as trusted has all of them trusted.",
            "A PEM chain is put in order, and serves the certificate that matches the key.",
            "A session can be resumed on any network thread of its listener.",
            "A peer whose certificate has expired cannot resume its session.");

    private static final Logger LOG = LoggerFactory.getLogger(Bundles.class);
    private static final BundleRegistry<BundleSettings, BundleUser> REGISTRY =
            new BundleRegistry<>(Bundles::newReloader, " #");

    /** Guarded by the registry. */
    private static Duration appliedWindow;

    private Bundles() {}

    /** Joins for a new channel. What Kafka would load at start-up loads, even if a reload would refuse it. */
    static SharedBundle<BundleSettings, BundleUser> joinAtStart(BundleUser user, Supplier<List<BundleUser>> expected) {
        return join(user, (shared, builder) -> load(shared, builder.lenientStart(), null, expected.get()));
    }

    /**
     * Joins for a change of config, which has working stores to keep and so is checked in full.
     *
     * @param checked what Kafka has checked already, or null. Anything else in the files must pass as its reload.
     */
    static SharedBundle<BundleSettings, BundleUser> joinForChange(BundleUser user, Generation checked) {
        return join(user, (shared, builder) -> load(shared, builder, checked, List.of()));
    }

    static void leave(SharedBundle<BundleSettings, BundleUser> shared, BundleUser user) {
        REGISTRY.leave(shared, user);
        usersChanged(shared);
    }

    static List<BundleUser> usersOfListener(Channel channel) {
        return users().filter(user -> channel.hasListenerOf(user.channel())).collect(Collectors.toList());
    }

    /** A window is a longest wait, so the shortest one satisfies every user. */
    static void applyWindow() {
        REGISTRY.withReloader(
                reloader -> users().map(user -> user.dynamicSettings().window())
                        .min(Comparator.naturalOrder())
                        // A window written over JMX stands until the settings change.
                        .filter(window -> !window.equals(appliedWindow))
                        .ifPresent(window -> {
                            reloader.setRefreshWindow(window);
                            appliedWindow = window;
                        }));
    }

    static void requestReload() {
        REGISTRY.bundles().forEach(shared -> shared.bundle().ifPresent(Bundle::requestReload));
    }

    /**
     * A new client starts from what is on disk, or fails to, whatever other clients are open. A broker opens channels as
     * it runs, and they must serve what its others do, also while a file is refused.
     */
    private static SharedBundle<BundleSettings, BundleUser> join(
            BundleUser user, BundleRegistry.Loader<BundleSettings, BundleUser> loader) {
        BundleSettings settings = user.settings();
        SharedBundle<BundleSettings, BundleUser> shared = user.channel().isClient()
                ? REGISTRY.joinUpToDate(settings, user, settings.name(), loader)
                : REGISTRY.join(settings, user, settings.name(), loader);
        user.usages().forEach(shared.bundle().orElseThrow()::plays);
        usersChanged(shared);
        return shared;
    }

    private static Bundle load(
            SharedBundle<BundleSettings, BundleUser> shared,
            Bundle.Builder builder,
            Generation checked,
            List<BundleUser> expected) {
        ReloadRules rules = new ReloadRules(shared, checked, expected);
        Stream.concat(shared.users().stream(), expected.stream())
                .forEach(user -> user.usages().forEach(builder::plays));
        Bundle bundle = shared.settings()
                .describe(builder)
                .validate(rules::check)
                .onReload(rules::noteSwap)
                .onReload(generation -> shared.users().forEach(user -> user.dropContextsUnlessOf(generation)))
                .register();
        rules.noteLoaded();
        try {
            for (StoreSettings store : shared.settings().stores()) {
                bundle.notes().setNotFollowed(store.kind(), store.notFollowed().orElse(null));
            }
            bundle.onReload(new StockReadCheck(shared, bundle)::schedule);
        } catch (RuntimeException e) {
            bundle.close();
            throw e;
        }
        if (shared.users().stream().anyMatch(user -> user.channel().purpose() == Channel.Purpose.UNKNOWN_LISTENER)) {
            LOG.warn("This release of Kafka does not let storewatch tell its listeners apart. Stores are reloaded all"
                    + " the same, but no status names a listener. Look for a newer storewatch.");
        }
        return bundle;
    }

    private static void usersChanged(SharedBundle<BundleSettings, BundleUser> shared) {
        // Under the registry's lock, so that of two updates the later one stands.
        REGISTRY.withReloader(unused -> shared.bundle()
                .ifPresent(bundle -> bundle.notes()
                        .setListeners(shared.users().stream()
                                .flatMap(user -> user.channel().listener().stream())
                                .collect(Collectors.toSet()))));
        applyWindow();
    }

    private static Stream<BundleUser> users() {
        return REGISTRY.bundles().stream().flatMap(shared -> shared.users().stream());
    }

    private static Reloader newReloader() {
        appliedWindow = DynamicSettings.DEFAULT.window();
        Reloader reloader = Reloader.builder()
                .name(RELOADER_NAME)
                .refreshWindow(appliedWindow)
                .build();
        LOG.info("storewatch differs from Kafka's own factory in these ways. {}", String.join(" ", DIFFERENCES));
        return reloader;
    }
}
