package io.storewatch.kafka;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.metrics.MetricsReporter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes {@code security.store.refresh.window.ms} and {@code security.store.handshake.check.enable} dynamic broker
 * configs. List this class in {@code metric.reporters}. It reports no metrics: Kafka tells a reporter about changes to
 * custom keys, and never tells an engine factory.
 */
public final class DynamicConfigReporter implements MetricsReporter {
    private static final Logger LOG = LoggerFactory.getLogger(DynamicConfigReporter.class);
    private static final Set<String> KEYS = Stream.concat(DynamicSettings.KEYS.stream(), StaticSettings.KEYS.stream())
            .collect(Collectors.toUnmodifiableSet());

    private final Map<String, Object> stored = new HashMap<>();
    private DynamicSettings settings = DynamicSettings.DEFAULT;
    private String node;

    @Override
    public synchronized void configure(Map<String, ?> configs) {
        node = KafkaInternals.nodeOfReporter(configs);
        reconfigure(configs);
    }

    @Override
    public Set<String> reconfigurableConfigs() {
        return KEYS;
    }

    @Override
    public synchronized void validateReconfiguration(Map<String, ?> configs) {
        if (!KafkaInternals.isValidatingRequest()) {
            return;
        }
        for (String key : StaticSettings.KEYS) {
            if (configs.get(key) != null && !Objects.equals(configs.get(key), stored.get(key))) {
                // Kafka would store it without a word, and no running listener would hear of it.
                throw new ConfigException(key + " is not dynamic. Set it in server.properties, and restart.");
            }
        }
        for (String key : DynamicSettings.KEYS) {
            // A bad value that is stored already must not stand in the way of a change to the other key.
            if (!Objects.equals(configs.get(key), stored.get(key))) {
                settings.with(key, configs.get(key));
            }
        }
    }

    @Override
    public synchronized void reconfigure(Map<String, ?> configs) {
        KEYS.forEach(key -> stored.put(key, configs.get(key)));
        DynamicSettings before = settings;
        settings = before.updatedLeniently(configs);
        DynamicSettings.setForNode(node, settings);
        Bundles.applyWindow();
        if (!settings.window().equals(before.window())) {
            LOG.info("{} is now {}.", DynamicSettings.WINDOW, settings.window().toMillis());
        }
        if (before.handshakeCheck() && !settings.handshakeCheck()) {
            LOG.warn(
                    "{} is now false: a store that cuts this broker off from the others will be put into service."
                            + " Delete the setting when the emergency is over.",
                    DynamicSettings.HANDSHAKE_CHECK);
            Bundles.requestReload();
        } else if (!before.handshakeCheck() && settings.handshakeCheck()) {
            LOG.info("{} is true again.", DynamicSettings.HANDSHAKE_CHECK);
        }
    }

    @Override
    public synchronized void close() {
        if (node != null) {
            DynamicSettings.clearForNode(node);
            Bundles.applyWindow();
        }
    }

    @Override
    public void init(List<KafkaMetric> metrics) {}

    @Override
    public void metricChange(KafkaMetric metric) {}

    @Override
    public void metricRemoval(KafkaMetric metric) {}
}
