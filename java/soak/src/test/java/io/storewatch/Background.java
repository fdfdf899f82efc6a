package io.storewatch;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Repeats a step on a thread of its own, at least once. Closing stops it, and throws what the step threw. */
final class Background implements AutoCloseable {
    private final CompletableFuture<Void> outcome = new CompletableFuture<>();
    private volatile boolean stopped;

    interface Step {
        void run() throws Exception;
    }

    Background(Step step) {
        Thread thread = new Thread(() -> repeat(step), "soak");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() {
        stopped = true;
        outcome.orTimeout(Soak.PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    }

    private void repeat(Step step) {
        try {
            do {
                step.run();
            } while (!stopped);
            outcome.complete(null);
        } catch (Exception | AssertionError e) {
            outcome.completeExceptionally(e);
        }
    }
}
