package io.storewatch;

import java.util.function.ToLongFunction;

/** A callback that was added to a live bundle or reloader. It stays until this or its owner is closed. */
public final class Subscription implements AutoCloseable {
    private final Handle handle;

    private Subscription(Handle handle) {
        this.handle = handle;
    }

    static Subscription add(Handle owner, ToLongFunction<Upcalls.Group> subscribe) {
        Handle handle = owner.child();
        handle.open(subscribe);
        return new Subscription(handle);
    }

    /** Removes the callback. Closing again does nothing. */
    @Override
    public void close() {
        handle.close();
    }
}
