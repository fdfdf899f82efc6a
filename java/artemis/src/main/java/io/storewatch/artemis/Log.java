package io.storewatch.artemis;

import io.storewatch.internal.LogText;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.xml.sax.SAXParseException;

/** The module's logger. */
final class Log {
    static final Logger LOG = LoggerFactory.getLogger("io.storewatch.artemis");

    private static final Set<String> WARNED = ConcurrentHashMap.newKeySet();

    private Log() {}

    /** For what would otherwise be said again at each connection. */
    static void warnOnce(String warning) {
        if (WARNED.add(warning)) {
            LOG.warn("{}", LogText.escape(warning));
        }
    }

    /** Describes an exception of Artemis, whose messages can quote a whole URL, passwords included. */
    static String describe(Throwable failure) {
        Throwable cause = failure;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        String text = cause.toString();
        if (cause instanceof SAXParseException && !text.contains("cvc-")) {
            // After an unescaped & or <, the parser quotes the rest of a password as the name of an entity or element.
            text = text.replaceAll("\"[^\"]*\"", "\"***\"");
        }
        return text.replaceAll("(?i)(password=)[^;&]*", "$1***");
    }
}
