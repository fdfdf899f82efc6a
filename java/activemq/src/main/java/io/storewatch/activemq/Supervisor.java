package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;
import static io.storewatch.internal.LogText.escape;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.storewatch.Role;
import io.storewatch.internal.BrokerStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * Runs one broker after another, as ActiveMQ's launcher would, and replaces a standby whenever its files change.
 *
 * <p>One thread runs the brokers. Another, the worker, reads the files and builds from them, and is the only one to use
 * the builder and to change the watcher. The lock guards the hand-over of a successor between the two.
 */
final class Supervisor {
    /** How long a promotion waits for the files, which may be on a mount that hangs. */
    private static final long CHECK_TIMEOUT_S = 30;
    /** A file that is rewritten all the time must not keep a broker that has the lock from serving. */
    private static final int MOST_REBUILDS_WITH_LOCK = 3;

    /** A worker that is busy for longer is taken to hang, so that nobody relies on what it last found. */
    private static final long LONGEST_TASK_S = 10;

    private static final String OTHER_LOCK =
            "An edit changes the broker's name, its data folder or its message store, so"
                    + " it might take another lock and serve beside the primary. It waits with the settings of before, and the"
                    + " edit is applied when it gets that lock. Undo the edit, or restart the broker if you mean it.";

    private static final long POLL_MS = 1000;
    private static final long CANCEL_RETRY_MS = 20;

    private enum Phase {
        BETWEEN_BROKERS,
        STANDBY,
        STARTING,
        PRIMARY
    }

    private final BrokerBuilder builder;
    private final ScheduledExecutorService worker = new ScheduledThreadPoolExecutor(
            1, task -> thread("storewatch-activemq-builder", true, task), new ThreadPoolExecutor.DiscardPolicy());
    private final ConfigurationWatcher watcher =
            new ConfigurationWatcher(new FileListener(), this::role, this::notReadyReasons, this::restartReasons);
    private final CompletableFuture<Void> firstPromotion = new CompletableFuture<>();

    private volatile Phase phase = Phase.BETWEEN_BROKERS;
    private volatile BrokerRun current;
    /** Built from newer files than the current broker, and waiting for that one to end. */
    private volatile BrokerBuild successor;
    /** The files as they were when the current broker was last compared with them. */
    private volatile FileSnapshot compared;

    private volatile long polledAt = System.nanoTime();
    private volatile boolean stopRequested;
    private int rebuildsWithLock;

    Supervisor(BrokerBuilder builder) {
        this.builder = builder;
    }

    /** The result completes when the last broker has stopped, and fails if one could not be started. */
    @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failures.
    CompletableFuture<Void> start(BrokerBuild first) {
        CompletableFuture<Void> ended = new CompletableFuture<>();
        worker.scheduleWithFixedDelay(logged(this::poll), POLL_MS, POLL_MS, MILLISECONDS);
        Runnable run = () -> {
            try {
                runBrokers(first);
                ended.complete(null);
            } catch (Exception | Error e) {
                ended.completeExceptionally(e);
            }
        };
        thread("storewatch-activemq-broker", false, run).start();
        return ended;
    }

    CompletableFuture<Void> firstPromotion() {
        return firstPromotion;
    }

    void stop() throws Exception {
        stopRequested = true;
        if (phase != Phase.BETWEEN_BROKERS) {
            current.build().broker().stop();
        }
    }

    private void runBrokers(BrokerBuild first) throws Exception {
        try {
            for (BrokerBuild build = first; build != null; ) {
                build = run(build) ? nextBuild() : null;
            }
        } finally {
            worker.shutdownNow();
            watcher.close();
            current.build().stores().close();
        }
    }

    private boolean run(BrokerBuild build) throws Exception {
        BrokerRun previous = current;
        current = new BrokerRun(build, new RunListener(build));
        if (previous != null) {
            previous.build().stores().close();
        }
        try {
            return current.run(previous != null && previous.endedWaiting());
        } catch (Exception | LinkageError e) {
            if (!worker.submit(() -> builder.failedToStart(build, e)).get()) {
                throw e;
            }
            LOG.warn("The edited broker did not start: {} It is built again.", escape(BuildErrors.describe(e)));
            return true;
        } finally {
            phase = Phase.BETWEEN_BROKERS;
        }
    }

