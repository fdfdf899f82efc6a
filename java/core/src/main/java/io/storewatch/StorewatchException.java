package io.storewatch;

/**
 * A refused store or a failed call. The message names the file, the cause and the remedy, and holds no secret.
 *
 * <p>When a callback made the call fail, its exception is the cause.
 */
public final class StorewatchException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final ErrorCode code;

    StorewatchException(ErrorCode code, String message) {
        this(code, message, null);
    }

    StorewatchException(ErrorCode code, String message, Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    /** Returns the stable code to branch on. */
    public ErrorCode code() {
        return code;
    }
}
