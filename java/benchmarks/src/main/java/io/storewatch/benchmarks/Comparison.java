package io.storewatch.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Two ways of doing the same work, timed in pairs. Each goes first in every other pair, and the ratio is taken within each
 * pair, so that a drift of the machine cancels out.
 */
final class Comparison {
    private final List<Long> own = new ArrayList<>();
    private final List<Long> peer = new ArrayList<>();

    interface Work {
        void run() throws Exception;
    }

    private Comparison() {}

    static Comparison of(Work own, Work peer, Duration warmUp, Duration length) throws Exception {
        new Comparison().takeTurns(own, peer, warmUp);
        return new Comparison().takeTurns(own, peer, length);
    }

    double ownMillis() {
        return Table.medianMillis(own);
    }

    double peerMillis() {
        return Table.medianMillis(peer);
    }

    /** Prints how long the own work takes, to the peer's. */
    void timeRow(String measure, double most) {
        List<Double> ratios = ratios(own, peer);
        Table.row(measure, "%.3f" + interval(ratios), median(ratios), "at most " + most, median(ratios) <= most);
    }

    /** Prints how much of the own work is done in a given time, to the peer's. */
    void rateRow(String measure, double least) {
        List<Double> ratios = ratios(peer, own);
        Table.row(measure, "%.3f" + interval(ratios), median(ratios), "at least " + least, median(ratios) >= least);
    }

    private Comparison takeTurns(Work ownWork, Work peerWork, Duration length) throws Exception {
        long end = System.nanoTime() + length.toNanos();
        do {
            own.add(time(ownWork));
            peer.add(time(peerWork));
            peer.add(time(peerWork));
            own.add(time(ownWork));
        } while (System.nanoTime() - end < 0);
        return this;
    }

    private static long time(Work work) throws Exception {
        long start = System.nanoTime();
        work.run();
        return System.nanoTime() - start;
    }

    /** Over two pairs each, since the one that goes second in a pair may be at an advantage. */
    private static List<Double> ratios(List<Long> above, List<Long> below) {
        return IntStream.range(0, above.size() / 2)
                .mapToObj(i ->
                        (double) (above.get(2 * i) + above.get(2 * i + 1)) / (below.get(2 * i) + below.get(2 * i + 1)))
                .sorted()
                .toList();
    }

    private static double median(List<Double> sorted) {
        return sorted.get(sorted.size() / 2);
    }

    /** The ranks within which the true median lies with a confidence of 95%, whatever the distribution. */
    private static String interval(List<Double> sorted) {
        int low = Math.max(0, (int) (sorted.size() / 2.0 - 0.98 * Math.sqrt(sorted.size())));
        return String.format(Locale.ROOT, " (%.3f to %.3f)", sorted.get(low), sorted.get(sorted.size() - 1 - low));
    }
}
