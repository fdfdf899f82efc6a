package io.storewatch.agent;

import io.storewatch.internal.LogText;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.helpers.FormattingTuple;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.helpers.NOPLogger;

/**
 * The agent's log. Any logging library would either start before the program has configured it, or read the settings
 * that were meant for the program's copy, such as the name of its log file.
 */
public final class StandardError {
    /** Writes INFO, WARN and ERROR. */
    public static final Logger LOG = (Logger) Proxy.newProxyInstance(
            Logger.class.getClassLoader(),
            new Class<?>[] {Logger.class},
            (logger, method, arguments) -> call(method, arguments));

    private static final Set<String> LEVELS = Set.of("info", "warn", "error");
    private static final Set<String> ENABLED = Set.of("isInfoEnabled", "isWarnEnabled", "isErrorEnabled");

    private StandardError() {}

    private static Object call(Method method, Object[] arguments) throws ReflectiveOperationException {
        if (LEVELS.contains(method.getName()) && arguments[0] instanceof String) {
            Object[] values =
                    method.isVarArgs() ? (Object[]) arguments[1] : Arrays.copyOfRange(arguments, 1, arguments.length);
            write(method.getName(), MessageFormatter.arrayFormat((String) arguments[0], values));
            return null;
        }
        if (ENABLED.contains(method.getName())) {
            return true;
        }
        return method.invoke(NOPLogger.NOP_LOGGER, arguments);
    }

    private static void write(String level, FormattingTuple line) {
        String cause = line.getThrowable() == null ? "" : " (" + line.getThrowable() + ")";
        System.err.println(Instant.now().truncatedTo(ChronoUnit.MILLIS) + " " + level.toUpperCase(Locale.ROOT)
                + " storewatch: " + LogText.escape(line.getMessage() + cause));
    }
}
