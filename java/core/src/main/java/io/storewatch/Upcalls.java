package io.storewatch;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The Java code that the native library may call, and the exceptions that it threw.
 *
 * <p>The library knows both by number only. It may drop one on a thread that the JVM has never seen, where it could
 * not release a reference.
 */
final class Upcalls {
    /** A check may have refused each store of its bundle, alone and together, and each refusal has its own cause. */
    private static final int CAUSES_PER_HANDLER = 8;

    private static final AtomicLong NEXT_ID = new AtomicLong(1);
    private static final Map<Long, Registered> HANDLERS = new ConcurrentHashMap<>();
    private static final Map<Long, Throwable> CAUSES = new ConcurrentHashMap<>();
    /** A list, because leaving it allocates nothing: a swap that has happened must not end in an error. */
    private static final List<Thread> RUNNING = new ArrayList<>();

    private Upcalls() {}

    /** Answers a message, or returns null if it has nothing to say. */
    interface Handler {
        byte[] handle(byte[] message) throws Exception;
    }

    /** The handlers of one native object, which are let go together. */
    static final class Group {
        private final List<Long> ids = new ArrayList<>();
        private boolean closed;

        synchronized long add(Handler handler) {
            long id = NEXT_ID.getAndIncrement();
            if (!closed) {
                ids.add(id);
                HANDLERS.put(id, new Registered(handler));
            }
            return id;
        }

        synchronized void close() {
            closed = true;
            ids.forEach(Upcalls::remove);
            ids.clear();
        }
    }

    /** A thread that only runs callbacks. It waits in the library, where nothing would ever clear an interrupt. */
    static final class OwnThread extends Thread {
        OwnThread(Runnable task, String name) {
            super(task, name);
            setDaemon(true);
        }
    }

    /** A handler that is gone has no objection. */
    static byte[] run(long id, byte[] message) throws Exception {
        Thread thread = Thread.currentThread();
        if (thread instanceof OwnThread) {
            // An interrupt that was not meant for this handler must not fail its waits and close its channels.
            Thread.interrupted();
        }
        Registered registered = HANDLERS.get(id);
        if (registered == null) {
            return null;
        }
        synchronized (RUNNING) {
            RUNNING.add(thread);
        }
        try {
            return registered.handler.handle(message);
        } finally {
            synchronized (RUNNING) {
                RUNNING.remove(thread);
            }
        }
    }

    static boolean isInsideHandler() {
        synchronized (RUNNING) {
            return RUNNING.contains(Thread.currentThread());
        }
    }

    /** Returns the threads that are inside a handler now. */
    static Collection<Thread> running() {
        synchronized (RUNNING) {
            return List.copyOf(RUNNING);
        }
    }

    /**
     * Keeps what a handler threw, and returns its number. The same failure keeps its number, since the library keeps
     * the first of the errors that a retry repeats.
     */
    static synchronized long keepCause(long handler, Throwable failure) {
        Registered registered = HANDLERS.get(handler);
        if (registered == null) {
            return 0;
        }
        long id = registered.causes.computeIfAbsent(describe(failure), text -> NEXT_ID.getAndIncrement());
        CAUSES.put(id, failure);
        if (registered.causes.size() > CAUSES_PER_HANDLER) {
            String oldest = registered.causes.keySet().iterator().next();
            CAUSES.remove(registered.causes.remove(oldest));
        }
        return id;
    }

    /** Returns the exception of that number, or null. */
    static Throwable cause(long id) {
        return CAUSES.get(id);
    }

    static String describe(Throwable failure) {
        String message = failure.getMessage();
        // These have a message that makes no sense without their name, such as a bare path.
        boolean needsName = failure instanceof IOException || failure instanceof Error;
        return message == null || message.isBlank() || needsName ? failure.toString() : message.strip();
    }

    /** Returns how many handlers and exceptions are held. */
    static int count() {
        return HANDLERS.size() + CAUSES.size();
    }

    private static synchronized void remove(long id) {
        HANDLERS.remove(id).causes.values().forEach(CAUSES::remove);
    }

    private static final class Registered {
        final Handler handler;
        /** The number of each failure by its text, the least recent first. */
        final Map<String, Long> causes = new LinkedHashMap<>(2, 1, true);

        Registered(Handler handler) {
            this.handler = handler;
        }
    }
}
