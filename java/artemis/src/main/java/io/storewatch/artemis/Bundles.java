package io.storewatch.artemis;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.StoreKind;
import io.storewatch.StorewatchException;
import io.storewatch.Usage;
import io.storewatch.artemis.BundleLoader.Start;
import io.storewatch.internal.BundleRegistry;
import io.storewatch.internal.LogText;
import io.storewatch.internal.SharedBundle;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;

/**
 * The JVM's bundles, one for each distinct set of settings.
 *
 * <p>They outlive a stop of their server, since one that restarts in place, as a backup does at failback, must find
 * the last good stores here.
 */
final class Bundles {
    private static final BundleRegistry<Settings, Endpoint> REGISTRY =
            new BundleRegistry<>(() -> Bundles.reloader, "-");

    /** A cluster connection dials with the parameters that the other node announces, which have no name here. */
    private static final List<String> UNNAMED_CONNECTORS = List.of("connectors");

    private static volatile Reloader reloader;
    private static Aliases aliases;
    /** Kept, or each connection of a connector would unpack the native library again. */
    private static String whyNoReloader;

    private Bundles() {}

    static Optional<Bundle> find(Settings settings) {
        return REGISTRY.bundles().stream()
                .filter(shared -> shared.settings().equals(settings))
                .flatMap(shared -> shared.bundle().stream())
                .findFirst();
    }

    static List<Bundle> usedBy(Predicate<Endpoint> user) {
        return REGISTRY.bundles().stream()
                .filter(shared -> shared.users().stream().anyMatch(user))
                .flatMap(shared -> shared.bundle().stream())
                .toList();
    }

    /** Returns the bundle for these settings, or nothing if they name no store. */
    static Optional<Bundle> follow(Settings settings, Endpoint user, Start start) throws NotFollowedException {
        for (SharedBundle<Settings, Endpoint> shared : REGISTRY.bundles()) {
            if (shared.settings().equals(settings)
                    && shared.users().contains(user)
                    && shared.bundle().isPresent()) {
                return shared.bundle();
            }
        }
        Optional<BundleLoader> loader = BundleLoader.of(settings);
        if (loader.isEmpty()) {
            return Optional.empty();
        }
        reloader();
        try {
            Optional<Bundle> bundle = REGISTRY.join(settings, user, settings.bundleName(), (shared, builder) -> {
                        // An alias may hold the new bundle's name.
                        publishNames();
                        return loader.get().register(builder, user.acceptor(), start);
                    })
                    .bundle();
            // A connector is a client only where its server asks for a certificate, which its handshakes show.
            if (user.acceptor()) {
                bundle.orElseThrow().plays(Usage.SERVER);
            }
            return bundle;
        } catch (StorewatchException e) {
            throw NotFollowedException.refusal(e);
        } finally {
            publishNames();
        }
    }

    /** Gives an acceptor or a connector that is left to Artemis an empty bundle, so that the status says so too. */
    static void reportNotFollowed(Settings settings, Endpoint user, String reason) {
        Settings key = settings.notFollowed();
        try {
            reloader();
            REGISTRY.join(
                            key,
                            user,
                            key.bundleName(),
                            (shared, builder) -> builder.defaultTrust(false).register())
                    .bundle()
                    .ifPresent(bundle -> {
                        bundle.notes().setPeersNotTracked("its stores are left to Artemis: " + reason);
                        // Artemis reads a connector's stores for every connection, so only an acceptor's go stale.
                        if (user.acceptor()) {
                            bundle.notes().setNotFollowed(StoreKind.KEY_STORE, reason);
                        }
                    });
            publishNames();
        } catch (NotFollowedException | StorewatchException e) {
            Log.LOG.debug("There is no reloader to report on {}.", LogText.escape(user), e);
        }
    }

    /** Adds a user to the bundle of these settings, and returns false if there is none. */
    static boolean share(Settings settings, Endpoint user) {
        try {
            REGISTRY.join(settings, user, settings.bundleName(), (shared, builder) -> {
                throw new NoSuchElementException();
            });
            return true;
        } catch (NoSuchElementException closed) {
            return false;
        } finally {
            publishNames();
        }
    }

    /** Lets go of stores that would otherwise alert for ever once their file is deleted or has another password. */
    static void release(BiPredicate<Settings, Endpoint> unwanted) {
        for (SharedBundle<Settings, Endpoint> shared : REGISTRY.bundles()) {
            for (Endpoint user : shared.users()) {
                if (unwanted.test(shared.settings(), user)) {
                    REGISTRY.leave(shared, user);
                    publishNames();
                }
            }
        }
    }

    static synchronized Reloader reloader() throws NotFollowedException {
        if (whyNoReloader != null) {
            throw new NotFollowedException(whyNoReloader);
        }
        if (reloader == null) {
            String name = freeReloaderName();
            try {
                reloader = SystemProperties.reloader().name(name).build();
            } catch (StorewatchException e) {
                whyNoReloader = e.getMessage();
                throw new NotFollowedException(whyNoReloader, e);
            }
            aliases = new Aliases(name);
            REGISTRY.keepReloader();
        }
        return reloader;
    }

    /**
     * Names each bundle after its users too. While an acceptor has old and new stores, its name stays with the old ones,
     * which serve. A bundle that had to take a number gets its plain name when that is free again.
     */
    private static synchronized void publishNames() {
        List<SharedBundle<Settings, Endpoint>> bundles = REGISTRY.bundles();
        Map<String, String> wanted = new HashMap<>();
        for (SharedBundle<Settings, Endpoint> shared : bundles) {
            if (shared.bundle().isPresent()) {
                List<String> labels = shared.users().stream()
                        .flatMap(user -> user.label().stream())
                        .distinct()
                        .toList();
                shared.bundle().get().notes().setListeners(labels.isEmpty() ? UNNAMED_CONNECTORS : labels);
                labels.forEach(label -> wanted.putIfAbsent(label, shared.name()));
                wanted.putIfAbsent(shared.settings().bundleName(), shared.name());
            }
        }
        bundles.forEach(shared -> wanted.remove(shared.name()));
        aliases.set(wanted);
    }

    /** The aliases must know the name, which another copy of this jar in the JVM may have taken. */
    private static String freeReloaderName() {
        try {
            for (int number = 1; ; number++) {
                String name = number == 1 ? "artemis" : "artemis-" + number;
                ObjectName taken = new ObjectName("io.storewatch:type=Reloader,name=" + ObjectName.quote(name));
                if (!ManagementFactory.getPlatformMBeanServer().isRegistered(taken)) {
                    return name;
                }
            }
        } catch (MalformedObjectNameException | SecurityException e) {
            return "artemis";
        }
    }
}
