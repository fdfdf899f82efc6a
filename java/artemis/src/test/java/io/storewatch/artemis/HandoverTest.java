package io.storewatch.artemis;

import static org.apache.activemq.artemis.api.core.RoutingType.ANYCAST;

import io.storewatch.fixtures.HandoverOnNetwork;
import io.storewatch.fixtures.Ports;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientProducer;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.client.ClientSessionFactory;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.junit.jupiter.api.Tag;

/**
 * A cluster of three processes, of which one uses OpenSSL. A node is dialled with the paths that it announces, so the
 * paths are relative, and each node finds its own stores there.
 */
@Tag("deployment")
class HandoverTest extends HandoverOnNetwork {
    private static final String CLUSTER = """
            <cluster-connection name="all">
              <connector-ref>node-%d</connector-ref>
              <retry-interval>100</retry-interval>
              <retry-interval-multiplier>1</retry-interval-multiplier>
              <static-connectors>
                <connector-ref>node-%d</connector-ref>
                <connector-ref>node-%d</connector-ref>
              </static-connectors>
            </cluster-connection>""";
    private static final String REDISTRIBUTION =
            "<address-setting match=\"#\"><redistribution-delay>0</redistribution-delay></address-setting>";

    private final List<Instance> instances = new ArrayList<>();
    private final List<ServerLocator> locators = new ArrayList<>();
    private final List<ClientSession> sessions = new ArrayList<>();
    private final List<ClientProducer> producers = new ArrayList<>();
    private final Set<String> received = ConcurrentHashMap.newKeySet();

    @Override
    protected void start() throws Exception {
        for (int node = 0; node < NODES; node++) {
            int plainPort = Ports.free();
            Instance instance = new Instance(folder(node), Release.NEWEST);
            instances.add(instance);
            instance.addJar(
                    "-Dsecurity.store.handover.ms=" + HANDOVER.toMillis(), "-Dsecurity.store.disconnect.enable=true");
            instance.openJmx();
            instance.writeXml(xml(node).plain("clients", plainPort).toString());
            instance.start();
            locators.add(ActiveMQClient.createServerLocator("tcp://127.0.0.1:" + plainPort));
        }
        for (int node = 0; node < NODES; node++) {
            instances.get(node).awaitLine(Site.BROKER_STARTED);
            connect(node);
        }
    }

    private void connect(int node) throws Exception {
        ClientSessionFactory factory = locators.get(node).createSessionFactory();
        sessions.add(factory.createSession());
        producers.add(sessions.get(node).createProducer("to-" + next(node)));
        ClientSession consuming = factory.createSession();
        consuming
                .createConsumer("to-" + node)
                .setMessageHandler(message -> received.add(message.getStringProperty("text")));
        consuming.start();
    }

    private BrokerXml xml(int node) {
        return new BrokerXml("broker", folder(node).resolve("data"))
                .section("plugin", BrokerXml.PLUGIN)
                .element("security-enabled", "false")
                .element("journal-datasync", "false")
                .element("address-settings", REDISTRIBUTION)
                .element("addresses", forEachNode(HandoverTest::address))
                .element("connectors", forEachNode(this::connector))
                .element("cluster-connections", CLUSTER.formatted(node, next(node), next(next(node))))
                .tls("tls", ports.get(node), "needClientAuth=true;" + stores(node));
    }

    private String connector(int node) {
        return "<connector name=\"node-%d\">tcp://127.0.0.1:%d?sslEnabled=true;%s</connector>"
                .formatted(node, relays.get(node).port(), stores(node));
    }

    private static String address(int node) {
        return "<address name=\"to-%d\"><anycast><queue name=\"to-%d\"/></anycast></address>".formatted(node, node);
    }

    private static String stores(int node) {
        return "keyStorePath=" + KEY_STORE + ";keyStoreType=PEM;trustStorePath=" + TRUST_STORE + ";trustStoreType=PEMCA"
                + (node == 2 ? ";sslProvider=OPENSSL" : "");
    }

    private static String forEachNode(IntFunction<String> element) {
        return IntStream.range(0, NODES).mapToObj(element).collect(Collectors.joining());
    }

    @Override
    protected void stop() {
        locators.forEach(ServerLocator::close);
        instances.forEach(Instance::close);
    }

    @Override
    protected void send(int node, String text) throws ActiveMQException {
        ClientMessage message = sessions.get(node).createMessage(true);
        producers.get(node).send(message.putStringProperty("text", text).setRoutingType(ANYCAST));
    }

    @Override
    protected Collection<String> received() {
        return received;
    }

    @Override
    protected Object bundle(int node, String attribute) throws Exception {
        return instances.get(node).attribute("type=Bundle,reloader=\"artemis\",name=\"acceptor:tls\"", attribute);
    }

    @Override
    protected Object broker(int node, String attribute) throws Exception {
        return instances.get(node).attribute("type=Broker,name=\"broker\"", attribute);
    }

    @Override
    protected String log() {
        return instances.stream().map(Instance::log).collect(Collectors.joining());
    }
}
