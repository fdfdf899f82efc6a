package io.storewatch.activemq;

import io.storewatch.fixtures.HandoverOnNetwork;
import io.storewatch.fixtures.Logs;
import jakarta.jms.JMSException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Tag;

/** A ring of network connectors, whose links end at both kinds of TLS transport. */
@Tag("deployment")
class HandoverTest extends HandoverOnNetwork {
    private static final String NETWORK_CONNECTOR = """
            <networkConnector name="next" userName="alice" password="${user.password}" staticBridge="true"
                uri="static:(ssl://127.0.0.1:%d)?useExponentialBackOff=false&amp;initialReconnectDelay=50">
              <staticallyIncludedDestinations><queue physicalName="to-%d"/></staticallyIncludedDestinations>
            </networkConnector>""";

    private final List<Site> sites = new ArrayList<>();
    private final List<Client> clients = new ArrayList<>();
    private final Set<String> received = ConcurrentHashMap.newKeySet();
    private final Logs logs = Logs.capture("org.apache.activemq");

    @Override
    protected void start() throws Exception {
        for (int node = 0; node < NODES; node++) {
            Site site = new Site(folder(node).getParent(), name(node));
            sites.add(site);
            site.edit(
                    "broker.p12",
                    KEY_STORE,
                    "clients.pem",
                    TRUST_STORE,
                    "name=\"ssl\" uri=\"ssl://127.0.0.1:" + site.port + "?",
                    "name=\"%s\" uri=\"%s://127.0.0.1:%d?transport."
                            .formatted(name(node), node == 0 ? "ssl" : "nio+ssl", ports.get(node)),
                    "<!-- networkConnectors -->",
                    NETWORK_CONNECTOR.formatted(relays.get(next(node)).port(), next(node)));
            site.setOnContext("handoverMs", HANDOVER.toMillis());
            site.setOnContext("disconnect", true);
            site.start();
            clients.add(new Client("vm://" + name(node) + "?create=false", null, "alice"));
            clients.get(node).consume("to-" + node, received);
        }
    }

    @Override
    protected void stop() throws IOException {
        clients.forEach(Client::close);
        for (Site site : sites) {
            site.close();
        }
        logs.close();
    }

    @Override
    protected void send(int node, String text) throws JMSException {
        clients.get(node).send("to-" + next(node), text);
    }

    @Override
    protected Collection<String> received() {
        return received;
    }

    @Override
    protected Object bundle(int node, String attribute) {
        return MBeans.bundle("transport:" + name(node), attribute);
    }

    @Override
    protected Object broker(int node, String attribute) {
        return MBeans.broker(name(node), attribute);
    }

    @Override
    protected String log() {
        return String.join("\n", logs.all());
    }

    private String name(int node) {
        return folder(node).getFileName().toString();
    }
}