    /** Waits until some files build. Returns null if the JVM is shutting down. */
    private BrokerBuild nextBuild() throws ExecutionException, InterruptedException {
        for (boolean again = false; !stopRequested; again = true) {
            boolean onlyIfChanged = again;
            BrokerBuild next = worker.submit(() -> takeOrBuild(onlyIfChanged)).get();
            if (next != null) {
                return next;
            }
            Thread.sleep(POLL_MS);
        }
        return null;
    }

    private BrokerBuild takeOrBuild(boolean onlyIfChanged) {
        BrokerBuild next = swapSuccessor(null);
        StorePool stores = current.build().stores();
        if (next != null || (onlyIfChanged && !builder.isWorthTrying(stores, false))) {
            return next;
        }
        return builder.fromDiskOrLastGood(stores);
    }

    private synchronized BrokerBuild swapSuccessor(BrokerBuild next) {
        BrokerBuild old = successor;
        successor = next;
        return old;
    }

    /** Covers what no watcher tells of: a file that is missing or unknown, and a failure that passes. */
    private Void poll() throws IOException {
        polledAt = System.nanoTime();
        boolean serving = phase == Phase.STANDBY || phase == Phase.PRIMARY;
        if (serving
                && (builder.problem() != null
                        || !watcher.files().watchesAll()
                        || current.build().snapshot().hasPatterns())) {
            watcher.watch(current.build());
            refresh();
        }
        return null;
    }

    private Void refresh() throws IOException {
        if (phase == Phase.STANDBY) {
            refreshStandby(false);
        } else if (phase == Phase.PRIMARY) {
            refreshPrimary();
        }
        return null;
    }

    private Void refreshStandby(boolean lastChance) {
        BrokerBuild waiting = successor;
        BrokerBuild newest = waiting == null ? current.build() : waiting;
        FileSnapshot disk = newest.snapshot().reread();
        if (disk.sameAs(newest.snapshot())) {
            builder.forgetRefusal();
            compared = current.build().snapshot();
        } else if (builder.isWorthTrying(newest.stores(), lastChance)) {
            // This waits for a writer that is halfway through a file.
            watcher.files().reload();
            BrokerBuild built = builder.fromDisk(newest.stores());
            if (built == null) {
                compared = disk;
            } else {
                offer(built);
            }
        } else {
            compared = disk;
        }
        return null;
    }

