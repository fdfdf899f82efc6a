package io.storewatch;

import java.time.Instant;
import java.util.Optional;

/** How a bundle or a watched file stood at one moment. */
public final class Status {
    private final long generation;
    private final boolean inSync;
    private final StorewatchException lastError;
    private final Instant lastReload;
    private final long successes;
    private final long failures;

    Status(Wire.Reader in) {
        generation = in.number();
        inSync = in.flag();
        lastError = in.error();
        lastReload = in.flag() ? Instant.ofEpochMilli(in.number()) : null;
        successes = in.number();
        failures = in.number();
    }

    /** Returns the number of the generation in service, from 1. */
    public long generation() {
        return generation;
    }

    /** Returns false while the disk differs from what is served, so that a restart would hurt. */
    public boolean inSync() {
        return inSync;
    }

    /** Returns the refusal or failed callback that still stands. */
    public Optional<StorewatchException> lastError() {
        return Optional.ofNullable(lastError);
    }

    /** Returns when new content last went into service. The first load is not a reload. */
    public Optional<Instant> lastReload() {
        return Optional.ofNullable(lastReload);
    }

    /** Returns how often a store's new content went into service. */
    public long successes() {
        return successes;
    }

    /** Returns how many distinct bad states were reported. */
    public long failures() {
        return failures;
    }

    @Override
    public String toString() {
        return "generation " + generation + (inSync ? ", in sync" : ", out of sync")
                + (lastError == null ? "" : ": " + lastError.getMessage());
    }
}
