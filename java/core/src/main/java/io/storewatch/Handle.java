package io.storewatch;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * An object of the native library, and all that goes when it is closed: callbacks, MBeans and other handles.
 *
 * <p>The library looks each handle up by a number that is never used again, so a call that races with
 * {@link #close()} gets {@link ErrorCode#CLOSED} and never freed memory.
 */
final class Handle {
    private final Handle parent;
    private final List<String> lastingQueries;
    private final Map<String, Wire.Reader> lastAnswers = new HashMap<>();
    private final Set<Runnable> cleanups = new LinkedHashSet<>();
    private final Runnable release = this::release;
    private volatile long id;
    private boolean released;

    /** The named queries can still be asked after closing, and then give their last answer. */
    Handle(Handle parent, String... lastingQueries) {
        this.parent = parent;
        this.lastingQueries = List.of(lastingQueries);
    }

    Handle child(String... queries) {
        Handle child = new Handle(this, queries);
        onRelease(child.release);
        return child;
    }

    /** Makes the native object. If that fails, the callbacks that the request named are let go. */
    void open(Supplier<Wire.Writer> request) {
        try {
            adopt(Native.call(request.get()).number());
        } catch (RuntimeException | Error e) {
            release();
            throw e;
        }
    }

    /** Returns the number by which the library can call the handler until this is closed. */
    long callback(Upcalls.Handler handler) {
        long callback = Upcalls.add(handler);
        onRelease(() -> Upcalls.remove(callback));
        return callback;
    }

    <T> void writeCallbacks(Wire.Writer out, List<T> callbacks, Function<T, Upcalls.Handler> handler) {
        out.number(callbacks.size());
        for (T each : callbacks) {
            out.number(callback(handler.apply(each)));
        }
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

    Wire.Writer request(String operation) {
        return Native.request(operation).number(id);
    }

    Wire.Reader call(String operation) {
        return Native.call(request(operation));
    }

    /** Asks one of the lasting queries, none of which waits. */
    synchronized Wire.Reader query(String operation) {
        return released ? lastAnswers.get(operation).copy() : call(operation);
    }

    void close() {
        try {
            call("close");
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
        if (parent != null) {
            parent.forget(release);
        }
    }

    private void free() {
        for (String operation : lastingQueries) {
            lastAnswers.put(operation, call(operation));
        }
        call("free");
    }

    private synchronized void forget(Runnable cleanup) {
        cleanups.remove(cleanup);
    }
}
