package io.storewatch.agent;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.StoreKind;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The agent's reloader. Each bundle has one store, since the program makes its managers one at a time. */
final class Bundles {
    final Options options;
    private final Duplicates duplicates;
    private final Reloader reloader;
    private final Set<String> names = ConcurrentHashMap.newKeySet();
    private final List<FollowedStore> stores = new CopyOnWriteArrayList<>();

    Bundles(Options options, Duplicates duplicates) {
        this.options = options;
        this.duplicates = duplicates;
        this.reloader = options.reloader().build();
    }

    FollowedStore follow(Path path, Opening opening) {
        Bundle bundle = register(path, builder -> options.describe(builder, opening.kind, opening.store(path), path));
        duplicates.add(opening.kind, path, bundle);
        FollowedStore store = new FollowedStore(bundle, opening.kind);
        stores.add(store);
        return store;
    }

    List<FollowedStore> stores(StoreKind kind) {
        return stores.stream().filter(store -> store.kind == kind).collect(Collectors.toList());
    }

    /** Returns a bundle with no store, which can carry a note into the status and the metrics. */
    Bundle empty(Path path) {
        return register(path, builder -> builder.defaultTrust(false));
    }

    void withdraw(Bundle bundle) {
        bundle.close();
        names.remove(bundle.name());
    }

    private Bundle register(Path path, Function<Bundle.Builder, Bundle.Builder> describe) {
        String wanted = String.valueOf(path.getFileName());
        String name = wanted;
        for (int number = 2; !names.add(name); number++) {
            name = wanted + "-" + number;
        }
        try {
            return describe.apply(reloader.bundle(name)).register();
        } catch (RuntimeException e) {
            names.remove(name);
            throw e;
        }
    }
}
