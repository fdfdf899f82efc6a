package io.storewatch.kafka;

import java.util.Objects;

/** A broker or controller, as one of this node's outgoing channels has dialled it. */
final class Node {
    private final String host;
    private final int port;
    private final String endpointIdentification;

    Node(String host, int port, String endpointIdentification) {
        this.host = host;
        this.port = port;
        this.endpointIdentification = endpointIdentification;
    }

    String host() {
        return host;
    }

    int port() {
        return port;
    }

    String endpointIdentification() {
        return endpointIdentification;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Node && host.equals(((Node) other).host) && port == ((Node) other).port;
    }

    @Override
    public int hashCode() {
        return Objects.hash(host, port);
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
