package io.storewatch;

/** A counter of the library, with its rates per second. */
final class MeterReading {
    final long count;
    final double meanRate;
    final double oneMinuteRate;
    final double fiveMinuteRate;
    final double fifteenMinuteRate;

    MeterReading(long count, double meanRate, double oneMinuteRate, double fiveMinuteRate, double fifteenMinuteRate) {
        this.count = count;
        this.meanRate = meanRate;
        this.oneMinuteRate = oneMinuteRate;
        this.fiveMinuteRate = fiveMinuteRate;
        this.fifteenMinuteRate = fifteenMinuteRate;
    }
}
