package io.storewatch;

/** The one way into the native library. The operations are listed in src/jni/calls.rs. */
final class Native {
    private Native() {}

    static Wire.Writer request(String operation) {
        return new Wire.Writer().text(operation);
    }

    /** Returns the reply, or throws the error that it holds. */
    static Wire.Reader call(Wire.Writer request) {
        byte[] message = request.finish();
        try {
            byte[] answer = exchange(message);
            if (answer == null) {
                throw new StorewatchException(
                        ErrorCode.UNAVAILABLE, "the JVM could not take a reply. Check its free memory.");
            }
            Wire.Reader reply = new Wire.Reader(answer);
            StorewatchException error = reply.error();
            if (error != null) {
                throw error;
            }
            return reply;
        } finally {
            Wire.wipe(message);
        }
    }

    private static native byte[] exchange(byte[] request);
}
