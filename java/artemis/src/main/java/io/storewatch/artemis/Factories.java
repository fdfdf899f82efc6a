package io.storewatch.artemis;

import java.util.Comparator;
import java.util.ServiceLoader;

/** What both of this jar's factories know of the others. */
final class Factories {
    /** Artemis's own have 5 and 10. */
    static final int PRIORITY = 20;

    private Factories() {}

    /** Returns the factory that Artemis would have chosen without {@code ours}. */
    static <T extends Comparable<T>> T displacedBy(Class<? extends T> ours, Class<T> service) {
        return ServiceLoader.load(service, service.getClassLoader()).stream()
                .filter(provider -> provider.type() != ours)
                .map(ServiceLoader.Provider::get)
                .max(Comparator.naturalOrder())
                .orElseThrow(() -> new IllegalStateException("Artemis's own " + service.getSimpleName()
                        + " is not registered. When merging jars, merge their META-INF/services too."));
    }
}
