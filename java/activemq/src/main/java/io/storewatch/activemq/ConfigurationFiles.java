package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;

import io.storewatch.ReloadResult;
import io.storewatch.Reloader;
import io.storewatch.StorewatchException;
import io.storewatch.WatchedFile;
import io.storewatch.internal.BrokerStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The watched files of a broker's configuration, which may change from one build to the next. */
final class ConfigurationFiles implements AutoCloseable {
    private final Reloader reloader;
    private final Listener listener;
    private final Map<Path, WatchedFile> watched = new ConcurrentHashMap<>();
    /** Why each of the others is not watched. The text is empty for a file that does not exist. */
    private final Map<Path, String> unwatched = new ConcurrentHashMap<>();

    /** Runs on the reloader's thread. */
    interface Listener {
        /** Throws to refuse new content. */
        void check(Path file, byte[] content) throws IOException;

        void changed(Path file) throws IOException;
    }

    ConfigurationFiles(Reloader reloader, Listener listener) {
        this.reloader = reloader;
        this.listener = listener;
    }

    /** Watches these files and no others. One that is missing or refused is tried again by the next call. */
    void watch(Set<Path> files) {
        unwatched.keySet().retainAll(files);
        for (Path file : Set.copyOf(watched.keySet())) {
            if (!files.contains(file)) {
                watched.remove(file).close();
            }
        }
        for (Path file : files) {
            if (!watched.containsKey(file)) {
                register(file);
            }
        }
    }

    /** Whether a change to any of the files would be heard of. */
    boolean watchesAll() {
        return unwatched.isEmpty();
    }

    /** Returns the last good content, or null if the file is not watched. */
    byte[] current(Path file) {
        WatchedFile found = watched.get(file);
        return found == null ? null : found.current();
    }

    /** Reads the files, once their writers have finished. */
    List<ReloadResult> reload() {
        List<ReloadResult> results = new ArrayList<>();
        watched.values().forEach(file -> results.addAll(file.reload()));
        return results;
    }

    List<String> problems() {
        List<String> problems = BrokerStatus.outOfSync(List.of(), watched.values());
        unwatched.values().stream().filter(reason -> !reason.isEmpty()).forEach(problems::add);
        return problems;
    }

    @Override
    public void close() {
        watch(Set.of());
    }

    private void register(Path file) {
        if (!Files.exists(file)) {
            unwatched.put(file, "");
            return;
        }
        try {
            WatchedFile registered = reloader.file(file.getFileName().toString(), file)
                    .validate(content -> listener.check(file, content))
                    .onReload(content -> changed(file))
                    .register();
            watched.put(file, registered);
            unwatched.remove(file);
        } catch (StorewatchException e) {
            unwatched.put(file, e.getMessage());
        }
    }

    private void changed(Path file) throws IOException {
        if (!watched.containsKey(file)) {
            // This is the content that it is being registered with.
            return;
        }
        listener.changed(file);
        watched.forEach((path, other) -> {
            if (!path.equals(file) && other.status().lastError().isPresent()) {
                retry(other);
            }
        });
    }

    /** A refused file may have lacked a property that another file now has. A callback cannot wait for a reload. */
    private static void retry(WatchedFile refused) {
        Runnable reload = () -> {
            try {
                refused.reload();
            } catch (StorewatchException e) {
                LOG.debug("A refused file is left to the next refresh.", e);
            }
        };
        Thread thread = new Thread(reload, "storewatch-activemq-retry");
        thread.setDaemon(true);
        thread.start();
    }
}
