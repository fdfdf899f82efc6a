package io.storewatch.kafka;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;

/** What storewatch holds in a process, as the kernel and JMX see it. */
record Footprint(long threads, long watches, long beans) {
    static final Footprint NONE = new Footprint(0, 0, 0);

    static Footprint of(long pid, MBeanServerConnection jmx) throws IOException, JMException {
        return new Footprint(
                lines(pid, "task", "comm").stream()
                        .filter(name -> name.startsWith("storewatch") || name.startsWith("notify"))
                        .count(),
                watches(pid).size(),
                jmx.queryNames(new ObjectName("io.storewatch:*"), null).size());
    }

    static Footprint local() throws IOException, JMException {
        return of(ProcessHandle.current().pid(), ManagementFactory.getPlatformMBeanServer());
    }

    static boolean isWatched(long pid, Path path) throws IOException {
        String inode = " ino:" + Long.toHexString((Long) Files.getAttribute(path, "unix:ino")) + " ";
        return watches(pid).stream().anyMatch(watch -> watch.contains(inode));
    }

    private static List<String> watches(long pid) throws IOException {
        return lines(pid, "fdinfo", "").stream()
                .filter(line -> line.startsWith("inotify wd:"))
                .toList();
    }

    private static List<String> lines(long pid, String folder, String file) throws IOException {
        List<String> lines = new ArrayList<>();
        try (Stream<Path> entries = Files.list(Path.of("/proc", Long.toString(pid), folder))) {
            for (Path entry : entries.toList()) {
                try {
                    lines.addAll(Files.readAllLines(entry.resolve(file)));
                } catch (IOException e) {
                    // A thread or descriptor that has gone since the listing holds nothing.
                    if (!(e instanceof NoSuchFileException) && Files.exists(entry)) {
                        throw e;
                    }
                }
            }
        }
        return lines;
    }
}
