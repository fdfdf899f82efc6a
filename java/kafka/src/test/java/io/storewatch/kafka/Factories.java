package io.storewatch.kafka;

import io.storewatch.fixtures.kafka.Broker;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.network.ConnectionMode;
import org.apache.kafka.common.security.ssl.SslFactory;

/** Drives an engine factory in this JVM through Kafka's own {@link SslFactory}, as a channel does. */
final class Factories {
    static final String STOCK = "org.apache.kafka.common.security.ssl.DefaultSslEngineFactory";
    static final String OURS = Broker.FACTORY;

    private Factories() {}

    /** Kafka's keys typed and with their defaults, and other keys as they are. */
    static Map<String, Object> parse(String factory, Map<String, String> settings) {
        Map<String, Object> parsed = new HashMap<>(settings);
        parsed.put("ssl.engine.factory.class", factory);
        parsed.putAll(new AbstractConfig(new ConfigDef().withClientSslSupport(), parsed, false).values());
        return parsed;
    }

    static SslFactory open(ConnectionMode mode, String factory, Map<String, String> settings) {
        SslFactory opened = new SslFactory(mode);
        opened.configure(parse(factory, settings));
        return opened;
    }
}
