package io.storewatch.artemis;

/** Says why some settings are left to Artemis's own factory. */
final class Unwatchable extends Exception {
    private static final long serialVersionUID = 1L;

    Unwatchable(String reason) {
        super(reason);
    }

    Unwatchable(String reason, Throwable cause) {
        super(reason, cause);
    }
}
