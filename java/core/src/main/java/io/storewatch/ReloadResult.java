package io.storewatch;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What a reload or a promotion found for one store. */
public final class ReloadResult {
    private final String bundle;
    private final StoreKind store;
    private final Path path;
    private final StorewatchException error;

    private ReloadResult(Wire.Reader in) {
        bundle = in.text();
        store = StoreKind.read(in);
        path = in.path();
        error = in.error();
    }

    static List<ReloadResult> readAll(Wire.Reader in) {
        return List.copyOf(in.list(ReloadResult::new));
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

    @Override
    public String toString() {
        return bundle + " " + store.label() + ": " + (error == null ? "in service" : error.getMessage());
    }
}
