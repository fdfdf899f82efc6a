package io.storewatch.artemis;

import static org.apache.activemq.artemis.core.remoting.impl.netty.TransportConstants.DEFAULT_KEYSTORE_TYPE;
import static org.apache.activemq.artemis.core.remoting.impl.netty.TransportConstants.DEFAULT_TRUSTSTORE_TYPE;

import io.netty.channel.SingleThreadEventLoop;
import io.netty.util.internal.ThreadExecutorMap;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.api.config.ActiveMQDefaultConfiguration;
import org.apache.activemq.artemis.api.core.Pair;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.remoting.impl.ssl.SSLSupport;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.impl.ActiveMQServerImpl;
import org.apache.activemq.artemis.core.server.impl.ServerStatus;
import org.apache.activemq.artemis.core.server.routing.ConnectionRouterManager;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;
import org.apache.activemq.artemis.utils.ConfigurationHelper;

/** Everything that the adapter relies on and Artemis does not promise. docs/hosts.md says how each fails safe. */
final class HostAssumptions {
    /** Artemis takes the factory with the highest priority. Its own have 5 and 10. */
    static final int FACTORY_PRIORITY = 20;
    /** These types read a file as one chain, of which the JVM trusts the first certificate. */
    static final Set<String> TRUSTS_FIRST_CERTIFICATE = Set.of("PEM", "PEMCFG");

    private static final String INSTANCE = "artemis.instance";
    private static final String ARTEMIS = "org.apache.activemq.artemis.";
    private static final String NETTY = ARTEMIS + "core.remoting.impl.netty.";
    private static final boolean HAS_SERVER_CLASSES = exists(ARTEMIS + "core.server.impl.ServerStatus");
    private static final List<Method> SETTING_GETTERS = Arrays.stream(SSLContextConfig.class.getMethods())
            .filter(method -> method.getDeclaringClass() == SSLContextConfig.class && method.getParameterCount() == 0)
            .filter(method -> method.getName().matches("(get|is)[A-Z].*"))
            .toList();

    private HostAssumptions() {}

    /** Who asks a factory for a context. */
    enum Caller {
        /** Asks once, before it opens its port. */
        ACCEPTOR,
        /** Asks for every connection, on an event loop. */
        CONNECTOR,
        UNKNOWN
    }

    static Caller caller() {
        String caller = StackWalker.getInstance()
                .walk(frames -> frames.map(StackWalker.StackFrame::getClassName)
                        .filter(name -> !name.startsWith(HostAssumptions.class.getPackageName()))
                        .findFirst())
                .orElse("");
        if (caller.startsWith(NETTY + "NettyAcceptor")) {
            return Caller.ACCEPTOR;
        }
        return caller.startsWith(NETTY + "NettyConnector") ? Caller.CONNECTOR : Caller.UNKNOWN;
    }

    /** A factory is told only the parameters, so the name is looked up in the brokers' configurations. */
    static Endpoint endpoint(boolean acceptor, Map<String, Object> parameters, Collection<Object> serversWithPlugin) {
        Optional<Endpoint> named = Optional.empty();
        try {
            if (HAS_SERVER_CLASSES) {
                named = Server.find(acceptor, parameters, serversWithPlugin);
            }
        } catch (RuntimeException | LinkageError e) {
            Log.LOG.debug("The name of an acceptor or a connector could not be looked up.", e);
        }
        return named.orElseGet(() -> acceptor ? new Endpoint(null, true, null, parameters) : Endpoint.CONNECTORS);
    }

    /** Reads every getter, so that a setting which an older release lacks is unset, and a newer one is noticed. */
    static Map<String, Object> settings(SSLContextConfig config) {
        Map<String, Object> values = new TreeMap<>();
        for (Method getter : SETTING_GETTERS) {
            String name = getter.getName().substring(getter.getName().startsWith("is") ? 2 : 3);
            try {
                values.put(Character.toLowerCase(name.charAt(0)) + name.substring(1), getter.invoke(config));
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException("Artemis's TLS setting " + name + " cannot be read.", e);
            }
        }
        return values;
    }

