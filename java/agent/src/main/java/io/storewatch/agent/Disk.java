package io.storewatch.agent;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Makes file calls on another thread, so that a mount which hangs holds the program up only briefly, and only once. */
final class Disk {
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final long MOST_BYTES = 64 << 20;
    private static final int MOST_DESCRIPTORS = 10_000;

    private volatile FutureTask<?> hung;

    /** A file's bytes, and which file it is. */
    static final class Content {
        final Object fileKey;
        final byte[] bytes;

        private Content(Object fileKey, byte[] bytes) {
            this.fileKey = fileKey;
            this.bytes = bytes;
        }

        /** A reader stops where the store ends, so it need not have seen what follows. */
        boolean startsWith(byte[] read) {
            return read.length > 0
                    && read.length <= bytes.length
                    && Arrays.equals(read, 0, read.length, bytes, 0, read.length);
        }
    }

    /** Returns null if it is no regular file, or cannot be read in time. */
    Content read(Path path) {
        return call(() -> content(path, attributes(path)), null);
    }

    /** Returns the files that this process has open, and that hold these bytes. */
    List<Content> openWith(byte[] bytes) {
        return call(() -> scanDescriptors(bytes), List.of());
    }

    private static List<Content> scanDescriptors(byte[] bytes) throws IOException {
        List<Content> found = new ArrayList<>();
        int seen = 0;
        try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
            for (Path descriptor : descriptors) {
                if (++seen > MOST_DESCRIPTORS) {
                    return List.of();
                }
                Content content = contentIfEqual(descriptor, bytes);
                if (content != null) {
                    found.add(content);
                }
            }
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
        return found;
    }

    /** A file that has just been replaced tells nothing. */
    private static Content contentIfEqual(Path descriptor, byte[] bytes) {
        try {
            BasicFileAttributes attributes = attributes(descriptor);
            if (attributes.size() != bytes.length
                    || Files.readSymbolicLink(descriptor).toString().endsWith(" (deleted)")) {
                return null;
            }
            Content content = content(descriptor, attributes);
            return content != null && Arrays.equals(content.bytes, bytes) ? content : null;
        } catch (IOException closedMeanwhile) {
            return null;
        }
    }

    private static BasicFileAttributes attributes(Path path) throws IOException {
        return Files.readAttributes(path, BasicFileAttributes.class);
    }

    /** Reading a pipe would take its content away from the program. */
    private static Content content(Path path, BasicFileAttributes attributes) throws IOException {
        return attributes.isRegularFile() && attributes.size() <= MOST_BYTES
                ? new Content(attributes.fileKey(), Files.readAllBytes(path))
                : null;
    }

    /** An interrupt is kept for the program, and does not end the wait: a file would go unfollowed for it. */
    private <T> T call(Callable<T> call, T otherwise) {
        FutureTask<?> earlier = hung;
        if (earlier != null && !earlier.isDone()) {
            return otherwise;
        }
        FutureTask<T> task = new FutureTask<>(call);
        Threads.daemon("storewatch-disk", task).start();
        long deadline = System.nanoTime() + PATIENCE_NANOS;
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return task.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } catch (TimeoutException e) {
            hung = task;
            return otherwise;
        } catch (ExecutionException e) {
            return otherwise;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
