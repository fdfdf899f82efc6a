package io.storewatch;

/** A callback that was added to a live bundle or reloader. It stays until this or its owner is closed. */
public final class Subscription implements AutoCloseable {
    private final Handle handle;

    private Subscription(Handle handle) {
        this.handle = handle;
    }

    static Subscription add(Handle owner, String operation, Upcalls.Handler handler) {
        Handle handle = owner.child();
        handle.open(() -> owner.request(operation).number(handle.callback(handler)));
        return new Subscription(handle);
    }

    /** Removes the callback. Closing again does nothing. */
    @Override
    public void close() {
        handle.close();
    }
}
