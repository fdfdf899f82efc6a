package io.storewatch.artemis;

import static io.storewatch.artemis.Log.LOG;
import static org.apache.activemq.artemis.core.remoting.impl.netty.TransportConstants.DEFAULT_KEYSTORE_TYPE;
import static org.apache.activemq.artemis.core.remoting.impl.netty.TransportConstants.DEFAULT_TRUSTSTORE_TYPE;
import static org.apache.activemq.artemis.core.remoting.impl.netty.TransportConstants.OPENSSL_PROVIDER;

import io.storewatch.StorewatchException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.activemq.artemis.api.config.ActiveMQDefaultConfiguration;
import org.apache.activemq.artemis.api.core.Pair;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.core.remoting.impl.ssl.SSLSupport;
import org.apache.activemq.artemis.core.server.ActivateCallback;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.plugin.ActiveMQServerPlugin;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;
import org.apache.activemq.artemis.utils.ConfigurationHelper;

/**
 * An optional broker plug-in that follows the acceptors' stores while a backup waits. Artemis itself asks for them
 * only when it activates, which is too late to alert on a bad file or to have a good one to fall back on.
 */
public final class StorewatchPlugin implements ActiveMQServerPlugin {
    /** The servers of a JVM share one reloader, which is primary while any of them is active. */
    private static final Set<ActivateCallback> ACTIVE = new HashSet<>();

    private final ActivateCallback role = new ActivateCallback() {
        @Override
        public void activated() {
            changeRole(active -> active.add(this));
        }

        @Override
        public void deActivate() {
            changeRole(active -> active.remove(this));
        }
    };

    /** For {@code <broker-plugin>}. */
    public StorewatchPlugin() {}

    @Override
    public void init(Map<String, String> properties) {
        if (!properties.isEmpty()) {
            throw new IllegalArgumentException(
                    "The storewatch plug-in takes no properties. Remove " + properties.keySet() + ".");
        }
    }

    @Override
    public void registered(ActiveMQServer server) {
        server.registerActivateCallback(role);
        if (server.isStarted() && server.isActive()) {
            role.activated();
        } else {
            role.deActivate();
        }
        for (TransportConfiguration acceptor : server.getConfiguration().getAcceptorConfigurations()) {
            Map<String, Object> parameters = acceptor.getParams();
            if (Settings.isOn(parameters, "sslEnabled") && !OPENSSL_PROVIDER.equals(text(parameters, "sslProvider"))) {
                follow(acceptor.getName(), parameters);
            }
        }
    }

    @Override
    public void unregistered(ActiveMQServer server) {
        server.unregisterActivateCallback(role);
        synchronized (ACTIVE) {
            ACTIVE.remove(role);
        }
    }

    private static void changeRole(Consumer<Set<ActivateCallback>> change) {
        synchronized (ACTIVE) {
            change.accept(ACTIVE);
            try {
                if (ACTIVE.isEmpty()) {
                    Bundles.reloader().demote();
                } else {
                    Bundles.reloader().promote();
                }
            } catch (Unwatchable | StorewatchException e) {
                LOG.error("The broker's change of role was not completed: {}", Log.text(e.getMessage()));
            }
        }
    }

    /** Never throws, because the backup starts without this plug-in whatever its acceptors' settings are. */
    private static void follow(String acceptor, Map<String, Object> parameters) {
        try {
            Bundles.follow(Settings.of(config(parameters), parameters), Endpoint.of(parameters));
        } catch (Unwatchable | RuntimeException e) {
            LOG.warn(
                    "The stores of the acceptor {} are not followed while the broker waits: {}",
                    Log.text(acceptor),
                    Log.text(e.getMessage()));
        }
    }

    /** Reads the parameters as the acceptor will, so that it finds this bundle. */
    private static SSLContextConfig config(Map<String, Object> parameters) {
        Pair<String, String> keys = providerAndType(parameters, "keyStore", DEFAULT_KEYSTORE_TYPE);
        Pair<String, String> trust = providerAndType(parameters, "trustStore", DEFAULT_TRUSTSTORE_TYPE);
        SSLContextConfig.Builder config = SSLContextConfig.builder()
                .keystorePath(text(parameters, "keyStorePath"))
                .keystoreProvider(keys.getA())
                .keystoreType(keys.getB())
                .keystorePassword(password(parameters, "keyStorePassword"))
                .keystoreAlias(text(parameters, "keyStoreAlias"))
                .truststorePath(text(parameters, "trustStorePath"))
                .truststoreProvider(trust.getA())
                .truststoreType(trust.getB())
                .truststorePassword(password(parameters, "trustStorePassword"))
                .trustManagerFactoryPlugin(text(parameters, "trustManagerFactoryPlugin"))
                .crlPath(text(parameters, "crlPath"));
        // Older releases lack these methods, and drop their parameters when they parse the URL.
        if (parameters.containsKey("keyPassword")) {
            config.keyPassword(password(parameters, "keyPassword"));
        }
        if (parameters.containsKey("crcOptions") || parameters.containsKey("ocspResponderURL")) {
            config.crcOptions(text(parameters, "crcOptions")).ocspResponderURL(text(parameters, "ocspResponderURL"));
        }
        return config.build();
    }

    private static Pair<String, String> providerAndType(Map<String, Object> parameters, String store, String type) {
        return SSLSupport.getValidProviderAndType(
                text(parameters, store + "Provider"),
                ConfigurationHelper.getStringProperty(store + "Type", type, parameters));
    }

    private static String text(Map<String, Object> parameters, String name) {
        return ConfigurationHelper.getStringProperty(name, null, parameters);
    }

    private static String password(Map<String, Object> parameters, String name) {
        return ConfigurationHelper.getPasswordProperty(
                name,
                null,
                parameters,
                ActiveMQDefaultConfiguration.getPropMaskPassword(),
                ActiveMQDefaultConfiguration.getPropPasswordCodec());
    }
}
