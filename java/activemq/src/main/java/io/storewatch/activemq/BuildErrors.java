package io.storewatch.activemq;

import io.storewatch.StorewatchException;
import java.net.URISyntaxException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.BeanDefinitionStoreException;
import org.xml.sax.SAXParseException;

/** Turns Spring's chain of exceptions into one sentence, without the text at fault where that may be a password. */
final class BuildErrors {
    private static final Pattern PLACEHOLDER = Pattern.compile("Could not resolve placeholder '([^']*)'");
    private static final Pattern PROPERTY = Pattern.compile("(?:bean |for |^)[Pp]roperty '([^']*)'");
    private static final int DEEPEST_CAUSE = 100;

    private BuildErrors() {}

    static String describe(Throwable failure) {
        String file = null;
        String property = null;
        Throwable cause = failure;
        for (int depth = 0; depth < DEEPEST_CAUSE; depth++) {
            String described = fileOf(cause);
            file = described == null ? file : described;
            Matcher named = PROPERTY.matcher(String.valueOf(cause.getMessage()));
            property = named.find() ? named.group(1) : property;
            if (cause.getCause() == null
                    || cause instanceof StorewatchException
                    || cause instanceof SAXParseException) {
                break;
            }
            cause = cause.getCause();
        }
        String text = (file == null ? "" : "in " + file + ", ")
                + (property == null ? "" : "property " + property + ": ")
                + explain(cause);
        return text.endsWith(".") ? text : text + ".";
    }

    private static String fileOf(Throwable failure) {
        if (failure instanceof BeanDefinitionStoreException) {
            return ((BeanDefinitionStoreException) failure).getResourceDescription();
        }
        return failure instanceof BeanCreationException
                ? ((BeanCreationException) failure).getResourceDescription()
                : null;
    }

    private static String explain(Throwable cause) {
        String message = String.valueOf(cause.getMessage());
        Matcher placeholder = PLACEHOLDER.matcher(message);
        if (placeholder.find()) {
            return "the placeholder " + placeholder.group(1) + " has no value";
        }
        if (cause instanceof SAXParseException) {
            String place = XmlDocuments.place((SAXParseException) cause);
            return message.startsWith("cvc-")
                    ? "the XML does not fit the schema" + place + ": " + message
                    : "the XML is not well-formed" + place;
        }
        if (cause instanceof URISyntaxException) {
            return "a URI is malformed: " + ((URISyntaxException) cause).getReason();
        }
        return cause instanceof StorewatchException ? message : cause.toString();
    }
}
