package io.storewatch;

import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Keeps a shutdown hook from waiting for a callback that has called {@link System#exit}. That call waits for the hooks
 * and never returns, so each would wait for the other until the timeout.
 */
final class JvmExit {
    private static final long POLL_MS = 10;

    private JvmExit() {}

    /** Makes a call that waits for callbacks. Returns nothing if one of them will never return. */
    static <T> Optional<T> await(Supplier<T> call) {
        if (Upcalls.running().isEmpty() || Upcalls.isInsideHandler() || !hasBegun()) {
            return Optional.of(call.get());
        }
        CompletableFuture<T> outcome =
                CompletableFuture.supplyAsync(call, task -> new Upcalls.OwnThread(task, "storewatch-exit").start());
        try {
            T value;
            do {
                value = outcome.copy()
                        .completeOnTimeout(null, POLL_MS, TimeUnit.MILLISECONDS)
                        .join();
            } while (value == null && Upcalls.running().stream().noneMatch(JvmExit::isExiting));
            return Optional.ofNullable(value);
        } catch (CompletionException e) {
            if (e.getCause() instanceof StorewatchException) {
                throw (StorewatchException) e.getCause();
            }
            throw e;
        }
    }

    static boolean isExiting(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals("java.lang.Runtime")
                        && frame.getMethodName().equals("exit"));
    }

    private static boolean hasBegun() {
        try {
            Runtime.getRuntime().removeShutdownHook(new Thread("no hook"));
            return false;
        } catch (IllegalStateException e) {
            return true;
        } catch (SecurityException e) {
            return false;
        }
    }
}
