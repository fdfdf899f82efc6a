package io.storewatch.artemis;

import static io.storewatch.artemis.Site.AUTHORITY;
import static io.storewatch.artemis.Site.PASSWORD;
import static io.storewatch.artemis.Site.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.OpenSslEngine;
import io.netty.handler.ssl.SslHandler;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.OpenTypes;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.client.ClientSessionFactory;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.apache.activemq.artemis.core.client.impl.ClientSessionFactoryInternal;
import org.apache.activemq.artemis.core.remoting.impl.netty.NettyAcceptor;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a broker's status says of its peers, and which of them it cuts off, with each TLS provider. */
class PeersTest {
    private static final Identity SERVER = identity("server");
    private static final Map<String, Integer> PORTS = new HashMap<>();

    @TempDir
    static Path root;

    private static Site site;
    private static EmbeddedActiveMQ broker;
    /** It cuts nobody off. */
    private static EmbeddedActiveMQ lenient;

    @BeforeAll
    static void start() throws Exception {
        site = new Site(root);
        startLenientBroker();
        System.setProperty("security.store.disconnect.enable", "true");
        BrokerXml xml = new BrokerXml("broker", root.resolve("data"))
                .element("security-enabled", "false")
                .section("plugin", BrokerXml.PLUGIN);
        String keys = site.keyStore("broker.p12", SERVER.pkcs12(PASSWORD));
        StringBuilder connectors = new StringBuilder();
        for (String provider : List.of("JDK", "OPENSSL")) {
            PORTS.put(provider, Ports.free());
            xml.tls(provider, PORTS.get(provider), keys + ";needClientAuth=true;" + trust("acceptor", provider));
            connectors.append(connector(provider, provider, keys + ";" + trust("connector", provider)));
        }
        PORTS.put("plain", Ports.free());
        xml.plain("plain", PORTS.get("plain"));
        PORTS.put("own", Ports.free());
        xml.tls("own", PORTS.get("own"), keys + ";crlPath=" + root.resolve("acceptor-JDK.crl"));
        xml.element("connectors", connectors + connector("trusting", "own", "trustAll=true"));
        broker = Site.start(
                site.write("broker.xml", xml.toString().getBytes(UTF_8)).toUri().toString());
    }

    private static void startLenientBroker() throws Exception {
        BrokerXml xml = new BrokerXml("lenient", root.resolve("lenient"))
                .element("security-enabled", "false")
                .section("plugin", BrokerXml.PLUGIN);
        String keys = site.keyStore("lenient.p12", SERVER.pkcs12(PASSWORD));
        for (String provider : List.of("JDK", "OPENSSL")) {
            String name = "lenient-" + provider;
            PORTS.put(name, Ports.free());
            xml.tls(name, PORTS.get(name), keys + ";needClientAuth=true;" + trust("lenient", provider));
        }
        lenient = Site.start(site.write("lenient.xml", xml.toString().getBytes(UTF_8))
                .toUri()
                .toString());
    }

    @AfterAll
    static void stop() throws Exception {
        broker.stop();
        lenient.stop();
    }

