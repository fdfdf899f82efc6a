package io.storewatch.artemis;

import io.storewatch.StorewatchException;

/** Says why storewatch does not follow the stores of an acceptor or a connector. */
final class NotFollowedException extends Exception {
    private static final long serialVersionUID = 1L;

    private final boolean refusal;

    NotFollowedException(String reason) {
        this(reason, null);
    }

    NotFollowedException(String reason, Throwable cause) {
        this(reason, cause, false);
    }

    private NotFollowedException(String reason, Throwable cause, boolean refusal) {
        super(reason, cause);
        this.refusal = refusal;
    }

    static NotFollowedException refusal(StorewatchException cause) {
        return new NotFollowedException(cause.getMessage(), cause, true);
    }

    /** Whether a file is at fault, so that a repair would help. Otherwise the settings are for Artemis alone. */
    boolean isRefusal() {
        return refusal;
    }
}
