package io.storewatch;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The threads that look after one reloader's connections. None starts before there is a connection. */
final class Housekeeper {
    private static final long CLOSE_WAIT_MS = 10;

    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, daemons("storewatch-peers"));
    private final ExecutorService closers = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, new SynchronousQueue<>(), daemons("storewatch-close"));

    /** Returns false if the reloader is closed, or the JVM can start no thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failure.
    boolean schedule(Runnable task, long delayMs) {
        try {
            timer.schedule(() -> runLogged(task), delayMs, TimeUnit.MILLISECONDS);
            return true;
        } catch (RejectedExecutionException | OutOfMemoryError e) {
            return false;
        }
    }

    /** Runs a task that may block for good. The short wait lets one thread do all of those that do not. */
    void runAside(Runnable task) {
        Future<?> done;
        try {
            done = closers.submit(() -> runLogged(task));
        } catch (RejectedExecutionException | OutOfMemoryError e) {
            // A connection that is cut off must not stay open for want of a thread.
            runLogged(task);
            return;
        }
        try {
            done.get(CLOSE_WAIT_MS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            Log.LOG.debug("A connection is slow to close.");
        }
    }

    void stop() {
        timer.shutdownNow();
        closers.shutdown();
    }

    static void runLogged(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            if (!(e instanceof StorewatchException && ((StorewatchException) e).code() == ErrorCode.CLOSED)) {
                Log.LOG.error("A connection could not be checked or closed.", e);
            }
        }
    }

    /** A host's thread starts them, and must not pass on its class loader or its thread-local values. */
    private static ThreadFactory daemons(String name) {
        return task -> {
            Thread thread = new Thread(null, task, name, 0, false);
            thread.setDaemon(true);
            thread.setContextClassLoader(Housekeeper.class.getClassLoader());
            return thread;
        };
    }
}
