package io.storewatch;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/**
 * An object of the native library, and all that goes when it is closed: callbacks, MBeans and other handles.
 *
 * <p>The library looks each handle up by a number that is never used again, so a call that races with
 * {@link #close()} gets {@link ErrorCode#CLOSED} and never freed memory.
 */
final class Handle {
    private final Handle parent;
    private final Upcalls.Group callbacks = new Upcalls.Group();
    private final List<Query<?>> queries = new ArrayList<>();
    private final Set<Runnable> cleanups = new LinkedHashSet<>();
    private final Runnable release = this::release;
    private volatile long id;
    private boolean released;

    Handle() {
        this(null);
    }

    private Handle(Handle parent) {
        this.parent = parent;
    }

    Handle child() {
        Handle child = new Handle(this);
        onRelease(child.release);
        return child;
    }

    /** Declares, before opening, a question that does not wait. After closing it gives its last answer. */
    synchronized <T> Supplier<T> query(LongFunction<T> ask) {
        Query<T> query = new Query<>(ask);
        queries.add(query);
        return query;
    }

    /** Makes the native object. If that fails, its callbacks are let go. */
    void open(ToLongFunction<Upcalls.Group> open) {
        try {
            adopt(open.applyAsLong(callbacks));
        } catch (RuntimeException | Error e) {
            release();
            throw e;
        }
    }

    long id() {
        return id;
    }

    void onRelease(Runnable cleanup) {
        synchronized (this) {
            if (!released) {
                cleanups.add(cleanup);
                return;
            }
        }
        cleanup.run();
    }

    void close() {
        try {
            Bridge.close(id);
        } finally {
            release();
        }
    }

    private synchronized void adopt(long opened) {
        id = opened;
        if (released) {
            free();
        }
    }

    private void release() {
        List<Runnable> due;
        synchronized (this) {
            if (released) {
                return;
            }
            if (id != 0) {
                free();
            }
            released = true;
            due = new ArrayList<>(cleanups);
            cleanups.clear();
        }
        due.forEach(Runnable::run);
        // Last, since the final status of a child may have one of these as its cause.
        callbacks.close();
        if (parent != null) {
            parent.forget(release);
        }
    }

    private void free() {
        queries.forEach(Query::keepAnswer);
        Bridge.free(id);
    }

    private synchronized void forget(Runnable cleanup) {
        cleanups.remove(cleanup);
    }

    private final class Query<T> implements Supplier<T> {
        private final LongFunction<T> ask;
        private T lastAnswer;

        Query(LongFunction<T> ask) {
            this.ask = ask;
        }

        @Override
        public T get() {
            synchronized (Handle.this) {
                return released ? lastAnswer : ask.apply(id);
            }
        }

        void keepAnswer() {
            lastAnswer = ask.apply(id);
        }
    }
}
