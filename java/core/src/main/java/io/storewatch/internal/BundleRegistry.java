package io.storewatch.internal;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.StorewatchException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * An adapter's reloader and its bundles, one for all the users that have equal settings.
 *
 * <p>A bundle is closed when its last user leaves, and the reloader with its last bundle. Settings hold passwords, so
 * nothing is kept of a bundle that was closed or did not load. No file is read under this object's lock. Callbacks
 * may call {@link #bundles()}, and nothing else.
 *
 * @param <K> the settings that name the stores, compared with {@code equals}
 * @param <U> a user, such as a listener; joining twice counts once
 */
public final class BundleRegistry<K, U> {
    private final Supplier<Reloader> newReloader;
    private final String numberPrefix;
    private final List<SharedBundle<K, U>> bundles = new CopyOnWriteArrayList<>();
    /** A bundle is here once for each join that is under way, which keeps it from being closed. */
    private final List<SharedBundle<K, U>> joining = new ArrayList<>();

    private Reloader reloader;
    private boolean keepsReloader;

    /** Describes a new bundle's stores and callbacks, and registers it. */
    @FunctionalInterface
    public interface Loader<K, U> {
        /** The builder already has the name of {@code shared}. What this throws is thrown by the join. */
        Bundle load(SharedBundle<K, U> shared, Bundle.Builder builder);
    }

    /** A bundle whose name is taken gets {@code numberPrefix} and a number after it. */
    public BundleRegistry(Supplier<Reloader> newReloader, String numberPrefix) {
        this.newReloader = newReloader;
        this.numberPrefix = numberPrefix;
    }

    /** Joins the oldest bundle of these settings, even while its files are refused, or loads a new one. */
    public SharedBundle<K, U> join(K settings, U user, String name, Loader<K, U> loader) {
        return join(settings, user, name, loader, () -> bundlesOf(settings).findFirst());
    }

    /** Joins the newest bundle of these settings if it serves what is on disk now, or else loads a new one. */
    public SharedBundle<K, U> joinUpToDate(K settings, U user, String name, Loader<K, U> loader) {
        Optional<SharedBundle<K, U>> upToDate =
                bundlesOf(settings).reduce((older, newer) -> newer).filter(SharedBundle::catchUp);
        return join(settings, user, name, loader, () -> upToDate.filter(bundles::contains));
    }

    /** Removes a user. Leaving again does nothing. */
    public synchronized void leave(SharedBundle<K, U> shared, U user) {
        shared.remove(user);
        closeIfUnused(shared);
    }

    /** Returns the bundles, oldest first, without waiting. */
    public List<SharedBundle<K, U>> bundles() {
        return List.copyOf(bundles);
    }

    /** Starts the reloader if need be, and from now on keeps it open even without bundles. */
    public synchronized Reloader keepReloader() {
        Reloader kept = reloader();
        keepsReloader = true;
        return kept;
    }

    /** Runs a short action on the reloader, if one is open. It is not closed meanwhile. */
    public synchronized void withReloader(Consumer<Reloader> action) {
        if (reloader != null) {
            action.accept(reloader);
        }
    }

    private SharedBundle<K, U> join(
            K settings, U user, String name, Loader<K, U> loader, Supplier<Optional<SharedBundle<K, U>>> existing) {
        Reloader owner;
        SharedBundle<K, U> shared;
        synchronized (this) {
            owner = reloader();
            shared = existing.get().orElseGet(() -> add(settings, name));
            joining.add(shared);
        }
        try {
            shared.load(user, () -> loader.load(shared, owner.bundle(shared.name())));
            return shared;
        } finally {
            synchronized (this) {
                joining.remove(shared);
                closeIfUnused(shared);
            }
        }
    }

    private Stream<SharedBundle<K, U>> bundlesOf(K settings) {
        return bundles.stream().filter(shared -> shared.settings().equals(settings));
    }

    private Reloader reloader() {
        if (reloader == null) {
            reloader = newReloader.get();
        }
        return reloader;
    }

    private SharedBundle<K, U> add(K settings, String wanted) {
        Set<String> taken = bundles.stream().map(SharedBundle::name).collect(Collectors.toSet());
        String name = wanted;
        for (int number = 2; taken.contains(name); number++) {
            name = wanted + numberPrefix + number;
        }
        SharedBundle<K, U> shared = new SharedBundle<>(settings, name);
        bundles.add(shared);
        return shared;
    }

    /** Closes under the lock, so that a successor finds the MBean's name free. */
    private void closeIfUnused(SharedBundle<K, U> shared) {
        if (!shared.users().isEmpty() || joining.contains(shared) || !bundles.remove(shared)) {
            return;
        }
        shared.bundle().ifPresent(bundle -> close(bundle::close, shared));
        if (bundles.isEmpty() && !keepsReloader) {
            Reloader unused = reloader;
            reloader = null;
            close(unused::close, shared);
        }
    }

    private static void close(Runnable close, SharedBundle<?, ?> shared) {
        try {
            close.run();
        } catch (StorewatchException e) {
            LoggerFactory.getLogger("io.storewatch")
                    .warn("bundle \"{}\" did not close cleanly.", LogText.escape(shared.name()), e);
        }
    }
}
