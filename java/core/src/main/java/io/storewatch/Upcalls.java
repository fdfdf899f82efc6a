package io.storewatch;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one way from the native library into Java.
 *
 * <p>The library knows handlers by number only. It may drop a callback on a thread that the JVM has never seen, where
 * it could not release a reference.
 */
final class Upcalls {
    static final Logger LOG = LoggerFactory.getLogger("io.storewatch");

    private static final Map<Long, Handler> HANDLERS = new ConcurrentHashMap<>();
    private static final AtomicLong NEXT_ID = new AtomicLong(1);
    /** What each handler threw at its last call, oldest first. */
    private static final Map<Long, Throwable> FAILURES = Collections.synchronizedMap(new LinkedHashMap<>());

    private Upcalls() {}

    interface Handler {
        void handle(Wire.Reader in, Wire.Writer out) throws Exception;
    }

    /** A thread that only runs callbacks. It waits in the library, where nothing would ever clear an interrupt. */
    static final class OwnThread extends Thread {
        OwnThread(Runnable task, String name) {
            super(task, name);
        }
    }

    static long add(Handler handler) {
        long id = NEXT_ID.getAndIncrement();
        HANDLERS.put(id, handler);
        return id;
    }

    static void remove(long id) {
        HANDLERS.remove(id);
        FAILURES.remove(id);
    }

    static int count() {
        return HANDLERS.size();
    }

    /**
     * Finds the exception that an error of the library quotes. The callback may have run on another thread than the
     * caller's, and only its text went through the library, with line breaks and the like escaped.
     */
    static Throwable causeOf(String message) {
        Throwable newest = null;
        for (Throwable failure : new ArrayList<>(FAILURES.values())) {
            String firstLine = describe(failure).split("[\\p{C}\\p{Zl}\\p{Zp}]", 2)[0];
            String quoted = firstLine.replaceFirst("[. ]+$", "");
            if (!quoted.isEmpty() && message.contains(": " + quoted)) {
                newest = failure;
            }
        }
        return newest;
    }

    static void log(Wire.Reader in, Wire.Writer unused) {
        String level = in.text();
        String line = in.text();
        if (level.equals("ERROR")) {
            LOG.error("{}", line);
        } else if (level.equals("WARN")) {
            LOG.warn("{}", line);
        } else if (level.equals("INFO")) {
            LOG.info("{}", line);
        } else {
            LOG.debug("{}", line);
        }
    }

    /** Called by the library, which wipes its copy of the reply and ours. A handler that is gone has no objection. */
    static byte[] dispatch(long id, byte[] message) {
        Wire.Writer out = new Wire.Writer().number(0);
        try {
            if (Thread.currentThread() instanceof OwnThread) {
                // An interrupt that was not meant for this handler must not fail its waits and close its channels.
                Thread.interrupted();
            }
            FAILURES.remove(id);
            Handler handler = HANDLERS.get(id);
            if (handler != null) {
                handler.handle(new Wire.Reader(message), out);
            }
            return out.finish();
        } catch (Throwable failure) {
            Wire.wipe(out.finish());
            FAILURES.put(id, failure);
            if (!HANDLERS.containsKey(id)) {
                FAILURES.remove(id);
            }
            ErrorCode code = failure instanceof StorewatchException
                    ? ((StorewatchException) failure).code()
                    : ErrorCode.CALLBACK_FAILED;
            return new Wire.Writer()
                    .number(code.number())
                    .text(describe(failure))
                    .finish();
        } finally {
            Wire.wipe(message);
        }
    }

    private static String describe(Throwable failure) {
        String message = failure.getMessage();
        // These have a message that makes no sense without their name, such as a bare path.
        boolean needsName = failure instanceof IOException || failure instanceof Error;
        return message == null || message.isBlank() || needsName ? failure.toString() : message.strip();
    }
}
