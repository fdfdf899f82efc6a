package io.storewatch.kafka;

import io.storewatch.kafka.NodeProbe.Objection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the nodes say to one change. They are asked in rounds, on threads that end with the round. */
final class Inquiry {
    private static final Logger LOG = LoggerFactory.getLogger(Inquiry.class);
    private static final int MOST_THREADS = 32;
    /** For what a probe's own deadline does not cover: a name lookup that hangs, or the wait for a thread. */
    private static final Duration LONGEST_ROUND = Duration.ofSeconds(15);
    /** Keeps a burst of reloads from becoming a burst of connections. */
    private static final Duration PAUSE = Duration.ofSeconds(1);
    /** An answer that nobody has asked for in this time is about a file that was taken back. */
    private static final Duration LIFETIME = Duration.ofSeconds(20);

    private final Runnable onNews;
    private List<Objection> objections;
    private long answeredAt;
    private boolean running;

    /** {@code onNews} is called when a round ends with the first answer, or with another than the last. */
    Inquiry(Runnable onNews) {
        this.onNews = onNews;
    }

    /** Returns the latest answer, if there is one yet, without waiting. Starts a round if that answer is not final. */
    synchronized Optional<List<Objection>> ask(List<NodeProbe> probes) {
        if (!running && (objections == null || (!objections.isEmpty() && isOlderThan(PAUSE)))) {
            newThread(() -> round(probes)).start();
            running = true;
        }
        return Optional.ofNullable(objections);
    }

    synchronized boolean isStale() {
        return !running && isOlderThan(LIFETIME);
    }

    private boolean isOlderThan(Duration age) {
        return System.nanoTime() - answeredAt > age.toNanos();
    }

    private void round(List<NodeProbe> probes) {
        List<Objection> found = new ArrayList<>();
        ExecutorService threads = Executors.newFixedThreadPool(MOST_THREADS, Inquiry::newThread);
        try {
            List<Callable<Optional<Objection>>> tasks = new ArrayList<>();
            probes.forEach(probe -> tasks.add(probe::run));
            for (Future<Optional<Objection>> answer :
                    threads.invokeAll(tasks, LONGEST_ROUND.toMillis(), TimeUnit.MILLISECONDS)) {
                try {
                    answer.get().ifPresent(found::add);
                } catch (CancellationException | ExecutionException e) {
                    LOG.debug("A node could not be asked, and counts as down.", e);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            threads.shutdownNow();
            found.sort(Comparator.comparing(objection -> objection.node.toString()));
            if (finish(found)) {
                onNews.run();
            }
        }
    }

    private synchronized boolean finish(List<Objection> found) {
        boolean isNews = objections == null || !nodes(objections).equals(nodes(found));
        objections = found;
        answeredAt = System.nanoTime();
        running = false;
        return isNews;
    }

    private static List<Node> nodes(List<Objection> objections) {
        return objections.stream().map(objection -> objection.node).collect(Collectors.toList());
    }

    private static Thread newThread(Runnable task) {
        Thread thread = new Thread(task, "storewatch-probe");
        thread.setDaemon(true);
        return thread;
    }
}
