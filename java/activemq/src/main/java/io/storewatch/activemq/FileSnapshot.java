package io.storewatch.activemq;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

/**
 * The files that a broker was built from, in memory. Each is read from the disk once, when it is first asked for, so
 * building again from the same snapshot gives the same broker whatever has happened to the disk.
 */
final class FileSnapshot {
    /** The content is null for a file that could not be read. */
    private final Map<Path, byte[]> contents = new LinkedHashMap<>();
    /** By description, since a resource on the class path has no path once its file is gone. */
    private final Map<String, Path> paths = new HashMap<>();
    /** What each pattern matched, such as that of an import of a whole folder. */
    private final Map<String, List<Resource>> matches = new HashMap<>();

    synchronized Optional<Path> pathOf(Resource resource) {
        return Optional.ofNullable(paths.computeIfAbsent(
                resource.getDescription(),
                description -> SpringBrokers.pathOf(resource).orElse(null)));
    }

    synchronized boolean has(Path file) {
        return contents.get(file) != null;
    }

    synchronized byte[] read(Path file) throws IOException {
        if (!contents.containsKey(file)) {
            contents.put(file, readOrNull(file));
        }
        if (!has(file)) {
            throw new FileNotFoundException(file + " is missing, or this user may not read it");
        }
        return contents.get(file);
    }

    synchronized List<Resource> matching(String pattern) {
        return matches.computeIfAbsent(pattern, FileSnapshot::match);
    }

    synchronized Set<Path> files() {
        return new LinkedHashSet<>(contents.keySet());
    }

    synchronized boolean hasPatterns() {
        return !matches.isEmpty();
    }

    /** Returns a snapshot of the same files as they are now. */
    FileSnapshot reread() {
        FileSnapshot now = copy();
        now.contents.replaceAll((file, content) -> readOrNull(file));
        now.matches.replaceAll((pattern, found) -> match(pattern));
        return now;
    }

    /** Returns a snapshot with the given content of each file. Null leaves a file as it is. */
    FileSnapshot with(Function<Path, byte[]> content) {
        FileSnapshot changed = copy();
        changed.contents.replaceAll(
                (file, old) -> Optional.ofNullable(content.apply(file)).orElse(old));
        return changed;
    }

    boolean sameAs(FileSnapshot other) {
        FileSnapshot these = copy();
        FileSnapshot those = other.copy();
        return these.matches.equals(those.matches)
                && these.contents.keySet().equals(those.contents.keySet())
                && these.contents.keySet().stream()
                        .allMatch(file -> Arrays.equals(these.contents.get(file), those.contents.get(file)));
    }

    boolean hasSameMatchesAs(FileSnapshot other) {
        return copy().matches.equals(other.copy().matches);
    }

    boolean matchesDisk() {
        return sameAs(reread());
    }

    private synchronized FileSnapshot copy() {
        FileSnapshot copy = new FileSnapshot();
        copy.contents.putAll(contents);
        copy.paths.putAll(paths);
        copy.matches.putAll(matches);
        return copy;
    }

    private static byte[] readOrNull(Path file) {
        try {
            // Reading a pipe could wait for ever.
            return Files.isRegularFile(file) ? Files.readAllBytes(file) : null;
        } catch (IOException e) {
            return null;
        }
    }

    private static List<Resource> match(String pattern) {
        try {
            return List.of(new PathMatchingResourcePatternResolver().getResources(pattern));
        } catch (IOException e) {
            return List.of();
        }
    }
}
