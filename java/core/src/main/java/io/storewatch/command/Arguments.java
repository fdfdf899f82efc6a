package io.storewatch.command;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;

/** A command's options. A mistake is an {@link IllegalArgumentException} that tells the user what to do. */
final class Arguments {
    static final String COMMON_USAGE = String.join(
            "\n",
            "  --brokers LIST         JMX addresses, with commas between: host:port or service:jmx: URLs",
            "  --timeout-ms N         how long the brokers have to answer (default 30000)",
            "  --registry-tls         for brokers with com.sun.management.jmxremote.registry.ssl=true",
            "  --command-config FILE  properties: username, password and javax.net.ssl.*");

    private static final Set<String> COMMON_VALUED = Set.of("--brokers", "--timeout-ms", "--command-config");
    private static final String REGISTRY_TLS = "--registry-tls";
    private static final String TLS_PREFIX = "javax.net.ssl.";

    private final Map<String, List<String>> given = new HashMap<>();

    /** Takes the common options, and the command's own: flags, and those that have a value. */
    Arguments(List<String> arguments, Set<String> flags, Set<String> valued) {
        for (Iterator<String> rest = arguments.iterator(); rest.hasNext(); ) {
            String[] option = rest.next().split("=", 2);
            String name = option[0];
            List<String> values = given.computeIfAbsent(name, absent -> new ArrayList<>());
            if (valued.contains(name) || COMMON_VALUED.contains(name)) {
                values.add(value(option, rest));
            } else if (!flags.contains(name) && !name.equals(REGISTRY_TLS)) {
                // What is no option could be a password.
                throw new IllegalArgumentException(
                        name.startsWith("--") ? name + " is no option." : "An argument has no option.");
            } else if (option.length > 1) {
                throw new IllegalArgumentException(name + " takes no value.");
            }
        }
    }

    boolean has(String option) {
        return given.containsKey(option);
    }

    List<String> all(String option) {
        return given.getOrDefault(option, List.of());
    }

    Optional<String> last(String option) {
        return all(option).stream().reduce((earlier, later) -> later);
    }

    /** The nodes that the common options describe. The TLS settings of a config file become system properties. */
    Nodes nodes() {
        Optional<Duration> timeout = last("--timeout-ms").map(Arguments::millis);
        List<String> addresses = new ArrayList<>();
        all("--brokers").forEach(list -> addresses.addAll(List.of(list.trim().split("\\s*,\\s*", 0))));
        Nodes nodes = new Nodes(addresses);
        nodes.setRegistryTls(has(REGISTRY_TLS));
        timeout.ifPresent(nodes::setTimeout);
        last("--command-config").ifPresent(file -> applyConfig(Path.of(file), nodes));
        return nodes;
    }

    private static String value(String[] option, Iterator<String> rest) {
        if (option.length > 1) {
            return option[1];
        }
        if (!rest.hasNext()) {
            throw new IllegalArgumentException(option[0] + " needs a value.");
        }
        return rest.next();
    }

    private static Duration millis(String value) {
        try {
            return Duration.ofMillis(Long.parseLong(value));
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("--timeout-ms needs a whole number, not \"" + value + "\".", e);
        }
    }

    private static void applyConfig(Path file, Nodes nodes) {
        Properties config = read(file);
        String username = (String) config.remove("username");
        String password = (String) config.remove("password");
        if ((username == null) != (password == null)) {
            throw new IllegalArgumentException(file + " has only one of username and password. Give both.");
        }
        if (username != null) {
            nodes.setCredentials(username.trim(), password.trim());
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
