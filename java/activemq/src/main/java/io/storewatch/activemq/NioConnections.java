package io.storewatch.activemq;

import io.storewatch.internal.HostConnection;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import javax.net.ssl.SSLEngine;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.TransportConnection;
import org.apache.activemq.broker.TransportConnector;

/** Finds the connections of the NIO transports by their peers' addresses. ActiveMQ never closes their engines. */
final class NioConnections implements Function<SSLEngine, HostConnection> {
    /** A connector lists a connection only once it knows its protocol, for which it waits 30 s. */
    private static final long LONGEST_START_NANOS = TimeUnit.SECONDS.toNanos(35);
    /** Every connection asks in turn, and one look serves them all. */
    private static final long LOOK_LASTS_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Collection<BrokerService> brokers;
    private Map<String, TransportConnection> listed = Map.of();
    private long lookedAt = System.nanoTime() - LOOK_LASTS_NANOS;

    NioConnections(Collection<BrokerService> brokers) {
        this.brokers = brokers;
    }

    @Override
    public HostConnection apply(SSLEngine engine) {
        return brokers.isEmpty() || engine.getPeerHost() == null || !ActiveMqInternals.isCalledByNioTransport()
                ? HostConnection.UNKNOWN
                : new Connection(ActiveMqInternals.remoteAddressOf(engine));
    }

    private synchronized TransportConnection find(String address) {
        if (System.nanoTime() - lookedAt >= LOOK_LASTS_NANOS) {
            listed = new HashMap<>();
            for (BrokerService broker : brokers) {
                for (TransportConnector connector : broker.getTransportConnectors()) {
                    connector.getConnections().forEach(each -> listed.put(each.getRemoteAddress(), each));
                }
            }
            lookedAt = System.nanoTime();
        }
        return listed.get(address);
    }

    private final class Connection implements HostConnection {
        private final String address;
        private final long since = System.nanoTime();
        private volatile boolean wasListed;

        Connection(String address) {
            this.address = address;
        }

        @Override
        public boolean isClosed() {
            boolean isListed = find(address) != null;
            if (isListed) {
                wasListed = true;
            }
            return !isListed && (wasListed || System.nanoTime() - since > LONGEST_START_NANOS);
        }

        @Override
        public void close() {
            TransportConnection connection = find(address);
            if (connection != null) {
                connection.stopAsync();
            }
        }
    }
}
