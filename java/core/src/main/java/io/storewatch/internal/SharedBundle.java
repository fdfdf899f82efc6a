package io.storewatch.internal;

import io.storewatch.Bundle;
import io.storewatch.StorewatchException;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * One bundle of a {@link BundleRegistry}, and those who use it. No public method waits, so callbacks may call them.
 *
 * @param <K> the settings that name its stores
 * @param <U> a user, such as a listener
 */
public final class SharedBundle<K, U> {
    private final K settings;
    private final String name;
    private final Set<U> users = ConcurrentHashMap.newKeySet();
    private volatile Bundle bundle;

    SharedBundle(K settings, String name) {
        this.settings = settings;
        this.name = name;
    }

    /** Returns the settings that all its users have in common. */
    public K settings() {
        return settings;
    }

    /** Returns its name, which no other bundle of the registry has. */
    public String name() {
        return name;
    }

    /** Returns a live view of its users. */
    public Set<U> users() {
        return Collections.unmodifiableSet(users);
    }

    /** Returns the bundle, or nothing while its stores are first loaded. It is there once a join has returned. */
    public Optional<Bundle> bundle() {
        return Optional.ofNullable(bundle);
    }

    void remove(U user) {
        users.remove(user);
    }

    /** Each bundle loads under a lock of its own, so that a hung mount holds up its own users alone. */
    synchronized void load(U user, Supplier<Bundle> register) {
        // The user is known first, since its checks apply to the first load too.
        users.add(user);
        try {
            if (bundle == null) {
                bundle = register.get();
            }
        } finally {
            if (bundle == null) {
                remove(user);
            }
        }
    }

    /** Reads the files now, and returns whether what they hold is in service or is about to be loaded. */
    boolean catchUp() {
        Bundle loaded = bundle;
        try {
            return loaded == null
                    || loaded.reload().stream().allMatch(store -> store.error().isEmpty());
        } catch (StorewatchException e) {
            // Its last user has just left, or its files do not answer.
            return false;
        }
    }
}
