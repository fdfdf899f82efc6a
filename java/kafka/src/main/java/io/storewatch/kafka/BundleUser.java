package io.storewatch.kafka;

import io.storewatch.Generation;
import io.storewatch.Usage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.types.Password;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One factory, as the bundle that it shares with others sees it. */
final class BundleUser {
    private static final Logger LOG = LoggerFactory.getLogger(BundleUser.class);

    private final Channel channel;
    private final BundleSettings settings;
    private final EngineSettings engines;
    private final DynamicSettings configured;
    private final SessionScope clientSessions;
    private final SessionScope serverSessions;
    private final DialledNodes dialled;
    private volatile boolean selfTested;

    /**
     * Kafka goes on handing out the values that it read at start-up, which by now may be in no file.
     *
     * @param earlier users of the same listener, which traced those values while they were
     */
    BundleUser(Map<String, ?> configs, Channel channel, List<BundleUser> earlier) {
        this.channel = channel;
        settings = new BundleSettings(configs, channel, name -> secret(name, (Password) configs.get(name), earlier));
        engines = new EngineSettings(configs);
        clientSessions = new SessionScope(settings);
        // A peer that tries again reaches any network thread, so it gains only speed when those of a listener share.
        serverSessions = earlier.stream()
                .filter(user -> channel.listener().isPresent()
                        && user.settings.equals(settings)
                        && user.engines.equals(engines))
                .map(BundleUser::serverSessions)
                .findFirst()
                .orElseGet(() -> new SessionScope(settings));
        dialled = earlier.stream()
                .filter(user -> channel.listener().isPresent() || user.channel.equals(channel))
                .map(BundleUser::dialled)
                .findFirst()
                .orElseGet(DialledNodes::new);
        // A broker's settings may hold a stored dynamic value that nothing validated, and it must still start.
        configured =
                channel.isClient() ? DynamicSettings.parse(configs) : DynamicSettings.DEFAULT.updatedLeniently(configs);
    }

    /**
     * Stand-ins for the node's listeners that are going to use the same bundle. The first to open has the disk judged
     * against the last good copy for all of them.
     */
    List<BundleUser> expectedUsers(Map<String, ?> configs) {
        List<BundleUser> expected = new ArrayList<>();
        if (channel.isClient() || channel.staticSettings().lastGoodDir() == null) {
            return expected;
        }
        for (String prefix : Channel.tlsPrefixes(configs)) {
            try {
                KafkaInternals.ofListener(configs, prefix)
                        .map(theirs -> new BundleUser(theirs, new Channel(theirs), List.of()))
                        .filter(user -> user.settings.equals(settings))
                        .ifPresent(expected::add);
            } catch (RuntimeException e) {
                LOG.debug("A listener has bad settings, and will say so when it opens.", e);
            }
        }
        return expected;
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

    /** The settings of the listener itself. Its outgoing channels are given an ssl.client.auth that it may ignore. */
    EngineSettings listenerEngines() {
        return channel.ignoresClientAuth() ? engines.withoutClientAuth() : engines;
    }

    /** What its certificate is known to be used as, before any handshake has shown it. */
    List<Usage> usages() {
        boolean mutual = listenerEngines().asksForCertificate();
        switch (channel.purpose()) {
            case INTER_BROKER:
            case CONTROLLER:
                return mutual ? List.of(Usage.SERVER, Usage.CLIENT) : List.of(Usage.SERVER);
            case TO_CONTROLLER:
                // A broker cannot see whether the controllers ask for its certificate. Either of these suggests it.
                return mutual || channel.hasOwnKeys() ? List.of(Usage.CLIENT) : List.of();
            case OTHER_LISTENER:
                return List.of(Usage.SERVER);
            default:
                return List.of();
        }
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

    DialledNodes dialled() {
        return dialled;
    }

    SessionScope clientSessions() {
        return clientSessions;
    }

    SessionScope serverSessions() {
        return serverSessions;
    }

    void dropContextsUnlessOf(Generation generation) {
        clientSessions.dropUnlessOf(generation);
        serverSessions.dropUnlessOf(generation);
    }

    private SecretSetting secret(String name, Password value, List<BundleUser> earlier) {
        if (value == null) {
            return null;
        }
        boolean isSuccessor = earlier.stream().anyMatch(user -> user.channel.equals(channel));
        return earlier.stream()
                .flatMap(user -> user.settings.stores().stream())
                .flatMap(StoreSettings::secrets)
                .filter(secret -> secret.name().equals(name) && secret.given().equals(value))
                .findFirst()
                .orElseGet(() -> channel.providers().trace(name, value, isSuccessor));
    }
}
