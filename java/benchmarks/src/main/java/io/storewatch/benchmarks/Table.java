package io.storewatch.benchmarks;

import java.util.List;
import java.util.Locale;

/** Prints rows of the Markdown table in docs/performance.md. */
final class Table {
    private Table() {}

    static void row(String measure, String format, double figure) {
        System.out.printf(Locale.ROOT, "| %s | " + format + " | | |%n", measure, figure);
    }

    static void row(String measure, String format, double figure, String goal, boolean isMet) {
        String verdict = isMet ? "met" : "**missed**";
        System.out.printf(Locale.ROOT, "| %s | " + format + " | %s | %s |%n", measure, figure, goal, verdict);
    }

    static double medianMillis(List<Long> nanos) {
        return nanos.stream().sorted().toList().get(nanos.size() / 2) / 1e6;
    }
}
