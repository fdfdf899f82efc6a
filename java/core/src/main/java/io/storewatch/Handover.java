package io.storewatch;

import java.time.Instant;

/** A change of authority that is under way. See {@link Bundle.Builder#handover}. */
public final class Handover {
    private final Step nextStep;
    private final Instant due;

    Handover(Step nextStep, Instant due) {
        this.nextStep = nextStep;
        this.due = due;
    }

    /** Returns what happens next. */
    public Step nextStep() {
        return nextStep;
    }

    /** Returns when it happens. A time in the past means that the step is refused or held. */
    public Instant due() {
        return due;
    }

    /** A step that a handover delays. */
    public enum Step {
        /** The key from the new authority goes into service. */
        SERVE_KEY,
        /** An authority that the trust store has lost is no longer trusted. */
        REMOVE_AUTHORITY
    }
}
