package io.storewatch;

import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;

/** What a reload or a promotion found for one store. */
public final class ReloadResult {
    private final String bundle;
    private final StoreKind store;
    private final Path path;
    private final StorewatchException error;
    private final String notFollowed;
    private final boolean isDefaultTrust;

    ReloadResult(String bundle, StoreKind store, Path path, StorewatchException error, Function<String, Notes> notes) {
        this.bundle = bundle;
        this.store = store;
        this.path = path;
        this.error = error;
        Notes own = notes.apply(bundle);
        this.notFollowed = own == null ? null : own.notFollowed().get(store);
        this.isDefaultTrust = own != null && own.followsDefaultTrust && store == StoreKind.TRUST_STORE;
    }

    /** A bundle that was given no trust store answers for the JVM's only if that is refused. */
    boolean isWorthTelling() {
        return !isDefaultTrust
                || (error != null && error.code() != ErrorCode.CALLBACK_FAILED && error.code() != ErrorCode.CLOSED);
    }

    /** Returns the name of the bundle or watched file. */
    public String bundle() {
        return bundle;
    }

    /** Returns which of its stores this is about. */
    public StoreKind store() {
        return store;
    }

    /** Returns the file, unless the store is held in memory. */
    public Optional<Path> path() {
        return Optional.ofNullable(path);
    }

    /** Returns why the store was refused, or nothing if what is on disk is in service. */
    public Optional<StorewatchException> error() {
        return Optional.ofNullable(error);
    }

    /** Returns why a reload cannot bring in changes to this store, if it cannot. See {@link Notes#setNotFollowed}. */
    public Optional<String> notFollowed() {
        return Optional.ofNullable(notFollowed);
    }

    @Override
    public String toString() {
        String state = notFollowed == null ? "in service" : "not followed: " + notFollowed;
        return bundle + " " + store.label() + ": " + (error == null ? state : error.getMessage());
    }
}
