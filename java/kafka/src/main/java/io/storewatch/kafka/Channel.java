package io.storewatch.kafka;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Whom a factory serves: a client, or a node's listener or outgoing channel. Only a channel's first factory can find
 * this out, and hands it on to its successors.
 */
final class Channel {
    enum Purpose {
        CLIENT,
        INTER_BROKER,
        /** A controller listener, on a node that is a controller. */
        CONTROLLER,
        /** The settings of a controller listener, on a node that only dials it. */
        TO_CONTROLLER,
        OTHER_LISTENER,
        UNKNOWN_LISTENER
    }

    private final String node;
    private final String listener;
    private final Purpose purpose;
    private final boolean ignoresClientAuth;
    private final boolean hasOwnKeys;
    private final StaticSettings staticSettings;
    private final ConfigProviders providers;

    Channel(Map<String, ?> configs) {
        node = KafkaInternals.nodeOfFactory(configs);
        listener = node == null ? null : KafkaInternals.listener(configs).orElse(null);
        purpose = findPurpose(configs);
        String prefix = listener == null ? "" : prefix(listener);
        Map<String, ?> originals = KafkaInternals.originals(configs);
        // Kafka applies ssl.client.auth to a SASL listener only when it has that listener's prefix.
        ignoresClientAuth = listener != null
                && hasProtocol(configs, listener, "SASL_SSL")
                && !originals.containsKey(prefix + "ssl.client.auth");
        hasOwnKeys = originals.containsKey(prefix + "ssl.keystore.location")
                || originals.containsKey(prefix + "ssl.keystore.key");
        staticSettings = new StaticSettings(originals, prefix, node != null);
        providers = new ConfigProviders(configs, originals, prefix, node != null);
    }

    /** The prefixes of the node's TLS listeners, with those of the controllers that it dials. */
    static List<String> tlsPrefixes(Map<String, ?> configs) {
        return Stream.of("listeners", "controller.listener.names")
                .flatMap(setting -> names(configs.get(setting)).stream())
                .map(address -> address.split("://", 2)[0])
                .distinct()
                .filter(name -> hasProtocol(configs, name, "(SASL_)?SSL"))
                .map(Channel::prefix)
                .collect(Collectors.toList());
    }

    /** Null for a client. */
    String node() {
        return node;
    }

    Optional<String> listener() {
        return Optional.ofNullable(listener);
    }

    Purpose purpose() {
        return purpose;
    }

    boolean isClient() {
        return purpose == Purpose.CLIENT;
    }

    boolean isDialledByNodes() {
        return purpose == Purpose.INTER_BROKER || purpose == Purpose.CONTROLLER || purpose == Purpose.UNKNOWN_LISTENER;
    }

    boolean hasListenerOf(Channel other) {
        return !isClient() && node.equals(other.node) && Objects.equals(listener, other.listener);
    }

    boolean ignoresClientAuth() {
        return ignoresClientAuth;
    }

    /** Whether its key store is set for this listener, and not for the node as a whole. */
    boolean hasOwnKeys() {
        return hasOwnKeys;
    }

    StaticSettings staticSettings() {
        return staticSettings;
    }

    ConfigProviders providers() {
        return providers;
    }

    private Purpose findPurpose(Map<String, ?> configs) {
        if (listener == null) {
            return node == null ? Purpose.CLIENT : Purpose.UNKNOWN_LISTENER;
        }
        if (names(configs.get("controller.listener.names")).contains(listener)) {
            return names(configs.get("process.roles")).contains("CONTROLLER")
                    ? Purpose.CONTROLLER
                    : Purpose.TO_CONTROLLER;
        }
        Object interBroker = configs.get("inter.broker.listener.name");
        return names(interBroker == null ? configs.get("security.inter.broker.protocol") : interBroker)
                        .contains(listener)
                ? Purpose.INTER_BROKER
                : Purpose.OTHER_LISTENER;
    }

    private static String prefix(String listener) {
        return "listener.name." + listener.toLowerCase(Locale.ROOT) + ".";
    }

    private static boolean hasProtocol(Map<String, ?> configs, String listener, String protocols) {
        return names(configs.get("listener.security.protocol.map")).stream()
                .anyMatch(entry -> entry.matches(Pattern.quote(listener) + "\\s*:\\s*" + protocols));
    }

    /** Some of these settings are text in one release of Kafka and a list in the next. */
    private static List<String> names(Object setting) {
        String text = setting == null ? "" : setting.toString().replaceAll("[\\[\\]]", "");
        return List.of(text.trim().toUpperCase(Locale.ROOT).split("\\s*,\\s*", 0));
    }
}
