package io.storewatch.internal;

/**
 * Thrown by an adapter's validator to keep a candidate waiting. That is no failure: the validator is asked again every
 * five seconds, and at each {@code requestReload}.
 */
public final class Hold extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private Hold(String reason) {
        super(reason, null, false, false);
    }

    /** The status gives this reason with the code {@code HELD}, and it is logged once. */
    public static Hold because(String reason) {
        return new Hold(reason);
    }

    /** Nothing is shown or logged, and a reload that waits goes on waiting. */
    public static Hold undecided() {
        return new Hold("");
    }
}
