package io.storewatch.command;

import java.util.Collection;
import java.util.StringJoiner;
import java.util.function.Function;

/** Writes JSON in ASCII alone, which reads the same whatever encoding the terminal or the JVM assumes. */
final class Json {
    private final StringJoiner text;

    private Json(String open, String close) {
        text = new StringJoiner(",", open, close);
    }

    static Json object() {
        return new Json("{", "}");
    }

    static <T> Json array(Collection<T> items, Function<T, Object> toValue) {
        Json array = new Json("[", "]");
        items.forEach(item -> array.text.add(write(toValue.apply(item))));
        return array;
    }

    /** Null, a number, a boolean and JSON are written as they are, and anything else as a string. */
    Json with(String name, Object value) {
        text.add(write(name) + ":" + write(value));
        return this;
    }

    @Override
    public String toString() {
        return text.toString();
    }

    private static String write(Object value) {
        if (value == null || value instanceof Number || value instanceof Boolean || value instanceof Json) {
            return String.valueOf(value);
        }
        StringBuilder string = new StringBuilder("\"");
        value.toString().chars().forEach(unit -> {
            if (unit == '"' || unit == '\\') {
                string.append('\\');
            }
            string.append(unit >= ' ' && unit <= '~' ? Character.toString(unit) : String.format("\\u%04x", unit));
        });
        return string.append('"').toString();
    }
}
