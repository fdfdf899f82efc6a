package io.storewatch.internal;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps text from outside on its own line of a log or a report. */
public final class LogText {
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private LogText() {}

    /**
     * Escapes whatever could end a line, drive a terminal or reorder the text around it. Escaping twice changes
     * nothing, so messages can be nested.
     */
    public static String escape(Object value) {
        return UNPRINTABLE
                .matcher(String.valueOf(value))
                .replaceAll(found -> Matcher.quoteReplacement(
                        "\\u{" + Integer.toHexString(found.group().codePointAt(0)) + "}"));
    }
}
