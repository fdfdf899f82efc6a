package io.storewatch.agent;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The files that the agent was given, and those that the JVM's two properties name at any time. */
final class NamedFiles {
    static final String KEY_STORE = "javax.net.ssl.keyStore";
    static final String TRUST_STORE = "javax.net.ssl.trustStore";

    final Bundles bundles;
    private final ScheduledExecutorService timer;
    private final Duration patience;
    private final Map<Path, NamedFile> files = new ConcurrentSkipListMap<>();
    private final Disk descriptors = new Disk();

    NamedFiles(Bundles bundles, ScheduledExecutorService timer, Duration patience) {
        this.bundles = bundles;
        this.timer = timer;
        this.patience = patience;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The tasks report their own failures.
    NamedFile add(Path path) {
        NamedFile known = find(path, files);
        if (known != null) {
            return known;
        }
        NamedFile file = new NamedFile(path.toAbsolutePath(), bundles, timer);
        known = files.putIfAbsent(file.path.normalize(), file);
        if (known != null) {
            return known;
        }
        file.look();
        timer.schedule(file::reportIfUnused, patience.toMillis(), TimeUnit.MILLISECONDS);
        return file;
    }

    /** Returns the file that the property names now, or null. Programs often set it in {@code main}. */
    NamedFile ofProperty(String property) {
        String value = System.getProperty(property, "");
        try {
            return value.isEmpty() || value.equals("NONE") ? null : add(Path.of(value));
        } catch (InvalidPathException leftToTheJvm) {
            return null;
        }
    }

    List<NamedFile> all() {
        ofProperty(KEY_STORE);
        ofProperty(TRUST_STORE);
        return List.copyOf(files.values());
    }

    /** Returns null if the file is not named. */
    NamedFile find(Path path) {
        all();
        return find(path, files);
    }

    /**
     * Returns the named file from which the program has just read these bytes, or null.
     *
     * <p>A key store is never told its path. The bytes identify it, and among files with the same bytes it is the one
     * that the process has open.
     */
    NamedFile identify(byte[] read) {
        List<NamedFile> candidates = new ArrayList<>();
        Disk.Content content = null;
        for (NamedFile file : all()) {
            Disk.Content match = file.versionThatStartsWith(read);
            if (match != null) {
                candidates.add(file);
                content = match;
            }
        }
        if (content == null) {
            return null;
        }
        List<Disk.Content> open = descriptors.openWith(content.bytes);
        return candidates.stream()
                .filter(file -> open.isEmpty() || open.stream().anyMatch(file::hasBeen))
                .findFirst()
                .orElse(null);
    }

    private static NamedFile find(Path path, Map<Path, NamedFile> files) {
        return files.get(path.toAbsolutePath().normalize());
    }
}