    /** Reads the parameters as an acceptor will when it is created. */
    static SSLContextConfig acceptorConfig(Map<String, Object> parameters) {
        Pair<String, String> keys = providerAndType(parameters, "keyStore", DEFAULT_KEYSTORE_TYPE);
        Pair<String, String> trust = providerAndType(parameters, "trustStore", DEFAULT_TRUSTSTORE_TYPE);
        if (text(parameters, "keyStorePath") == null && keys.getA() == null && !parameters.containsKey("sslContext")) {
            throw new IllegalArgumentException("it has sslEnabled=true and no keyStorePath. Add one.");
        }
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

    /**
     * Returns the event loop of the calling thread, if it lists its channels. Artemis asks for an engine while it sets up
     * a channel there, and puts it into that channel before it returns.
     */
    static Optional<SingleThreadEventLoop> eventLoopOfNewChannel() {
        try {
            if (ThreadExecutorMap.currentExecutor() instanceof SingleThreadEventLoop loop
                    && loop.registeredChannelsIterator().hasNext()) {
                return Optional.of(loop);
            }
        } catch (UnsupportedOperationException | LinkageError e) {
            Log.LOG.debug("This release of Netty does not list the channels of an event loop.", e);
        }
        return Optional.empty();
    }

    /** Returns where the launcher finds bootstrap.xml and management.xml. An embedded broker has neither. */
    static Optional<Path> etcFolder() {
        return Optional.ofNullable(System.getProperty(INSTANCE))
                .map(instance -> Path.of(System.getProperty(INSTANCE + ".etc", instance + "/etc")));
    }

    static String defaultConsoleKeyStore() {
        return System.getProperty(INSTANCE) + "/etc/keystore.jks";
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

    private static boolean exists(String className) {
        try {
            Class.forName(className, false, HostAssumptions.class.getClassLoader());
            return true;
        } catch (ClassNotFoundException | LinkageError e) {
            return false;
        }
    }

    /** The assumptions that need the broker's classes, which a client does not have. */
    static final class Server {
        /** Parsing these elements starts their plug-ins, which may open connections. Only a restart applies them. */
        static final Set<String> PLUGIN_ELEMENTS =
                Set.of("broker-plugins", "metrics", "metrics-plugin", "security-setting-plugin");

        /** The elements of broker.xml, and the first words of broker properties, that a reload applies. */
        private static final Set<String> RELOADABLE = Set.of(
                "security-settings",
                "securityRoles",
                "address-settings",
                "addressSettings",
                "addressesSettings",
                "diverts",
                "divertConfigurations",
                "addresses",
                "addressConfigurations",
                "queues",
                "queueConfigs",
                "jms",
                "bridges",
                "bridgeConfigurations",
                "connectors",
                "connectorConfigurations",
                "broker-connections",
                "AMQPConnections",
                "acceptors",
                "acceptorConfigurations");

        private static final Set<String> ROUTERS = Set.of("connection-routers", "connectionRouters");

        private Server() {}

        static boolean isReloadable(String section) {
            return RELOADABLE.contains(section)
                    || (ROUTERS.contains(section)
                            && Arrays.stream(ConnectionRouterManager.class.getMethods())
                                    .anyMatch(method -> method.getName().equals("update")));
        }

        /** The launcher reads broker.xml some time after the JVM starts, and the parser creates the plug-ins. */
        static Instant earliestRead(Instant pluginCreated) {
            return System.getProperty(INSTANCE) == null
                    ? pluginCreated
                    : Instant.ofEpochMilli(ManagementFactory.getRuntimeMXBean().getStartTime());
        }

        /** Returns an object that each reload of the configuration replaces. */
        static Object reloadMarker(ActiveMQServer server) {
            return server.getConfiguration().getAddressSettings();
        }

        /** Returns where the broker properties are, or null if there are none. */
        static String propertiesLocation(ActiveMQServer server) throws ReflectiveOperationException {
            return (String) field(ActiveMQServerImpl.class, "propertiesFileUrl", server);
        }

        /**
         * Has a broker that is not active read its files, for {@link #deploy} or its activation to apply.
         *
         * @param replaced the names of the acceptors that its files have had, as opposed to those added in code
         */
        static void load(ActiveMQServer server, Set<String> replaced, List<TransportConfiguration> acceptors)
                throws Exception {
            // Found now, so that a release without it shows before the failover.
            deployMethod();
            Configuration configuration = server.getConfiguration();
            Set<TransportConfiguration> before = configuration.getAcceptorConfigurations();
            server.reloadConfigurationFile();
            if (isSame(before, configuration.getAcceptorConfigurations())) {
                // An older release. It creates its acceptors from this very set, and has just dropped its properties.
                before.removeIf(acceptor -> replaced.contains(acceptor.getName()));
                before.addAll(acceptors);
                configuration.parseProperties(propertiesLocation(server));
            }
        }

        /** Returns an action that puts back what a reload would replace. It suits a broker that is not active. */
        static Runnable undoOfReloads(ActiveMQServer server) throws ReflectiveOperationException {
            var deployed = (AtomicBoolean) field(ActiveMQServerImpl.class, "configurationReloadDeployed", server);
            Configuration configuration = server.getConfiguration();
            var roles = configuration.getSecurityRoles();
            var addressSettings = configuration.getAddressSettings();
            var connectors = configuration.getConnectorConfigurations();
            var acceptors = configuration.getAcceptorConfigurations();
            // Some of the setters refill the list that they have.
            var diverts = List.copyOf(configuration.getDivertConfigurations());
            var addresses = List.copyOf(configuration.getAddressConfigurations());
            var queues = List.copyOf(configuration.getQueueConfigs());
            var bridges = List.copyOf(configuration.getBridgeConfigurations());
            var brokerConnections = List.copyOf(configuration.getAMQPConnection());
            var routers = List.copyOf(configuration.getConnectionRouters());
            return () -> {
                configuration
                        .setSecurityRoles(roles)
                        .setAddressSettings(addressSettings)
                        .setConnectorConfigurations(connectors)
                        .setAcceptorConfigurations(acceptors)
                        .setDivertConfigurations(new ArrayList<>(diverts))
                        .setAddressConfigurations(new ArrayList<>(addresses))
                        .setQueueConfigs(new ArrayList<>(queues))
                        .setBridgeConfigurations(new ArrayList<>(bridges))
                        .setAMQPConnectionConfigurations(new ArrayList<>(brokerConnections))
                        .setConnectionRouters(new ArrayList<>(routers));
                // An activation may have deployed the reload already.
                deployed.set(false);
            };
        }

        /** Applies what was loaded, as activation did just before it called the callbacks. Repeating does nothing. */
        static void deploy(ActiveMQServer server) throws ReflectiveOperationException {
            deployMethod().invoke(server);
        }

        @SuppressWarnings("ReferenceEquality") // The question is whether Artemis replaced the object.
        static boolean isSame(Object before, Object now) {
            return before == now;
        }

        private static Optional<Endpoint> find(
                boolean acceptor, Map<String, Object> parameters, Collection<Object> serversWithPlugin) {
            List<Object> servers = new ArrayList<>(serversWithPlugin);
            firstServer().ifPresent(servers::add);
            List<Map.Entry<Object, TransportConfiguration>> matches = new ArrayList<>();
            for (Object server : servers) {
                Configuration configuration = ((ActiveMQServer) server).getConfiguration();
                Collection<TransportConfiguration> configured = acceptor
                        ? configuration.getAcceptorConfigurations()
                        : configuration.getConnectorConfigurations().values();
                configured.stream()
                        .filter(each ->
                                parameters.equals(each.getParams()) || parameters.equals(each.getCombinedParams()))
                        .sorted(Comparator.comparing(TransportConfiguration::getName))
                        .forEach(each -> matches.add(Map.entry(server, each)));
            }
            // Two brokers of one JVM may have equal parameters, but a new acceptor passes its own broker's map.
            return matches.stream()
                    .min(Comparator.comparing(match -> !isSame(match.getValue().getParams(), parameters)))
                    .map(match -> new Endpoint(
                            match.getKey(),
                            acceptor,
                            match.getValue().getName(),
                            match.getValue().getParams()));
        }

        /** Without the plug-in, the only way to a broker is the status object that the JVM's first one fills. */
        private static Optional<Object> firstServer() {
            try {
                return Optional.ofNullable(field(ServerStatus.class, "server", ServerStatus.getInstance()));
            } catch (ReflectiveOperationException e) {
                return Optional.empty();
            }
        }

        private static Method deployMethod() throws NoSuchMethodException {
            Method method = ActiveMQServerImpl.class.getDeclaredMethod("deployReloadableConfigFromConfiguration");
            method.setAccessible(true);
            return method;
        }

        private static Object field(Class<?> owner, String name, Object instance) throws ReflectiveOperationException {
            Field field = owner.getDeclaredField(name);
            field.setAccessible(true);
            return field.get(instance);
        }
    }
}
