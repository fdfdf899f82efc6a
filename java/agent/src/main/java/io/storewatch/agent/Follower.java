package io.storewatch.agent;

import io.storewatch.Generation;
import java.io.IOException;
import java.security.GeneralSecurityException;

/**
 * What stands behind one manager that the program holds: the JDK's own manager for each generation.
 *
 * @param <M> the kind of manager
 */
final class Follower<M> implements FollowedStore.User {
    final FollowedStore store;
    private final Recipe<M> recipe;
    private volatile Made<M> current;
    private volatile Made<M> prepared;
    private volatile boolean isInContext;
    private volatile boolean isUnwrapped;
    private volatile boolean isReported;

    /** Makes the JDK's manager as the program did, but from a generation. */
    interface Recipe<M> {
        M make(Generation generation) throws GeneralSecurityException, IOException;

        /** Throws if a wrapper that the program has put around the manager might fail on the candidate. */
        default void checkForWrappers(Generation candidate, Generation served) throws GeneralSecurityException {}
    }

    private Follower(FollowedStore store, Recipe<M> recipe) {
        this.store = store;
        this.recipe = recipe;
    }

    static <M> Follower<M> start(FollowedStore store, Recipe<M> recipe) throws GeneralSecurityException, IOException {
        Follower<M> follower = new Follower<>(store, recipe);
        follower.current = follower.make(store.bundle.current());
        store.add(follower);
        return follower;
    }

    @Override
    public void prepare(Generation candidate) throws GeneralSecurityException, IOException {
        if (!isUnwrapped && !candidate.isForced()) {
            recipe.checkForWrappers(candidate, store.bundle.current());
        }
        prepared = make(candidate);
    }

    /** Returns the manager of the generation in service, from the moment of its swap. */
    M get() {
        Made<M> made = current;
        return made.generation.equals(store.bundle.current()) ? made.manager : moveOn();
    }

    /** As {@link #get}, for a call that shows the manager to be at work. */
    M use() {
        if (!isInContext && !isReported) {
            report();
        }
        return get();
    }

    /** Says that a context of the agent has the manager, bare or inside one of the program's. */
    synchronized void enterContext(boolean bare) {
        isUnwrapped = bare && (isUnwrapped || !isInContext);
        isInContext = true;
        store.setOutside(this, false);
    }

    private synchronized void report() {
        isReported = true;
        store.setOutside(this, !isInContext);
    }

    private synchronized M moveOn() {
        Generation generation = store.bundle.current();
        Made<M> ready = prepared;
        if (!current.generation.equals(generation)) {
            try {
                // Only a manager that was made between a check and its swap has none ready.
                current = ready != null && ready.generation.equals(generation) ? ready : make(generation);
            } catch (GeneralSecurityException | IOException e) {
                throw new IllegalStateException("storewatch cannot make a manager of " + generation, e);
            }
        }
        return current.manager;
    }

    private Made<M> make(Generation generation) throws GeneralSecurityException, IOException {
        return new Made<>(generation, recipe.make(generation));
    }

    private static final class Made<M> {
        final Generation generation;
        final M manager;

        Made(Generation generation, M manager) {
            this.generation = generation;
            this.manager = manager;
        }
    }
}
