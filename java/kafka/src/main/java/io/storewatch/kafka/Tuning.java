package io.storewatch.kafka;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The settings that storewatch adds to Kafka's. */
final class Tuning {
    static final String WINDOW = "security.store.refresh.window.ms";
    static final String HANDSHAKE_CHECK = "security.store.handshake.check.enable";
    static final Set<String> KEYS = Set.of(WINDOW, HANDSHAKE_CHECK);
    static final Tuning DEFAULT = new Tuning(Duration.ofMinutes(5), true);

    private static final Logger LOG = LoggerFactory.getLogger(Tuning.class);
    private static final long LEAST_WINDOW_MS = 100;

    private final Duration window;
    private final boolean handshakeCheck;

    private Tuning(Duration window, boolean handshakeCheck) {
        this.window = window;
        this.handshakeCheck = handshakeCheck;
    }

    /** Throws {@link ConfigException} for a bad value. */
    static Tuning parse(Map<String, ?> configs) {
        return DEFAULT.with(WINDOW, configs.get(WINDOW)).with(HANDSHAKE_CHECK, configs.get(HANDSHAKE_CHECK));
    }

    /** The tuning that the configs give, except that a bad value is logged and leaves its setting as it is here. */
    Tuning updatedLeniently(Map<String, ?> configs) {
        Tuning updated = this;
        for (String key : KEYS) {
            try {
                updated = updated.with(key, configs.get(key));
            } catch (ConfigException e) {
                LOG.error("{}. It is ignored: correct or delete it.", Text.printable(e.getMessage()));
            }
        }
        return updated;
    }

    /** A null value stands for the default. Throws {@link ConfigException} for a bad one. */
    Tuning with(String key, Object value) {
        if (key.equals(WINDOW)) {
            return new Tuning(value == null ? DEFAULT.window : parseWindow(value), handshakeCheck);
        }
        return new Tuning(window, value == null || (Boolean) ConfigDef.parseType(key, value, ConfigDef.Type.BOOLEAN));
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
