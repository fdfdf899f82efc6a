package io.storewatch.kafka;

import io.storewatch.internal.LogText;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The settings of storewatch that can change while a broker runs. */
final class DynamicSettings {
    static final String WINDOW = "security.store.refresh.window.ms";
    static final String HANDSHAKE_CHECK = "security.store.handshake.check.enable";
    static final Set<String> KEYS = Set.of(WINDOW, HANDSHAKE_CHECK);
    static final DynamicSettings DEFAULT = new DynamicSettings(Duration.ofMinutes(5), true);

    private static final Logger LOG = LoggerFactory.getLogger(DynamicSettings.class);
    private static final long LEAST_WINDOW_MS = 100;
    /** Carries them from a node's reporter to that node's factories. One JVM may hold clients or more nodes. */
    private static final Map<String, DynamicSettings> OF_NODES = new ConcurrentHashMap<>();

    private final Duration window;
    private final boolean handshakeCheck;

    private DynamicSettings(Duration window, boolean handshakeCheck) {
        this.window = window;
        this.handshakeCheck = handshakeCheck;
    }

    static Optional<DynamicSettings> ofNode(String node) {
        return Optional.ofNullable(node).map(OF_NODES::get);
    }

    static void setForNode(String node, DynamicSettings settings) {
        OF_NODES.put(node, settings);
    }

    static void clearForNode(String node) {
        OF_NODES.remove(node);
    }

    /** Throws {@link ConfigException} for a bad value. */
    static DynamicSettings parse(Map<String, ?> configs) {
        return DEFAULT.with(WINDOW, configs.get(WINDOW)).with(HANDSHAKE_CHECK, configs.get(HANDSHAKE_CHECK));
    }

    /** The settings that the configs give, except that a bad value is logged and leaves its setting as it is here. */
    DynamicSettings updatedLeniently(Map<String, ?> configs) {
        DynamicSettings updated = this;
        for (String key : KEYS) {
            try {
                updated = updated.with(key, configs.get(key));
            } catch (ConfigException e) {
                LOG.error("{}. It is ignored: correct or delete it.", LogText.escape(e.getMessage()));
            }
        }
        return updated;
    }

    /** A null value stands for the default. Throws {@link ConfigException} for a bad one. */
    DynamicSettings with(String key, Object value) {
        if (key.equals(WINDOW)) {
            return new DynamicSettings(value == null ? DEFAULT.window : parseWindow(value), handshakeCheck);
        }
        return new DynamicSettings(
                window, value == null || (Boolean) ConfigDef.parseType(key, value, ConfigDef.Type.BOOLEAN));
    }

    Duration window() {
        return window;
    }

    boolean handshakeCheck() {
        return handshakeCheck;
    }

    private static Duration parseWindow(Object value) {
        String remedy = "Give a whole number of milliseconds, at least " + LEAST_WINDOW_MS;
        long millis;
        try {
            millis = Long.parseLong(value.toString().trim());
        } catch (NumberFormatException e) {
            throw new ConfigException(WINDOW, value, remedy);
        }
        if (millis < LEAST_WINDOW_MS) {
            throw new ConfigException(WINDOW, value, remedy);
        }
        return Duration.ofMillis(millis);
    }
}
