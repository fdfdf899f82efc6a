package io.storewatch.kafka;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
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

    private final Map<String, Object> stored = new HashMap<>();
    private Tuning tuning = Tuning.DEFAULT;
    private String node;

    @Override
    public synchronized void configure(Map<String, ?> configs) {
        node = Nodes.ofReporter(configs);
        reconfigure(configs);
    }

    @Override
    public Set<String> reconfigurableConfigs() {
        return Tuning.KEYS;
    }

    @Override
    public synchronized void validateReconfiguration(Map<String, ?> configs) {
        if (!isValidatingRequest()) {
            return;
        }
        for (String key : Tuning.KEYS) {
            // A bad value that is stored already must not stand in the way of a change to the other key.
            if (!Objects.equals(configs.get(key), stored.get(key))) {
                tuning.with(key, configs.get(key));
            }
        }
    }

    @Override
    public synchronized void reconfigure(Map<String, ?> configs) {
        Tuning.KEYS.forEach(key -> stored.put(key, configs.get(key)));
        Tuning before = tuning;
        tuning = before.updatedLeniently(configs);
        Nodes.setDynamicTuning(node, tuning);
        Registry.applyWindow();
        if (!tuning.window().equals(before.window())) {
            LOG.info("{} is now {}.", Tuning.WINDOW, tuning.window().toMillis());
        }
        if (before.handshakeCheck() && !tuning.handshakeCheck()) {
            LOG.warn(
                    "{} is now false: a store that cuts this broker off from the others will be put into service."
                            + " Delete the setting when the emergency is over.",
                    Tuning.HANDSHAKE_CHECK);
            Registry.requestReload();
        } else if (!before.handshakeCheck() && tuning.handshakeCheck()) {
            LOG.info("{} is true again.", Tuning.HANDSHAKE_CHECK);
        }
    }

    @Override
    public synchronized void close() {
        if (node != null) {
            Nodes.clearDynamicTuning(node);
            Registry.applyWindow();
        }
    }

    @Override
    public void init(List<KafkaMetric> metrics) {}

    @Override
    public void metricChange(KafkaMetric metric) {}

    @Override
    public void metricRemoval(KafkaMetric metric) {}

    /**
     * Kafka validates a request, and validates again when it applies what is stored. A value sent straight to a
     * controller meets only the second, where a refusal would block all the node's dynamic updates from then on. The
     * two calls differ in nothing but their caller.
     */
    private static boolean isValidatingRequest() {
        return StackWalker.getInstance()
                .walk(frames -> frames.noneMatch(frame -> frame.getClassName().endsWith(".DynamicBrokerConfig")
                        && frame.getMethodName().equals("updateCurrentConfig")));
    }
}
