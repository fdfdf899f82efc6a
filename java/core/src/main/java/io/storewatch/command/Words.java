package io.storewatch.command;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;

/** Numbers and times as a sentence has them. */
final class Words {
    private Words() {}

    static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    static String date(Instant time) {
        return LocalDate.ofInstant(time, ZoneOffset.UTC).toString();
    }

    /** Rounds down, in the largest unit of which there are at least two. */
    static String duration(Duration duration) {
        if (duration.toDays() >= 2) {
            return count(duration.toDays(), "day");
        }
        if (duration.toHours() >= 2) {
            return count(duration.toHours(), "hour");
        }
        return duration.toMinutes() >= 2
                ? count(duration.toMinutes(), "minute")
                : count(duration.toSeconds(), "second");
    }
}
