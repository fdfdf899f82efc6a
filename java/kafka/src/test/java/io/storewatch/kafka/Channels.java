package io.storewatch.kafka;

import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Tls;
import java.lang.management.ManagementFactory;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.network.ConnectionMode;
import org.apache.kafka.common.network.ListenerName;
import org.apache.kafka.common.security.ssl.SslFactory;

/** Opens the TLS side of listeners and clients in this JVM, from Kafka's own config objects, and closes them. */
final class Channels implements AutoCloseable {
    private final List<SslFactory> opened = new ArrayList<>();

    /** The settings are those of a server.properties, and override those of a broker with an INTERNAL listener. */
    SslFactory listener(String name, Map<String, String> settings) {
        return open(ConnectionMode.SERVER, ofListener(name, settings));
    }

    /** A node's channel that dials others with the settings of that listener. */
    SslFactory outgoing(String name, Map<String, String> settings) {
        return open(ConnectionMode.CLIENT, ofListener(name, settings));
    }

    SslFactory client(Map<String, String> settings) {
        return open(ConnectionMode.CLIENT, withCustomKeys(config(new ConfigDef(), settings), ""));
    }

    static Map<String, Object> ofListener(String name, Map<String, String> settings) {
        ConfigDef node = new ConfigDef()
                .define("node.id", ConfigDef.Type.INT, 1, LOW, "")
                .define("listeners", ConfigDef.Type.STRING, name + "://:9093", LOW, "")
                .define("process.roles", ConfigDef.Type.LIST, "broker", LOW, "")
                .define("controller.listener.names", ConfigDef.Type.STRING, "CONTROLLER", LOW, "")
                .define("inter.broker.listener.name", ConfigDef.Type.STRING, "INTERNAL", LOW, "")
                .define("listener.security.protocol.map", ConfigDef.Type.STRING, name + ":SSL", LOW, "")
                .define("ssl.client.auth", ConfigDef.Type.STRING, "none", LOW, "");
        return withCustomKeys(config(node, settings), new ListenerName(name).configPrefix());
    }

    /** The serial that a new client is served, once the listener has admitted it. */
    static BigInteger served(SslFactory listener, Identity client, Authority... trusted) throws SSLException {
        return connect(Tls.context(client, trusted), listener).serial();
    }

    static Tls.Handshake connect(SSLContext client, SslFactory listener) throws SSLException {
        SSLEngine engine = client.createSSLEngine("localhost", 9093);
        engine.setUseClientMode(true);
        return Tls.handshake(engine, listener.createSslEngine("127.0.0.1", 40_000));
    }

    static Tls.Handshake connect(SslFactory client, SSLContext server) throws SSLException {
        SSLEngine engine = server.createSSLEngine();
        engine.setUseClientMode(false);
        engine.setWantClientAuth(true);
        return Tls.handshake(client.createSslEngine("localhost", 9093), engine);
    }

    static Object attribute(Object bundle, String attribute) throws JMException {
        return ManagementFactory.getPlatformMBeanServer().getAttribute(objectName(bundle), attribute);
    }

    static void invoke(Object bundle, String operation) throws JMException {
        ManagementFactory.getPlatformMBeanServer().invoke(objectName(bundle), operation, null, null);
    }

    static ObjectName objectName(Object bundle) throws JMException {
        return new ObjectName(
                "io.storewatch:type=Bundle,reloader=\"kafka\",name=" + ObjectName.quote(bundle.toString()));
    }

    @Override
    public void close() {
        opened.forEach(SslFactory::close);
    }

    private SslFactory open(ConnectionMode mode, Map<String, ?> configs) {
        SslFactory factory = new SslFactory(mode);
        factory.configure(configs);
        opened.add(factory);
        return factory;
    }

    private static Map<String, Object> withCustomKeys(AbstractConfig config, String prefix) {
        Map<String, Object> configs = config.valuesWithPrefixOverride(prefix);
        config.originals().forEach((key, value) -> {
            if (!key.startsWith("listener.name.") && !configs.containsKey(key)) {
                configs.put(key, value);
            }
        });
        return configs;
    }

    private static AbstractConfig config(ConfigDef definition, Map<String, String> settings) {
        Map<String, String> all = new HashMap<>(settings);
        all.putIfAbsent("ssl.engine.factory.class", Factories.OURS);
        return new AbstractConfig(definition.withClientSslSupport(), all, false);
    }
}