    @ParameterizedTest
    @CsvSource({"JDK, TLSv1.2", "JDK, TLSv1.3", "OPENSSL, TLSv1.2", "OPENSSL, TLSv1.3"})
    void aRevokedClientIsCutOffAndItsNeighbourIsNot(String provider, String protocol) throws IOException {
        String bundle = "acceptor:" + provider;
        Identity leaver = identity("leaver-" + protocol);
        Identity stayer = identity("stayer-" + protocol);
        try (Pinger leaving = new Pinger(Tls.context(leaver, AUTHORITY), PORTS.get(provider), protocol);
                Pinger staying = new Pinger(Tls.context(stayer, AUTHORITY), PORTS.get(provider), protocol)) {
            soon().until(() -> open(bundle, leaver) == 1 && open(bundle, stayer) == 1);

            revoke(bundle, leaver);
            assertThatIOException().isThrownBy(leaving::ping).isNotInstanceOf(SocketTimeoutException.class);
            staying.ping();
            soon().until(() -> open(bundle, leaver) == 0);
            assertThat(open(bundle, stayer)).isOne();
        }
        soon().until(() -> open(bundle, stayer) == 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"JDK", "OPENSSL"})
    void aConnectorDropsARevokedServer(String provider) throws Exception {
        String bundle = "connector:" + provider;
        try (ServerLocator locator = locator(provider);
                ClientSessionFactory connection = locator.createSessionFactory()) {
            soon().until(() -> open(bundle, SERVER) == 1);

            revoke(bundle, SERVER);
            soon().until(() -> ((ClientSessionFactoryInternal) connection).numConnections() == 0);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"JDK", "OPENSSL"})
    void theMessagesOfARevokedConsumerGoToTheNext(String provider) throws Exception {
        Identity leaver = identity("consumer");
        String dialling =
                "tcp://127.0.0.1:%d?sslEnabled=true;clientFailureCheckPeriod=-1;connectionTTL=-1;%s;trustStorePath=%s"
                        .formatted(
                                PORTS.get(provider),
                                site.keyStore(provider + ".p12", leaver.pkcs12(PASSWORD)),
                                root.resolve("ca.pem"));
        try (ServerLocator remote = ActiveMQClient.createServerLocator(dialling);
                ServerLocator local = ActiveMQClient.createServerLocator("tcp://127.0.0.1:" + PORTS.get("plain"))) {
            ClientSession staying = local.createSessionFactory().createSession();
            staying.createQueue(QueueConfiguration.of(provider));
            ClientSession leaving = remote.createSessionFactory().createSession();
            List<ClientMessage> toLeaver = new CopyOnWriteArrayList<>();
            leaving.createConsumer(provider).setMessageHandler(toLeaver::add);
            leaving.start();

            revoke("acceptor:" + provider, leaver);
            staying.createProducer(provider).send(staying.createMessage(true));
            staying.start();
            assertThat(staying.createConsumer(provider).receive(60_000)).isNotNull();
            assertThat(toLeaver).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void withoutCuttingOffAnExpiredPeerStaysConnectedButCannotResume(String protocol) throws IOException {
        Instant expiry = Instant.now().plusSeconds(12);
        Identity brief = AUTHORITY
                .leaf()
                .subject("CN=brief-" + protocol)
                .valid(expiry.minusSeconds(60), expiry)
                .issue();
        Map<String, SSLContext> clients =
                Map.of("lenient-JDK", Tls.context(brief, AUTHORITY), "lenient-OPENSSL", Tls.context(brief, AUTHORITY));
        for (String acceptor : clients.keySet()) {
            Site.ping(clients.get(acceptor), PORTS.get(acceptor), protocol);
            assertThat(Site.ping(clients.get(acceptor), PORTS.get(acceptor), protocol)
                            .resumed())
                    .as(acceptor)
                    .isTrue();
        }
        try (Pinger jdk = new Pinger(clients.get("lenient-JDK"), PORTS.get("lenient-JDK"), protocol);
                Pinger openSsl = new Pinger(clients.get("lenient-OPENSSL"), PORTS.get("lenient-OPENSSL"), protocol)) {
            soon().until(() -> Instant.now().isAfter(expiry.plusSeconds(1)));
            clients.forEach((acceptor, tls) -> {
                soon().until(() -> open("acceptor:" + acceptor, brief) == 1
                        && MBeans.bundle("acceptor:" + acceptor, "UnadmittedConnections")
                                .equals(1L));
                assertThatIOException().as(acceptor).isThrownBy(() -> Site.ping(tls, PORTS.get(acceptor), protocol));
            });
            jdk.ping();
            openSsl.ping();
        }
    }

    @Test
    void whatIsLeftToArtemisSaysThatItsPeersAreNotSeen() throws Exception {
        try (ServerLocator locator = locator("trusting")) {
            locator.createSessionFactory().close();
        }
        assertThat(MBeans.bundle("acceptor:OPENSSL", "PeersTracked")).isEqualTo(true);
        assertThat(MBeans.bundle("acceptor:own", "PeersTracked")).isEqualTo(false);
        assertThat(MBeans.bundle("connector:trusting", "PeersNotTrackedReason"))
                .asString()
                .contains("trustAll");
        assertThat(MBeans.bundle("connector:trusting", "Followed")).isEqualTo(true);
    }

    @Test
    void anOpenSslEngineIsWrappedOnlyWhereItsChannelCannotBeFound() throws Exception {
        NettyAcceptor acceptor =
                (NettyAcceptor) broker.getActiveMQServer().getRemotingService().getAcceptor("OPENSSL");
        try (Pinger client = new Pinger(Tls.context(identity("direct"), AUTHORITY), PORTS.get("OPENSSL"))) {
            client.ping();
            assertThat(acceptor.getConnections().values())
                    .extracting(each ->
                            each.getChannel().pipeline().get(SslHandler.class).engine())
                    .hasOnlyElementsOfType(OpenSslEngine.class)
                    .isNotEmpty();
        }

        Identity elsewhere = identity("elsewhere");
        SSLEngine dialling = Tls.context(elsewhere, AUTHORITY).createSSLEngine();
        dialling.setUseClientMode(true);
        SSLEngine accepting =
                acceptor.getSslHandler(ByteBufAllocator.DEFAULT, null, 0).engine();
        Tls.handshake(dialling, accepting);
        soon().until(() -> open("acceptor:OPENSSL", elsewhere) == 1);
        accepting.closeOutbound();
    }

    private static void revoke(String bundle, Identity peer) {
        long before = (long) MBeans.bundle(bundle, "DisconnectedCount");
        site.write(bundle.replace(':', '-') + ".crl", AUTHORITY.revoke(peer));
        soon().until(() -> MBeans.bundle(bundle, "DisconnectedCount").equals(before + 1));
    }

    private static long open(String bundle, Identity peer) {
        return OpenTypes.openConnections(MBeans.bundle(bundle, "Peers"))
                .getOrDefault(peer.certificate().getSubjectX500Principal().getName(), 0L);
    }

    private static ServerLocator locator(String connector) {
        return ActiveMQClient.createServerLocatorWithoutHA(
                        broker.getConfiguration().getConnectorConfigurations().get(connector))
                .setClientFailureCheckPeriod(500);
    }

    private static String connector(String name, String acceptor, String parameters) {
        return "<connector name=\"%s\">tcp://127.0.0.1:%d?sslEnabled=true;%s</connector>"
                .formatted(name, PORTS.get(acceptor), parameters);
    }

    private static String trust(String kind, String provider) {
        return "sslProvider=" + provider + ";trustStorePath=" + site.write("ca.pem", Stores.pem(AUTHORITY))
                + ";crlPath=" + site.write(kind + "-" + provider + ".crl", AUTHORITY.revoke());
    }

    private static Identity identity(String name) {
        return AUTHORITY.leaf().subject("CN=" + name).issue();
    }
}
