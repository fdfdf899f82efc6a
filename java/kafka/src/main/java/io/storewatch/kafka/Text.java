package io.storewatch.kafka;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps text from outside on its own line of a log or a report. */
final class Text {
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private Text() {}

    static String printable(String text) {
        return UNPRINTABLE
                .matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(
                        "\\u{" + Integer.toHexString(found.group().codePointAt(0)) + "}"));
    }
}
