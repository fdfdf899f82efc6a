package io.storewatch;

import java.util.Arrays;

/** Overwrites keys and passwords that are no longer needed. Null is harmless. */
final class Secrets {
    private Secrets() {}

    static void wipe(byte[] secret) {
        if (secret != null) {
            Arrays.fill(secret, (byte) 0);
        }
    }

    static void wipe(char[] secret) {
        if (secret != null) {
            Arrays.fill(secret, '\0');
        }
    }
}
