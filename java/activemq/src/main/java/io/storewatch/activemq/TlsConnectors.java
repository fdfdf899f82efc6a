package io.storewatch.activemq;

import static io.storewatch.activemq.ActiveMqInternals.usesTls;

import io.storewatch.Bundle;
import io.storewatch.Usage;
import io.storewatch.internal.Tracker;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.SslContext;
import org.apache.activemq.broker.TransportConnector;
import org.apache.activemq.network.DiscoveryNetworkConnector;
import org.apache.activemq.network.NetworkConnector;

/** The transport connectors and network connectors that use TLS with certain contexts. */
final class TlsConnectors {
    private final List<String> transports = new ArrayList<>();
    private final List<String> networks = new ArrayList<>();

    /** The test is given null for a connector that has no {@code sslContext}, and so uses the JVM's default. */
    private TlsConnectors(Collection<BrokerService> brokers, Predicate<SslContext> context) {
        for (BrokerService broker : brokers) {
            broker.getTransportConnectors().stream()
                    .filter(connector -> usesTls(connector.getUri()) && context.test(broker.getSslContext()))
                    .forEach(connector -> transports.add("transport:" + nameOf(connector)));
            broker.getNetworkConnectors().stream()
                    .filter(connector -> connector instanceof DiscoveryNetworkConnector
                            && usesTls(((DiscoveryNetworkConnector) connector).getUri())
                            && context.test(contextOf(connector, broker)))
                    .forEach(connector -> networks.add("network:" + connector.getName()));
        }
    }

    /**
     * Tells a context's bundle of the connectors that use it, and of those whose peers nobody sees. A context that no
     * connector uses, such as the console's, goes by the name of its bean.
     */
    static void report(
            Bundle bundle,
            Collection<BrokerService> brokers,
            Predicate<SslContext> isOwn,
            Predicate<SslContext> isTracked,
            String beanName) {
        TlsConnectors own = new TlsConnectors(brokers, isOwn);
        own.roles().forEach(bundle::plays);
        bundle.notes().setListeners(own.names().isEmpty() && beanName != null ? List.of(beanName) : own.names());
        List<String> others = new TlsConnectors(brokers, isTracked.negate()).names();
        bundle.notes()
                .setPeersNotTracked(
                        others.isEmpty()
                                ? null
                                : "storewatch does not follow the sslContext of " + String.join(" or ", others)
                                        + ". Give every TLS connector a ReloadingSslContext.");
        Tracker.of(bundle.current()).findConnectionsWith(new NioConnections(brokers));
    }

    /** Such as {@code transport:openwire} and {@code network:west}. */
    private List<String> names() {
        return Stream.concat(transports.stream(), networks.stream()).collect(Collectors.toList());
    }

    private Set<Usage> roles() {
        Set<Usage> roles = EnumSet.noneOf(Usage.class);
        if (!transports.isEmpty()) {
            roles.add(Usage.SERVER);
        }
        if (!networks.isEmpty()) {
            roles.add(Usage.CLIENT);
        }
        return roles;
    }

    private static SslContext contextOf(NetworkConnector connector, BrokerService broker) {
        return connector.getSslContext() == null ? broker.getSslContext() : connector.getSslContext();
    }

    /** ActiveMQ calls a connector without a name by its URI, which is long and differs from host to host. */
    private static String nameOf(TransportConnector connector) {
        URI uri = connector.getUri();
        return connector.getName().equals(uri.toString()) ? Integer.toString(uri.getPort()) : connector.getName();
    }
}
