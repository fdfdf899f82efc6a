package io.storewatch.kafka;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Everything that the adapter assumes about Kafka and that Kafka does not promise. Each method answers "no" or
 * "unknown" when its assumption breaks, and its callers are safe with that answer. docs/hosts.md lists the outcomes.
 */
final class KafkaInternals {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaInternals.class);
    private static final String NODE_ID = "node.id";
    private static final Pattern LISTENER_PREFIX = Pattern.compile("listener\\.name\\.(.+)\\.");
    private static final Pattern OVERRIDE = Pattern.compile(" --override[ =]([^\\s=]+)=(\\S*)");

    /** Kafka builds a successor right after {@code shouldBeRebuilt}, on that thread and from the same settings. */
    private static final ThreadLocal<Map.Entry<SslEngineFactory, Map<String, ?>>> REBUILD = new ThreadLocal<>();

    private KafkaInternals() {}

    static void expectSuccessor(SslEngineFactory predecessor, Map<String, ?> configs) {
        REBUILD.set(Map.entry(predecessor, configs));
    }

    /** The factory that one with these settings is meant to replace. */
    static Optional<SslEngineFactory> takePredecessor(Map<String, ?> configs) {
        Optional<Map.Entry<SslEngineFactory, Map<String, ?>>> rebuild = Optional.ofNullable(REBUILD.get());
        REBUILD.remove();
        return rebuild.filter(expected -> expected.getValue().equals(configs)).map(Map.Entry::getKey);
    }

    /** Whether the factory being built only tries settings out. Kafka drops such a one without closing it. */
    static boolean isTryingSettings() {
        return isCalledFrom(".SslFactory", "validateReconfiguration");
    }

    /** Whether a factory is being closed with its channel, and not because a successor takes over. */
    static boolean isClosingChannel() {
        return isCalledFrom(".SslFactory", "close");
    }

    /**
     * Kafka validates a request, and validates again when it applies what is stored. A value sent straight to a
     * controller meets only the second, where a refusal would block all the node's dynamic updates from then on. The
     * two calls differ in nothing but their caller.
     */
    static boolean isValidatingRequest() {
        return isCalledFrom(".DynamicBrokerConfig", "validate");
    }

    /** Whether the factory is being built for OAUTHBEARER's HTTPS client, which casts it to Kafka's own. */
    static boolean isForOauthClient() {
        return StackWalker.getInstance()
                .walk(frames -> frames.map(StackWalker.StackFrame::getClassName)
                        .dropWhile(caller -> !caller.endsWith(".SslFactory"))
                        .dropWhile(caller -> caller.endsWith(".SslFactory"))
                        .findFirst())
                .filter(caller -> caller.startsWith("org.apache.kafka.common.security.oauthbearer."))
                .isPresent();
    }

    /** Only for the inter-broker listener does Kafka run a handshake with no peer. */
    static boolean isInterBrokerSelfTest(String peerHost, int peerPort) {
        return "".equals(peerHost) && peerPort == 0;
    }

    /** Null for a client, whose settings hold no parsed node id. */
    static String nodeOfFactory(Map<String, ?> configs) {
        Object id = configs.get(NODE_ID);
        return id instanceof Integer ? id.toString() : null;
    }

    /** A factory is given Kafka's default of -1, and a reporter is not. */
    static String nodeOfReporter(Map<String, ?> configs) {
        Object id = configs.get(NODE_ID);
        return id == null ? "-1" : id.toString().trim();
    }

    /** The map that a factory is given remembers the prefix that it was made for. */
    static Optional<String> listener(Map<String, ?> configs) {
        return field(configs, configs.getClass(), "prefix", String.class)
                .map(LISTENER_PREFIX::matcher)
                .filter(Matcher::matches)
                .map(prefix -> prefix.group(1).toUpperCase(Locale.ROOT));
    }

    /** The settings with their listener prefixes. Kafka leaves some of those out of what it gives a factory. */
    static Map<String, ?> originals(Map<String, ?> configs) {
        Optional<AbstractConfig> owner = owner(configs);
        return owner.isPresent() ? owner.get().originals() : configs;
    }

    /** What the node that a factory belongs to gives the factories of another listener, but for custom keys. */
    static Optional<Map<String, Object>> ofListener(Map<String, ?> configs, String prefix) {
        return owner(configs).map(config -> config.valuesWithPrefixOverride(prefix));
    }

    /** The settings before config providers filled them in. A broker forgets its static ones at a dynamic update. */
    static Optional<Map<?, ?>> unresolved(Map<String, ?> configs) {
        return owner(configs)
                .flatMap(config -> field(config, AbstractConfig.class, "originals", Object.class))
                .flatMap(resolved -> field(resolved, resolved.getClass(), "originals", Map.class))
                .map(unresolved -> (Map<?, ?>) unresolved);
    }

    /** A broker's first argument is its server.properties, and {@code --override} options may follow. */
    static Optional<Map<?, ?>> serverProperties() {
        String command = System.getProperty("sun.java.command", "");
        String[] words = command.split(" --override", 2)[0].split(" ", 2);
        if (words.length < 2) {
            return Optional.empty();
        }
        Properties properties = new Properties();
        try {
            Path file = Path.of(words[1]);
            if (!Files.isRegularFile(file)) {
                return Optional.empty();
            }
            try (InputStream in = Files.newInputStream(file)) {
                properties.load(in);
            }
        } catch (IOException | IllegalArgumentException e) {
            LOG.debug("The broker's first argument is no properties file.", e);
            return Optional.empty();
        }
        OVERRIDE.matcher(command).results().forEach(option -> properties.setProperty(option.group(1), option.group(2)));
        return Optional.of(properties);
    }

    static SslEngineFactory ownFactory() {
        return new DefaultSslEngineFactory();
    }

    /** Loads a store with Kafka's own factory, and throws what that throws. Empty if it has none under that name. */
    static Optional<KeyStore> loadWithKafka(Map<String, ?> settings, Function<SslEngineFactory, KeyStore> store) {
        try {
            SslEngineFactory stock = ownFactory();
            stock.configure(new ConfigDef().withClientSslSupport().parse(settings));
            return Optional.ofNullable(store.apply(stock));
        } catch (LinkageError e) {
            LOG.debug("Kafka's own factory cannot be asked.", e);
            return Optional.empty();
        }
    }

    /** That map is an inner class of the config that it came from. */
    private static Optional<AbstractConfig> owner(Map<String, ?> configs) {
        return field(configs, configs.getClass(), "this$0", AbstractConfig.class);
    }

    private static <T> Optional<T> field(Object object, Class<?> declaring, String name, Class<T> type) {
        try {
            Field field = declaring.getDeclaredField(name);
            field.setAccessible(true);
            return Optional.ofNullable(type.cast(field.get(object)));
        } catch (ReflectiveOperationException | RuntimeException e) {
            LOG.debug("{} has no readable field {}.", declaring.getName(), name, e);
            return Optional.empty();
        }
    }

    private static boolean isCalledFrom(String classSuffix, String method) {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getClassName().endsWith(classSuffix)
                        && frame.getMethodName().equals(method)));
    }
}
