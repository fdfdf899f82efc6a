package io.storewatch.artemis;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.activemq.artemis.core.remoting.impl.netty.TransportConstants;
import org.apache.activemq.artemis.utils.ConfigurationHelper;

/**
 * An acceptor or a connector. An edit of any parameter makes it another one.
 *
 * @param server the broker whose configuration has it, or null; untyped because a client has no broker classes
 * @param name its name in that configuration, or null
 */
record Endpoint(Object server, boolean acceptor, String name, Map<String, Object> parameters) {
    /** Stands for every connector that no broker names, since a client may dial any number of addresses. */
    static final Endpoint CONNECTORS = new Endpoint(null, false, null, Map.of());

    Endpoint {
        parameters = new HashMap<>(parameters);
    }

    /** Such as {@code acceptor:amqps}. An acceptor whose name is unknown goes by its port. */
    Optional<String> label() {
        if (acceptor) {
            return Optional.of("acceptor:" + (name == null ? Integer.toString(port(parameters)) : name));
        }
        return Optional.ofNullable(name).map(known -> "connector:" + known);
    }

    /**
     * Whether this is what an edit made of the other. Artemis stops the old acceptor first, so an address that is still
     * taken is that of another acceptor.
     */
    boolean replaces(Endpoint other) {
        if (acceptor != other.acceptor || equals(other)) {
            return false;
        }
        if (name != null && name.equals(other.name) && server.equals(other.server)) {
            return true;
        }
        return acceptor && address(parameters).equals(address(other.parameters)) && isVacant();
    }

    static String address(Map<String, Object> parameters) {
        return host(parameters) + ":" + port(parameters);
    }

    /** Leaves out the parameters, among which are passwords. */
    @Override
    public String toString() {
        return label().orElse("a connector");
    }

    /** Whether it is certain that no acceptor listens here. The probe itself never listens. */
    private boolean isVacant() {
        try (Socket probe = new Socket()) {
            probe.setReuseAddress(true);
            probe.bind(new InetSocketAddress(host(parameters), port(parameters)));
            return port(parameters) != 0;
        } catch (IOException takenOrUnknown) {
            return false;
        }
    }

    private static String host(Map<String, Object> parameters) {
        return ConfigurationHelper.getStringProperty(
                TransportConstants.HOST_PROP_NAME, TransportConstants.DEFAULT_HOST, parameters);
    }

    private static int port(Map<String, Object> parameters) {
        return ConfigurationHelper.getIntProperty(
                TransportConstants.PORT_PROP_NAME, TransportConstants.DEFAULT_PORT, parameters);
    }
}
