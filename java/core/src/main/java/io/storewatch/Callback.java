package io.storewatch;

/**
 * Code of the host that a reloader calls, on its own thread or on one that waits inside a storewatch call.
 *
 * <p>A callback may close anything, but may not call {@code register}, {@code reload}, {@code promote} or
 * {@code demote}.
 *
 * @param <T> what it is told
 */
@FunctionalInterface
public interface Callback<T> {
    /** Receives the value, and throws to refuse it or to report a failure. */
    void accept(T value) throws Exception;
}
