package io.storewatch.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.storewatch.fixtures.Authority;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The first rotation of a fresh JVM, whose reload path has run only once, at start-up. */
final class FirstRotation {
    private static final int JVMS = 7;
    /** For the compiler threads to finish what the start-up gave them. */
    private static final long SETTLE_MS = 700;

    private FirstRotation() {}

    static void run(Path parent, Authority authority) throws Exception {
        Map<Contender, List<Long>> nanos = new EnumMap<>(Contender.class);
        for (int round = 0; round < JVMS; round++) {
            for (Contender contender : Contender.values()) {
                Folder folder = Folder.create(parent, authority);
                folder.stage(authority.issue());
                nanos.computeIfAbsent(contender, unused -> new ArrayList<>()).add(inNewJvm(contender, folder));
            }
        }

        Map<Contender, Double> millis = new EnumMap<>(Contender.class);
        nanos.forEach((contender, times) -> millis.put(contender, Table.medianMillis(times)));
        millis.forEach((contender, time) -> Table.row("First rotation: " + contender.label, "%.1f ms", time));
        double own = millis.remove(Contender.STOREWATCH);
        double ratio = own / Collections.min(millis.values());
        Table.row("First rotation: to the fastest peer", "%.2f", ratio, "below 1", ratio < 1);
    }

    /** Takes a contender and its folder, and prints the nanoseconds. */
    public static void main(String[] arguments) throws Exception {
        Main.prepareJvm();
        Server server = new Server(Contender.valueOf(arguments[0]), new Folder(Path.of(arguments[1])));
        Thread.sleep(SETTLE_MS);
        System.out.println(server.timeRotation());
        System.exit(0);
    }

    /** With the JVM's default compiler and collector, which the tests' child JVMs do without. */
    private static long inNewJvm(Contender contender, Folder folder) throws Exception {
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin/java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        FirstRotation.class.getName(),
                        contender.name(),
                        folder.path().toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String output = new String(child.getInputStream().readAllBytes(), UTF_8);
        if (child.waitFor() != 0) {
            throw new IllegalStateException("the JVM of " + contender.label + " failed");
        }
        return Long.parseLong(output.strip());
    }
}
