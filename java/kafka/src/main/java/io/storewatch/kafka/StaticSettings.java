package io.storewatch.kafka;

import io.storewatch.internal.LogText;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The settings of storewatch that are read at start-up. Each may have a listener's prefix. */
final class StaticSettings {
    static final String STRICT = "security.store.strict.enable";
    static final String STRICT_REVOCATION = "security.store.revocation.strict.enable";
    static final String LAST_GOOD_DIR = "security.store.last.good.dir";
    static final String HANDOVER = "security.store.handover.ms";
    static final String DISCONNECT = "security.store.disconnect.enable";
    static final List<String> KEYS = List.of(STRICT, STRICT_REVOCATION, LAST_GOOD_DIR, HANDOVER, DISCONNECT);

    private static final Logger LOG = LoggerFactory.getLogger(StaticSettings.class);

    private final boolean strict;
    private final boolean strictRevocation;
    private final Path lastGoodDir;
    private final Duration handover;
    private final boolean disconnect;

    /** The prefix is empty for a client, and for a node's listener that is not known. */
    StaticSettings(Map<String, ?> originals, String prefix, boolean ofNode) {
        strict = isEnabled(STRICT, originals, prefix, ofNode);
        strictRevocation = isEnabled(STRICT_REVOCATION, originals, prefix, ofNode);
        String folder = Objects.toString(originals.get(key(LAST_GOOD_DIR, originals, prefix)), "")
                .trim();
        lastGoodDir = folder.isEmpty() ? null : Path.of(folder);
        String handoverKey = key(HANDOVER, originals, prefix);
        handover = orDefault(() -> parseHandover(handoverKey, originals.get(handoverKey)), Duration.ZERO, ofNode);
        disconnect = isEnabled(DISCONNECT, originals, prefix, ofNode);
    }

    boolean strict() {
        return strict;
    }

    boolean strictRevocation() {
        return strictRevocation;
    }

    /** Null if no copies are kept. */
    Path lastGoodDir() {
        return lastGoodDir;
    }

    Duration handover() {
        return handover;
    }

    boolean disconnect() {
        return disconnect;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof StaticSettings && identity().equals(((StaticSettings) other).identity());
    }

    @Override
    public int hashCode() {
        return identity().hashCode();
    }

    private List<Object> identity() {
        return Arrays.asList(strict, strictRevocation, lastGoodDir, handover, disconnect);
    }

    private static String key(String setting, Map<String, ?> originals, String prefix) {
        return originals.containsKey(prefix + setting) ? prefix + setting : setting;
    }

    private static boolean isEnabled(String setting, Map<String, ?> originals, String prefix, boolean ofNode) {
        if (ofNode && prefix.isEmpty()) {
            // It may be any listener, so it must let nothing pass that one of them would refuse.
            return originals.keySet().stream()
                    .anyMatch(key -> key.endsWith(setting) && parse(key, originals.get(key), ofNode));
        }
        String key = key(setting, originals, prefix);
        return parse(key, originals.get(key), ofNode);
    }

    private static boolean parse(String key, Object value, boolean ofNode) {
        return orDefault(
                () -> Boolean.TRUE.equals(ConfigDef.parseType(key, value, ConfigDef.Type.BOOLEAN)), false, ofNode);
    }

    private static Duration parseHandover(String key, Object value) {
        String remedy = "Give a whole number of milliseconds, at most 365 days, or 0 for no handover";
        long millis;
        try {
            millis = value == null ? 0 : Long.parseLong(value.toString().trim());
        } catch (NumberFormatException e) {
            throw new ConfigException(key, value, remedy);
        }
        if (millis < 0 || millis > Duration.ofDays(365).toMillis()) {
            throw new ConfigException(key, value, remedy);
        }
        return Duration.ofMillis(millis);
    }

    private static <T> T orDefault(Supplier<T> parser, T unset, boolean ofNode) {
        try {
            return parser.get();
        } catch (ConfigException e) {
            if (!ofNode) {
                throw e;
            }
            // A broker's settings may hold a stored dynamic value that nothing validated, and it must still start.
            LOG.error("{}. It is ignored: correct or delete it.", LogText.escape(e.getMessage()));
            return unset;
        }
    }
}
