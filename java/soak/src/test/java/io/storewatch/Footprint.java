package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/** What this process holds: things that can be counted exactly, and two kinds of memory. */
record Footprint(Map<String, Long> counts, long heapKib, long nativeKib) {
    private static final long HEAP_SLACK_KIB = 512;
    private static final long NATIVE_SLACK_KIB = 2048;
    /** A line of the class histogram. It leaves out the tests' lambdas and fixtures. */
    private static final Pattern LIVE_OBJECTS = Pattern.compile(
            "(?m)^ *\\d+: +(\\d+) +\\d+ +io\\.storewatch\\.(Generation|Material|Handle|Bundle|Reloader)$");

    /** Waits until two readings agree, since threads that were told to end take a moment. */
    static Footprint atRest() throws IOException, JMException {
        Footprint last = now();
        while (true) {
            Footprint next = now();
            if (next.counts.equals(last.counts)) {
                return next;
            }
            last = next;
        }
    }

    /** Fails if the process now holds more than it did, and prints both readings. */
    void assertNoGrowth(String work) throws IOException, JMException {
        await().atMost(Duration.ofSeconds(30))
                .pollInSameThread()
                .untilAsserted(() -> assertThat(now().counts)
                        .allSatisfy((what, count) ->
                                assertThat(count).as(what).isLessThanOrEqualTo(counts.getOrDefault(what, 0L))));
        Footprint after = now();
        System.out.printf("%s%n  before: %s%n  after:  %s%n", work, this, after);
        assertThat(after.heapKib).as("KiB of live heap").isLessThan(heapKib + HEAP_SLACK_KIB);
        assertThat(after.nativeKib).as("KiB of native memory").isLessThan(nativeKib + NATIVE_SLACK_KIB);
    }

    private static Footprint now() throws IOException, JMException {
        Map<String, Long> counts = new TreeMap<>();
        counts.put("threads", (long) new File("/proc/self/task").list().length);
        counts.put("descriptors", (long) new File("/proc/self/fd").list().length);
        counts.put("watches", watches());
        counts.put("callbacks", (long) Upcalls.count());
        counts.put("MBeans", (long) ManagementFactory.getPlatformMBeanServer().getMBeanCount());
        String threadDump = diagnose("threadPrint");
        counts.put("JNI references", number(threadDump, "JNI global refs: (\\d+)"));

        // The histogram collects the garbage first.
        String histogram = diagnose("gcClassHistogram");
        for (Matcher line = LIVE_OBJECTS.matcher(histogram); line.find(); ) {
            counts.put(line.group(2) + " objects", Long.parseLong(line.group(1)));
        }
        return new Footprint(counts, number(histogram, "Total +\\d+ +(\\d+)") / 1024, residentKibOutsideTheJvm());
    }

    private static long watches() throws IOException {
        long watches = 0;
        for (File descriptor : new File("/proc/self/fdinfo").listFiles()) {
            try {
                watches += Files.readAllLines(descriptor.toPath()).stream()
                        .filter(line -> line.startsWith("inotify wd:"))
                        .count();
            } catch (NoSuchFileException closedSinceTheListing) {
                // The listing's own descriptor is always among them.
            }
        }
        return watches;
    }

    /** What the JVM itself allocates grows for as long as it warms up, so that is taken out. */
    private static long residentKibOutsideTheJvm() throws IOException, JMException {
        diagnose("systemTrimNativeHeap");
        long resident = number(Files.readString(Path.of("/proc/self/status")), "RssAnon:\\s+(\\d+)");
        resident -= number(diagnose("vmNativeMemory"), "malloc: (\\d+)KB");
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.HEAP) {
                resident -= pool.getUsage().getCommitted() / 1024;
            } else if (!pool.getName().equals("Compressed Class Space")) {
                // That one is a part of the metaspace.
                resident -= pool.getPeakUsage().getUsed() / 1024;
            }
        }
        return resident;
    }

    private static String diagnose(String command) throws JMException {
        ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        return (String) ManagementFactory.getPlatformMBeanServer()
                .invoke(commands, command, new Object[] {null}, new String[] {String[].class.getName()});
    }

    private static long number(String text, String pattern) {
        Matcher found = Pattern.compile(pattern).matcher(text);
        assertThat(found.find()).as("%s in %s", pattern, text).isTrue();
        return Long.parseLong(found.group(1));
    }
}
