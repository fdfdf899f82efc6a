package io.storewatch.kafka;

import io.storewatch.Generation;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.apache.kafka.common.config.types.Password;

/** One factory, as the bundle that it shares with others sees it. */
final class BundleUser {
    private final Channel channel;
    private final BundleSettings settings;
    private final EngineSettings engines;
    private final DynamicSettings configured;
    private volatile boolean selfTested;
    private volatile Map.Entry<Generation, SSLContext> context;

    /**
     * Kafka goes on handing out the values that it read at start-up, which by now may be in no file.
     *
     * @param earlier users of the same listener, which traced those values while they were
     */
    BundleUser(Map<String, ?> configs, Channel channel, List<BundleUser> earlier) {
        this.channel = channel;
        settings = new BundleSettings(configs, channel, name -> secret(name, (Password) configs.get(name), earlier));
        engines = new EngineSettings(configs);
        // A broker's settings may hold a stored dynamic value that nothing validated, and it must still start.
        configured =
                channel.isClient() ? DynamicSettings.parse(configs) : DynamicSettings.DEFAULT.updatedLeniently(configs);
    }

    Channel channel() {
        return channel;
    }

    BundleSettings settings() {
        return settings;
    }

    EngineSettings engines() {
        return engines;
    }

    DynamicSettings dynamicSettings() {
        return DynamicSettings.ofNode(channel.node()).orElse(configured);
    }

    /** Whether Kafka has made it shake hands with itself, as it does for the inter-broker listener. */
    boolean isSelfTested() {
        return selfTested;
    }

    void markSelfTested() {
        selfTested = true;
    }

    /**
     * Each of Kafka's own factories has a context to itself. With a shared one, a session made under the settings of
     * one listener or client could be resumed under those of another.
     */
    synchronized SSLContext context(Generation generation) {
        Map.Entry<Generation, SSLContext> made = context;
        if (made == null || !made.getKey().equals(generation)) {
            made = Map.entry(generation, settings.newContext(generation.keyManagers(), generation.trustManagers()));
            context = made;
        }
        return made.getValue();
    }

    /** Keeps an idle factory from holding on to replaced keys and lists. */
    void dropContextUnlessOf(Generation generation) {
        Map.Entry<Generation, SSLContext> made = context;
        if (made != null && !made.getKey().equals(generation)) {
            context = null;
        }
    }

    private SecretSetting secret(String name, Password value, List<BundleUser> earlier) {
        if (value == null) {
            return null;
        }
        return earlier.stream()
                .flatMap(user -> user.settings.stores().stream())
                .flatMap(StoreSettings::secrets)
                .filter(secret -> secret.name().equals(name) && secret.given().equals(value))
                .findFirst()
                .orElseGet(() -> channel.providers().trace(name, value));
    }
}