    private void offer(BrokerBuild built) {
        BrokerRun replaced = current;
        BrokerBuild unused;
        synchronized (this) {
            unused = phase == Phase.STARTING || phase == Phase.PRIMARY ? built : swapSuccessor(built);
        }
        if (unused != null) {
            unused.discard();
        }
        if (successorHasOtherLock()) {
            LOG.error(OTHER_LOCK);
        }
        cancelWaitOf(replaced);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failures.
    private void cancelWaitOf(BrokerRun run) {
        if (run.equals(current)
                && phase == Phase.STANDBY
                && successor != null
                && !successorHasOtherLock()
                && run.canCancelWait()) {
            run.tryCancelWait();
            worker.schedule(() -> cancelWaitOf(run), CANCEL_RETRY_MS, MILLISECONDS);
        }
    }

    private boolean successorHasOtherLock() {
        BrokerBuild next = successor;
        return next != null && !next.waitsForSameLockAs(current.build());
    }

    private void refreshPrimary() throws IOException {
        builder.forgetOutdatedRefusal();
        if (compared.matchesDisk()) {
            return;
        }
        watcher.files().reload();
        compared = compared.reread();
        updatePrimary();
    }

    /** Applies the last good content of each file, which the broker must also come back on if it loses the lock. */
    private void updatePrimary() throws IOException {
        BrokerBuild build = current.build();
        build.configuration().update(watcher.files());
        if (build.configuration().problems().isEmpty()) {
            FileSnapshot applied = compared.with(watcher.files()::current);
            worker.execute(() -> builder.remember(applied));
        }
    }

    private Role role() {
        return phase == Phase.PRIMARY ? Role.PRIMARY : Role.STANDBY;
    }

    private List<String> notReadyReasons() {
        BrokerBuild build = current.build();
        List<String> reasons = new ArrayList<>();
        Stream.ofNullable(builder.problem()).forEach(reasons::add);
        reasons.addAll(watcher.files().problems());
        reasons.addAll(build.configuration().problems());
        reasons.addAll(BrokerStatus.outOfSync(build.stores().bundles(), List.of()));
        if (phase != Phase.PRIMARY) {
            reasons.addAll(build.mistypedOptions());
        }
        if (System.nanoTime() - polledAt > SECONDS.toNanos(LONGEST_TASK_S)) {
            reasons.add("Reading the broker's files, or building it from them, has not finished. Look for a hung mount,"
                    + " or a bean that waits for a server.");
        }
        if (successorHasOtherLock()) {
            reasons.add(OTHER_LOCK);
        } else if (successor != null && !current.canCancelWait()) {
            reasons.add("The broker's locker cannot be interrupted, so it waits with the settings of before the edit,"
                    + " and the edit is applied when it gets the lock. Restart it to be sure that it can.");
        }
        return reasons;
    }

    private List<String> restartReasons() {
        List<String> reasons = new ArrayList<>();
        if (phase == Phase.PRIMARY) {
            reasons.addAll(current.build().configuration().restartReasons());
            Stream.ofNullable(current.unfinished()).forEach(reasons::add);
            if (!compared.hasSameMatchesAs(current.build().snapshot())) {
                reasons.add("A file was added to or removed from those that are imported by a pattern.");
            }
            if (builder.problem() != null) {
                reasons.add("The broker runs on its last good configuration, and not on the one on disk.");
            }
        }
        return reasons;
    }

    private void later(Callable<Void> task) {
        worker.execute(logged(task));
    }

    private static Runnable logged(Callable<Void> task) {
        return () -> {
            try {
                task.call();
            } catch (Exception | LinkageError e) {
                LOG.error("The broker's files could not be compared with what it runs on.", e);
            }
        };
    }

    private static Thread thread(String name, boolean daemon, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(daemon);
        return thread;
    }

    private final class FileListener implements ConfigurationFiles.Listener {
        @Override
        public void check(Path file, byte[] content) throws IOException {
            if (phase == Phase.PRIMARY) {
                current.build().configuration().check(file, content);
            } else {
                current.build().configuration().checkForm(file, content);
            }
        }

        @Override
        public void changed(Path file) throws IOException {
            later(Supervisor.this::refresh);
            if (phase == Phase.PRIMARY) {
                // Here too, so that an explicit reload returns with the edit in force.
                updatePrimary();
            }
        }
    }

    private final class RunListener implements BrokerRun.Listener {
        private final BrokerBuild build;

        RunListener(BrokerBuild build) {
            this.build = build;
        }

        @Override
        public void waiting() {
            compared = build.snapshot();
            CompletableFuture.runAsync(() -> watcher.watch(build), worker).join();
            phase = Phase.STANDBY;
            LOG.info("Built the broker from {}.", builder.problem() == null ? "its files" : "its last good files");
            later(() -> {
                if (!watcher.files().problems().isEmpty()) {
                    // The last broker may have refused a file that this one was built from.
                    watcher.files().reload();
                }
                return refresh();
            });
        }

        @Override
        public void locked() {
            cancelIfReplaced(Phase.STANDBY);
        }

        @Override
        public void aboutToServe() {
            Future<Void> check = worker.submit(() -> refreshStandby(true));
            try {
                check.get(CHECK_TIMEOUT_S, SECONDS);
            } catch (ExecutionException | TimeoutException e) {
                LOG.error("The broker's files could not be read. It is promoted on their last good content.", e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            cancelIfReplaced(Phase.STARTING);
            BrokerBuild unused = swapSuccessor(null);
            if (unused != null) {
                compared = build.snapshot();
                unused.discard();
            }
        }

        @Override
        public void promoted() {
            synchronized (Supervisor.this) {
                phase = phase == Phase.STARTING ? Phase.PRIMARY : phase;
            }
            showRole();
        }

        @Override
        public void started() {
            rebuildsWithLock = 0;
            worker.execute(() -> builder.started(build));
            later(Supervisor.this::refresh);
            firstPromotion.complete(null);
        }

        @Override
        public void stopping() {
            synchronized (Supervisor.this) {
                phase = Phase.BETWEEN_BROKERS;
            }
            showRole();
        }

        private void cancelIfReplaced(Phase otherwise) {
            synchronized (Supervisor.this) {
                if (phase != Phase.STANDBY || (successor != null && rebuildsWithLock++ < MOST_REBUILDS_WITH_LOCK)) {
                    throw new StartCancelled();
                }
                phase = otherwise;
            }
        }

        private void showRole() {
            later(() -> {
                watcher.showRole();
                return null;
            });
        }
    }
}
