package io.storewatch.activemq;

import static io.storewatch.activemq.Site.AUTHORITY;
import static io.storewatch.activemq.Site.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.OpenTypes;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import jakarta.jms.JMSException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.SSLContext;
import org.apache.activemq.command.ActiveMQQueue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a broker's status says of its peers, and which of them it cuts off, on each kind of connector. */
class PeersTest {
    private static final List<String> SCHEMES =
            List.of("nio+ssl", "auto+ssl", "auto+nio+ssl", "stomp+ssl", "stomp+nio+ssl");
    private static final Map<String, Integer> PORTS = new LinkedHashMap<>();

    @TempDir
    static Path root;

    private static Site site;

    @BeforeAll
    static void start() throws Exception {
        site = new Site(root, "peers");
        PORTS.putAll(site.addConnectors(SCHEMES));
        PORTS.put("ssl", site.port);
        site.setOnContext("crlPath", Stores.replace(site.conf.resolve("revoked.pem"), AUTHORITY.revoke()));
        site.setOnContext("disconnect", true);
        site.start();
    }

    @AfterAll
    static void stop() throws IOException {
        site.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ssl", "nio+ssl", "auto+ssl", "auto+nio+ssl"})
    void aRevokedClientIsCutOffAndItsNeighbourIsNot(String scheme) throws JMSException {
        Identity leaver = identity("leaver", scheme);
        Identity stayer = identity("stayer", scheme);
        List<String> toLeaver = new CopyOnWriteArrayList<>();
        List<String> toStayer = new CopyOnWriteArrayList<>();
        String url = "ssl://127.0.0.1:" + PORTS.get(scheme);
        String queue = scheme.replace('+', '-');
        try (Client leaving = new Client(url, Tls.context(leaver, AUTHORITY), "alice");
                Client staying = new Client(url, Tls.context(stayer, AUTHORITY), "alice")) {
            leaving.consume(queue, toLeaver);
            staying.send(queue, "before");
            soon().until(() -> toLeaver.contains("before") && open(leaver) == 1 && open(stayer) == 1);

            revoke(leaver);
            // It is idle, so only the broker's own close can end its subscription.
            soon().until(() -> site.broker
                    .getDestination(new ActiveMQQueue(queue))
                    .getConsumers()
                    .isEmpty());
            staying.send(queue, "after");
            staying.consume(queue, toStayer);
            soon().until(() -> toStayer.contains("after"));
            assertThat(toLeaver).containsExactly("before");
            assertThatThrownBy(() -> leaving.send(queue, "refused")).isInstanceOf(JMSException.class);
            assertThat(List.of(open(leaver), open(stayer))).containsExactly(0L, 1L);
        }
        soon().until(() -> open(stayer) == 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"stomp+ssl", "stomp+nio+ssl"})
    void soIsAClientOfAnotherProtocol(String scheme) throws IOException {
        Identity leaver = identity("leaver", scheme);
        Identity stayer = identity("stayer", scheme);
        try (Socket leaving = Stomp.open(Tls.context(leaver, AUTHORITY), PORTS.get(scheme), "alice");
                Socket staying = Stomp.open(Tls.context(stayer, AUTHORITY), PORTS.get(scheme), "alice")) {
            soon().until(() -> open(leaver) == 1 && open(stayer) == 1);

            revoke(leaver);
            assertThatThrownBy(() -> Stomp.send(leaving)).isInstanceOf(IOException.class);
            assertThat(Stomp.send(staying)).isTrue();
        }
        soon().until(() -> open(stayer) == 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ssl", "nio+ssl"})
    void aResumedSessionIsAPeerToo(String scheme) throws Exception {
        Identity returner = identity("returner", scheme);
        SSLContext tls = Tls.context(returner, AUTHORITY);
        Tls.connect(tls, PORTS.get(scheme));
        soon().until(() -> peers().containsKey(subject(returner)) && open(returner) == 0);

        try (Socket resumed =
                tls.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), PORTS.get(scheme))) {
            assertThat(resumed.getInputStream().read()).isNotNegative();
            soon().until(() -> open(returner) == 1);
        }
    }

    @Test
    void withoutCuttingOffAnExpiredPeerStaysConnectedButCannotResume() throws Exception {
        int nio = Ports.free();
        try (Site lenient = new Site(root, "lenient")) {
            lenient.edit(
                    "name=\"ssl\"",
                    "name=\"lenient\"",
                    "<!-- transportConnectors -->",
                    "<transportConnector uri=\"nio+ssl://127.0.0.1:" + nio + "?transport.needClientAuth=true\"/>");
            lenient.start();
            Instant expiry = Instant.now().plusSeconds(15);
            Identity brief =
                    AUTHORITY.leaf().valid(expiry.minusSeconds(60), expiry).issue();
            Map<Integer, SSLContext> clients =
                    Map.of(lenient.port, Tls.context(brief, AUTHORITY), nio, Tls.context(brief, AUTHORITY));
            for (Map.Entry<Integer, SSLContext> client : clients.entrySet()) {
                Tls.connect(client.getValue(), client.getKey());
                assertThat(Tls.connect(client.getValue(), client.getKey()).resumed())
                        .isTrue();
            }
            try (Client connected = new Client("ssl://127.0.0.1:" + nio, Tls.context(brief, AUTHORITY), "alice")) {
                soon().until(() -> Instant.now().isAfter(expiry.plusSeconds(1))
                        && MBeans.bundle("transport:lenient", "UnadmittedConnections")
                                .equals(1L));
                clients.forEach((port, tls) ->
                        assertThatThrownBy(() -> Tls.connect(tls, port)).isInstanceOf(IOException.class));
                connected.send("orders", "still here");
            }
        }
    }

    @Test
    void aConnectorWithoutANameGoesByItsPort() {
        assertThat(MBeans.bundle("transport:" + PORTS.get("nio+ssl"), "Listeners"))
                .asString()
                .contains("transport:ssl")
                .doesNotContain("127.0.0.1");
        assertThat(MBeans.bundle("transport:ssl", "PeersTracked")).isEqualTo(true);
    }

    @Test
    void aNetworkConnectorThatIsAddedLaterIsListedAndDropsARevokedBroker() throws Exception {
        Identity farKey = identity("far", "network");
        try (Site far = new Site(root, "far")) {
            far.edit("name=\"ssl\"", "name=\"far\"");
            far.install(farKey);
            far.start();
            String connector = "<networkConnector name=\"far\" userName=\"alice\" password=\"${user.password}\""
                    + " staticBridge=\"true\" uri=\"static:(ssl://127.0.0.1:" + far.port + ")\"/>";
            site.edit("<!-- networkConnectors -->", connector);
            soon().until(() -> far.broker.getBroker().getClients().length == 1 && open(farKey) == 1);
            soon().untilAsserted(() ->
                    assertThat(MBeans.bundle("network:far", "PeersTracked")).isEqualTo(true));

            revoke(farKey);
            soon().until(() -> far.broker.getBroker().getClients().length == 0);
            site.edit(connector, "");
            soon().until(() -> site.broker.getNetworkConnectors().isEmpty());
        }
    }

    @Test
    void aConnectorWithActiveMqsOwnContextIsNamedAsUntracked() throws Exception {
        try (Site mixed = new Site(root, "mixed")) {
            Path trust = Stores.replace(
                    mixed.conf.resolve("own.jks"), Stores.trustStore("JKS", "", Authority.create("partner")));
            mixed.edit(
                    "name=\"ssl\"", "name=\"mixed\"", "<!-- networkConnectors -->", """
                    <networkConnector name="partner" uri="static:(ssl://127.0.0.1:%d)">
                      <sslContext><sslContext trustStore="%s"/></sslContext>
                    </networkConnector>""".formatted(mixed.port, trust));
            mixed.start();
            assertThat(MBeans.bundle("transport:mixed", "PeersTracked")).isEqualTo(false);
            assertThat(MBeans.bundle("transport:mixed", "PeersNotTrackedReason"))
                    .asString()
                    .contains("network:partner");
        }
    }

    private static void revoke(Identity identity) {
        long before = (long) MBeans.bundle("transport:ssl", "DisconnectedCount");
        Stores.replace(site.conf.resolve("revoked.pem"), AUTHORITY.revoke(identity));
        soon().until(() -> MBeans.bundle("transport:ssl", "DisconnectedCount").equals(before + 1));
    }

    private static long open(Identity peer) {
        return peers().getOrDefault(subject(peer), 0L);
    }

    private static Map<String, Long> peers() {
        return OpenTypes.openConnections(MBeans.bundle("transport:ssl", "Peers"));
    }

    private static String subject(Identity identity) {
        return identity.certificate().getSubjectX500Principal().getName();
    }

    private static Identity identity(String name, String scheme) {
        return AUTHORITY
                .leaf()
                .subject("CN=" + name + "-" + scheme.replace('+', '-'))
                .issue();
    }
}
