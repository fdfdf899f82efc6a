package io.storewatch.activemq;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.storewatch.internal.HostConnection;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.TransportConnection;

/** Finds the connections of the NIO transports by their peers' addresses. ActiveMQ never closes their engines. */
final class NioConnections implements Function<SSLEngine, HostConnection> {
    /** A connector lists a connection only once it knows its protocol, for which it waits 30 s. */
    private static final long LONGEST_START_NANOS = TimeUnit.SECONDS.toNanos(35);
    /** Every connection asks in turn, and one look serves them all. */
    private static final long LOOK_LASTS_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Collection<BrokerService> brokers;
    private Map<String, List<WeakReference<TransportConnection>>> listed = Map.of();
    private long lookedAt = System.nanoTime() - LOOK_LASTS_NANOS;

    NioConnections(Collection<BrokerService> brokers) {
        this.brokers = brokers;
    }

    @Override
    public HostConnection apply(SSLEngine engine) {
        return brokers.isEmpty() || engine.getPeerHost() == null || !ActiveMqInternals.isCalledByNioTransport()
                ? HostConnection.UNKNOWN
                : new Connection(engine);
    }

    /** A peer's address may be that of several connections, to different ports. */
    private synchronized List<TransportConnection> find(String address) {
        if (System.nanoTime() - lookedAt >= LOOK_LASTS_NANOS) {
            listed = brokers.stream()
                    .flatMap(broker -> broker.getTransportConnectors().stream())
                    .flatMap(connector -> connector.getConnections().stream())
                    .collect(groupingBy(
                            each -> String.valueOf(each.getRemoteAddress()), mapping(WeakReference::new, toList())));
            lookedAt = System.nanoTime();
        }
        return listed.getOrDefault(address, List.of()).stream()
                .map(WeakReference::get)
                .filter(Objects::nonNull)
                .collect(toList());
    }

    private final class Connection implements HostConnection {
        private final SSLEngine engine;
        private final long since = System.nanoTime();
        private volatile boolean wasListed;

        Connection(SSLEngine engine) {
            this.engine = engine;
        }

        @Override
        public boolean isClosed() {
            if (!find(ActiveMqInternals.remoteAddressOf(engine)).isEmpty()) {
                wasListed = true;
                return false;
            }
            return wasListed || System.nanoTime() - since > LONGEST_START_NANOS;
        }

        @Override
        public void close() {
            for (TransportConnection connection : find(ActiveMqInternals.remoteAddressOf(engine))) {
                if (hasThisPeer(connection)) {
                    connection.stopAsync();
                }
            }
        }

        private boolean hasThisPeer(TransportConnection connection) {
            try {
                return Arrays.equals(
                        connection.getTransport().getPeerCertificates(),
                        engine.getSession().getPeerCertificates());
            } catch (SSLPeerUnverifiedException e) {
                return false;
            }
        }
    }
}
