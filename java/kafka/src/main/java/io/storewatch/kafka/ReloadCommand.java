package io.storewatch.kafka;

import io.storewatch.internal.LogText;
import java.io.IOException;
import java.io.PrintStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Properties;

/** {@link SecurityStores#reloadSecurityStores} as a command, for {@code kafka-run-class.sh}. */
public final class ReloadCommand {
    private static final int FAILED = 1;
    private static final int MISUSED = 2;
    private static final String TLS_PREFIX = "javax.net.ssl.";
    private static final String USAGE = String.join(
            "\n",
            "Has brokers reload their key stores and trust stores now.",
            "",
            "Usage: kafka-run-class.sh io.storewatch.kafka.ReloadCommand --brokers LIST [OPTION]...",
            "",
            "  --brokers LIST         JMX addresses, with commas between: host:port or service:jmx: URLs",
            "  --force                also past the rules that compare a store with the one in service",
            "  --timeout-ms N         how long the brokers have to answer (default 30000)",
            "  --registry-tls         for brokers with com.sun.management.jmxremote.registry.ssl=true",
            "  --command-config FILE  properties: username, password and javax.net.ssl.*",
            "",
            "Prints broker, store, path, error code and message for each store, with tabs between.",
            "Exits with 0 if every store on disk is in service, 1 if not, and 2 for bad usage.");

    private ReloadCommand() {}

    /** Runs the command and exits. */
    public static void main(String[] arguments) throws InterruptedException {
        System.exit(run(List.of(arguments), System.out, System.err));
    }

    static int run(List<String> arguments, PrintStream out, PrintStream err) throws InterruptedException {
        if (arguments.contains("--help")) {
            out.println(USAGE);
            return 0;
        }
        ReloadOptions options;
        try {
            options = parse(arguments.iterator());
        } catch (IllegalArgumentException e) {
            err.println(LogText.escape(e.getMessage()) + "\n\n" + USAGE);
            return MISUSED;
        }
        List<ReloadAnswer> answers = SecurityStores.reloadSecurityStores(options);
        answers.forEach(out::println);
        return answers.stream().allMatch(ReloadAnswer::succeeded) ? 0 : FAILED;
    }

    private static ReloadOptions parse(Iterator<String> arguments) {
        List<String> brokers = new ArrayList<>();
        Duration timeout = null;
        boolean registryTls = false;
        boolean force = false;
        Path config = null;
        while (arguments.hasNext()) {
            String[] option = arguments.next().split("=", 2);
            switch (option[0]) {
                case "--brokers":
                    brokers.addAll(List.of(value(option, arguments).trim().split("\\s*,\\s*", 0)));
                    break;
                case "--timeout-ms":
                    timeout = millis(value(option, arguments));
                    break;
                case "--registry-tls":
                    registryTls = flag(option);
                    break;
                case "--force":
                    force = flag(option);
                    break;
                case "--command-config":
                    config = Path.of(value(option, arguments));
                    break;
                default:
                    // What is no option could be a password.
                    throw new IllegalArgumentException(
                            option[0].startsWith("--") ? option[0] + " is no option." : "An argument has no option.");
            }
        }
        ReloadOptions options =
                new ReloadOptions(brokers).registryTls(registryTls).force(force);
        if (timeout != null) {
            options.timeout(timeout);
        }
        if (config != null) {
            applyConfig(config, options);
        }
        return options;
    }

    private static boolean flag(String[] option) {
        if (option.length > 1) {
            throw new IllegalArgumentException(option[0] + " takes no value.");
        }
        return true;
    }

    private static String value(String[] option, Iterator<String> arguments) {
        if (option.length > 1) {
            return option[1];
        }
        if (!arguments.hasNext()) {
            throw new IllegalArgumentException(option[0] + " needs a value.");
        }
        return arguments.next();
    }

    private static Duration millis(String value) {
        try {
            return Duration.ofMillis(Long.parseLong(value));
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("--timeout-ms needs a whole number, not \"" + value + "\".", e);
        }
    }

    private static void applyConfig(Path file, ReloadOptions options) {
        Properties config = read(file);
        String username = (String) config.remove("username");
        String password = (String) config.remove("password");
        if ((username == null) != (password == null)) {
            throw new IllegalArgumentException(file + " has only one of username and password. Give both.");
        }
        if (username != null) {
            options.credentials(username.trim(), password.trim().toCharArray());
        }
        for (String key : config.stringPropertyNames()) {
            if (!key.startsWith(TLS_PREFIX)) {
                // Not named, since a stray line could be a password.
                throw new IllegalArgumentException(
                        file + " has a key other than username, password and " + TLS_PREFIX + "*. Remove it.");
            }
            // RMI takes its TLS settings from nowhere else, and as -D options their passwords would show in ps.
            System.setProperty(key, config.getProperty(key).trim());
        }
    }

    private static Properties read(Path file) {
        Properties config = new Properties();
        try {
            config.load(new StringReader(Files.readString(file).replace("\uFEFF", "")));
        } catch (IOException | IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    file + " cannot be read (" + e + "). Give a properties file in UTF-8.", e);
        }
        return config;
    }
}
