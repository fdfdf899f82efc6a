package io.storewatch;

/**
 * A refused store or a failed call. The message names the file, the cause and the remedy, and holds no secret.
 *
 * <p>When a callback made the call fail, its exception is the cause.
 */
public final class StorewatchException extends RuntimeException {
    private static final long serialVersionUID = 1L;
    /** Causes can form a circle. */
    private static final int DEEPEST_CAUSE = 16;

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

    /** A JVM that is out of memory or stack may recover, so that is tried again, however it was wrapped. */
    static ErrorCode codeOf(Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < DEEPEST_CAUSE; depth++) {
            if (cause instanceof VirtualMachineError) {
                return ErrorCode.UNAVAILABLE;
            }
            cause = cause.getCause();
        }
        return failure instanceof StorewatchException
                ? ((StorewatchException) failure).code
                : ErrorCode.CALLBACK_FAILED;
    }
}
