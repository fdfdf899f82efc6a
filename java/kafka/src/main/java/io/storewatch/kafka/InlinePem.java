package io.storewatch.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.regex.Pattern;

/** Turns PEM given in the settings into a store. */
final class InlinePem {
    private static final Pattern KEY = block("PRIVATE\\s+KEY");
    private static final Pattern CERTIFICATE = block("CERTIFICATE");
    /** PEM, or the base64 of DER, PEM or JKS. */
    private static final Pattern CONTENT = Pattern.compile("-----BEGIN|^(?:M[A-I]|LS0tLS1|/u3\\+7Q)[A-Za-z0-9+/]{58}");

    private InlinePem() {}

    /** Whether text that should be a path is a store instead. */
    static boolean isContent(String text) {
        return CONTENT.matcher(text).find();
    }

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
