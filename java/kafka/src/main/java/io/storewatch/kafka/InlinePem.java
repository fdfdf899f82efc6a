package io.storewatch.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.regex.Pattern;

/** Turns PEM given in the settings into a store. */
final class InlinePem {
    private static final Pattern KEY = block("PRIVATE\\s+KEY");
    private static final Pattern CERTIFICATE = block("CERTIFICATE");

    private InlinePem() {}

    /** Kafka takes only the key from one setting and only certificates from the other, so both may hold a whole file. */
    static byte[] keyStore(String key, String chain) {
        return (CERTIFICATE.matcher(key).replaceAll("\n") + "\n"
                        + KEY.matcher(chain).replaceAll("\n"))
                .getBytes(UTF_8);
    }

    static byte[] trustStore(String certificates) {
        return certificates.getBytes(UTF_8);
    }

    private static Pattern block(String label) {
        return Pattern.compile("-----BEGIN[^-]*" + label + "-----[^-]*-----END[^-]*-----");
    }
}
