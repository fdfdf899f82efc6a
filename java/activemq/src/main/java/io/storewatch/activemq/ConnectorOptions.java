package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;
import static io.storewatch.internal.LogText.escape;

import java.lang.reflect.Method;
import java.net.URISyntaxException;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLServerSocket;
import javax.net.ssl.TrustManager;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.TransportConnector;
import org.apache.activemq.openwire.OpenWireFormatFactory;
import org.apache.activemq.transport.InactivityMonitor;
import org.apache.activemq.transport.tcp.SslTransport;
import org.apache.activemq.transport.tcp.SslTransportServer;
import org.apache.activemq.util.URISupport;
import org.springframework.beans.PropertyMatches;
import org.springframework.util.StringUtils;

/**
 * Finds mistyped options in the URIs of transport connectors. ActiveMQ reads these only when it opens the port, and
 * passes over most mistakes, so that {@code needClientAuht} admits everybody.
 *
 * <p>Each protocol has options of its own. So a name is a mistake only if it is close to one that all of them have.
 */
final class ConnectorOptions {
    /** The classes on which ActiveMQ sets the options with each prefix. */
    private static final Map<String, List<Class<?>>> TARGETS = Map.of(
            "", List.of(SslTransportServer.class),
            "transport.", List.of(SSLServerSocket.class, SslTransport.class, InactivityMonitor.class),
            "wireFormat.", List.of(OpenWireFormatFactory.class));

    private static final Set<String> OTHER_PREFIXES = Set.of("auto.", "http.", "jetty.", "jms.", "socket.");

    private ConnectorOptions() {}

    /** Logs each mistake, and returns a sentence for each. Never throws. */
    static List<String> mistakes(BrokerService broker) {
        List<String> mistakes = new ArrayList<>();
        try {
            for (TransportConnector connector : broker.getTransportConnectors()) {
                if (connector.getUri() == null || connector.getUri().getPort() < 0) {
                    continue;
                }
                String where = " of the transport connector on port "
                        + connector.getUri().getPort() + " ";
                for (Map.Entry<String, String> option :
                        new TreeMap<>(URISupport.parseParameters(connector.getUri())).entrySet()) {
                    mistake(option.getKey(), Objects.toString(option.getValue(), ""))
                            .ifPresent(fault -> mistakes.add("The option " + option.getKey() + where + fault));
                }
            }
        } catch (URISyntaxException | GeneralSecurityException | RuntimeException | LinkageError e) {
            LOG.debug("The options of the connectors could not be checked.", e);
        }
        mistakes.forEach(mistake -> LOG.warn("{}", escape(mistake)));
        return mistakes;
    }

    private static Optional<String> mistake(String option, String value) throws GeneralSecurityException {
        String prefix = option.substring(0, option.lastIndexOf('.') + 1);
        String name = option.substring(prefix.length());
        if (name.isEmpty() || OTHER_PREFIXES.contains(prefix) || prefix.indexOf('.') < prefix.length() - 1) {
            return Optional.empty();
        }
        if (option.equals("wireFormat")) {
            return ActiveMqInternals.hasWireFormat(value)
                    ? Optional.empty()
                    : Optional.of("names no wire format that is installed. Correct it.");
        }
        Optional<Method> setter = setter(prefix, name);
        if (setter.isPresent()) {
            return badValue(name, setter.get().getParameterTypes()[0], value);
        }
        return meant(prefix, name)
                .map(meant -> "is unknown, so ActiveMQ ignores it. Write " + meant + ", or remove it.");
    }

    private static Optional<String> meant(String prefix, String name) {
        Optional<String> inPlace = TARGETS.getOrDefault(prefix, List.of()).stream()
                .flatMap(target ->
                        Arrays.stream(PropertyMatches.forProperty(name, target).getPossibleMatches()))
                .findFirst();
        if (inPlace.isPresent()) {
            return Optional.of(prefix + inPlace.get());
        }
        // Of the options that merely lack their prefix, only those of TLS do harm.
        boolean ofTls = name.matches("enabled(CipherSuites|Protocols)|verifyHostName");
        return List.of("wireFormat.", "transport.").stream()
                .filter(other -> (ofTls || !TARGETS.containsKey(prefix))
                        && setter(other, name).isPresent())
                .map(other -> other + name)
                .findFirst();
    }

    private static Optional<Method> setter(String prefix, String name) {
        return TARGETS.getOrDefault(prefix, List.of()).stream()
                .flatMap(target -> Arrays.stream(target.getMethods()))
                .filter(method -> method.getName().equals("set" + StringUtils.capitalize(name))
                        && method.getParameterCount() == 1)
                .findFirst();
    }

    private static Optional<String> badValue(String name, Class<?> type, String value) throws GeneralSecurityException {
        if ((type == boolean.class || type == Boolean.class) && !value.matches("(?i)true|false")) {
            return Optional.of("is neither true nor false. Correct it.");
        }
        if ((type == int.class || type == long.class) && !value.matches("[-+]?\\d+")) {
            return Optional.of("is not a whole number. Correct it.");
        }
        if (!name.matches("enabled(CipherSuites|Protocols)")) {
            return Optional.empty();
        }
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(new KeyManager[0], new TrustManager[0], null);
        String[] names = value.split(",", 0);
        try {
            tls.createSSLEngine()
                    .setSSLParameters(
                            name.equals("enabledProtocols")
                                    ? new SSLParameters(null, names)
                                    : new SSLParameters(names));
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.of("has a name that the JVM does not know (" + e.getMessage() + "). Correct it.");
        }
    }
}
