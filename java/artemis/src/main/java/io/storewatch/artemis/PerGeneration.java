package io.storewatch.artemis;

import io.storewatch.Generation;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Something that is made from the generation in service, and made again at its first use after a reload. If that
 * fails, the use fails and the next one tries again, so nothing is ever served from an older generation.
 */
final class PerGeneration<T> implements Supplier<T> {
    private final Supplier<Generation> current;
    private final Function<Generation, T> make;
    private Generation source;
    private T made;
    private long madeAt;

    PerGeneration(Supplier<Generation> current, Function<Generation, T> make) {
        this.current = current;
        this.make = make;
    }

    @Override
    public synchronized T get() {
        Generation generation = current.get();
        if (!generation.equals(source)) {
            made = make.apply(generation);
            source = generation;
            madeAt = System.currentTimeMillis();
        }
        return made;
    }

    /** Returns when it was last made, in milliseconds. */
    synchronized long madeAt() {
        return madeAt;
    }

    /** Has the next use make it again. */
    synchronized void forget() {
        source = null;
    }
}
