package io.storewatch.artemis;

import static io.storewatch.artemis.Site.AUTHORITY;
import static io.storewatch.artemis.Site.PASSWORD;
import static io.storewatch.artemis.Site.ping;
import static io.storewatch.artemis.Site.served;
import static io.storewatch.artemis.Site.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.apache.activemq.artemis.api.core.ActiveMQNotConnectedException;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ClientSessionFactory;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextFactoryProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What contexts share, what OpenSSL's follow, and what their bundles are called, with nothing but the jar. */
class ContextTest {
    private static final Identity FIRST = AUTHORITY.issue();
    private static final Map<String, Integer> PORTS = new HashMap<>();
    private static final String OPENSSL = ";sslProvider=OPENSSL";

    @TempDir
    static Path root;

    private static Site site;
    private static EmbeddedActiveMQ broker;

    @BeforeAll
    static void start() throws Exception {
        site = new Site(root);
        BrokerXml xml = new BrokerXml("broker", root.resolve("data")).element("security-enabled", "false");
        String trust = ";needClientAuth=true;trustStorePath=" + site.write("clients.pem", Stores.pem(AUTHORITY));
        Map<String, String> acceptors = Map.of(
                "a", keys(new Site(root.resolve("a")), "broker.p12", "a.example"),
                "b", keys(new Site(root.resolve("b")), "broker.p12", "b.example"),
                "openssl", keys(site, "openssl.p12", "localhost") + OPENSSL,
                "twin", keys(site, "openssl.p12", "localhost"),
                "mutual",
                        keys(site, "mutual.p12", "localhost") + OPENSSL + trust + ";crlPath="
                                + site.write("revoked.pem", AUTHORITY.revoke()));
        acceptors.forEach((name, parameters) -> {
            PORTS.put(name, Ports.free());
            xml.tls(name, PORTS.get(name), parameters);
        });
        xml.element("connectors", "<connector name=\"peer\">" + url("twin", "peer.pem") + "</connector>");
        broker = Site.start(
                site.write("broker.xml", xml.toString().getBytes(UTF_8)).toUri().toString());
    }

    @AfterAll
    static void stop() throws Exception {
        broker.stop();
    }

    /** A client in a JVM that has none of the broker's classes. */
    static final class Client {
        private Client() {}

        public static void main(String[] urls) throws Exception {
            for (String url : urls) {
                connect(url);
            }
        }

        static void connect(String url) throws Exception {
            try (ServerLocator locator = ActiveMQClient.createServerLocator(url);
                    ClientSessionFactory sessions = locator.createSessionFactory()) {
                sessions.createSession().close();
            }
        }
    }

    @Test
    void eachConnectionSendsItsOwnServerName() throws Exception {
        try (SniRouter router = new SniRouter(Map.of("a.example", PORTS.get("a"), "b.example", PORTS.get("b")))) {
            String url = "tcp://127.0.0.1:" + router.port() + "?sslEnabled=true;trustStorePath="
                    + site.write("servers.jks", Stores.trustStore("JKS", PASSWORD, AUTHORITY)) + ";sniHost=";
            String classPath = Release.classPath().stream()
                    .map(Path::toString)
                    .filter(entry -> !entry.contains("artemis-server"))
                    .collect(Collectors.joining(File.pathSeparator));
            try (ChildJvm client = ChildJvm.of(
                            Client.class.getName(),
                            url + "a.example",
                            url + "b.example",
                            url + "a.example" + OPENSSL,
                            url + "b.example" + OPENSSL)
                    .classPath(classPath)
                    .start()) {
                assertThat(client.awaitExit()).as(client.output()).isZero();
                assertThat(router.routed).containsExactly("a.example", "b.example", "a.example", "b.example");
                assertThat(client.output()).contains("bundle \"servers.jks\"").doesNotContain("not followed");
            }
        }
    }

    @Test
    void aSessionOfOneAcceptorIsNotResumedAtAnotherWithTheSameStores() throws Exception {
        SSLContextConfig config = SSLContextConfig.builder()
                .keystorePath(site.write("same.p12", FIRST.pkcs12(PASSWORD)).toString())
                .keystorePassword(PASSWORD)
                .build();
        SSLContext one = SSLContextFactoryProvider.getSSLContextFactory().getSSLContext(config, Map.of());
        SSLContext other = SSLContextFactoryProvider.getSSLContextFactory().getSSLContext(config, Map.of());
        SSLContext client = Tls.context(null, AUTHORITY);

        assertThat(resumes(client, one)).isFalse();
        assertThat(resumes(client, one)).isTrue();
        assertThat(resumes(client, other)).isFalse();
    }

    @Test
    void openSslFollowsItsKeysAndRefusesOneThatItCannotServe() throws Exception {
        Identity rsa = AUTHORITY.leaf().keyAlgorithm("RSA").issue();
        site.write("openssl.p12", rsa.pkcs12(PASSWORD));
        soon().until(() -> served(PORTS.get("openssl")), rsa.serial()::equals);

        Identity edwards = AUTHORITY.leaf().keyAlgorithm("Ed25519").issue();
        site.write("openssl.p12", edwards.pkcs12(PASSWORD));
        soon().until(() -> MBeans.bundle("acceptor:openssl", "LastError") != null);
        assertThat(MBeans.bundle("acceptor:openssl", "LastError")).asString().contains("sslProvider=OPENSSL");
        assertThat(served(PORTS.get("openssl"))).isEqualTo(rsa.serial());
        soon().until(() -> served(PORTS.get("twin")), edwards.serial()::equals);
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void openSslTurnsAwayAListedClient(String protocol) throws IOException {
        int port = PORTS.get("mutual");
        Identity leaver = AUTHORITY.issue();
        SSLContext returning = Tls.context(leaver, AUTHORITY);
        ping(returning, port, protocol);

        Object generation = MBeans.bundle("acceptor:mutual", "Generation");
        site.write("revoked.pem", AUTHORITY.revoke(leaver));
        soon().until(() -> !MBeans.bundle("acceptor:mutual", "Generation").equals(generation));

        assertThatIOException().isThrownBy(() -> ping(returning, port, protocol));
        assertThatIOException().isThrownBy(() -> ping(Tls.context(null, AUTHORITY), port, protocol));
        ping(Tls.context(AUTHORITY.issue(), AUTHORITY), port, protocol);
    }

    @Test
    void anOpenSslConnectorFollowsItsStoresAndKeepsTheLastGoodOnes() throws Exception {
        // In TLS 1.3 a refused client would wait for its timeout.
        String url = url("mutual", "roots.pem") + OPENSSL + ";enabledProtocols=TLSv1.2;"
                + site.keyStore(
                        "client.p12", Authority.create("stranger").issue().pkcs12(PASSWORD));
        assertThatThrownBy(() -> Client.connect(url)).isInstanceOf(ActiveMQNotConnectedException.class);

        site.write("client.p12", AUTHORITY.issue().pkcs12(PASSWORD));
        soon().until(() -> MBeans.bundle("client.p12-openssl", "Generation").equals(2L));
        Client.connect(url);

        site.write("client.p12", new byte[0]);
        soon().until(() -> MBeans.bundle("client.p12-openssl", "FailureCount").equals(1L));
        Client.connect(url);
    }

    @Test
    void aBundleGoesByTheNameOfItsAcceptorOrConnectorAndByItsFile() throws Exception {
        assertThat(MBeans.bundle("acceptor:a", "Subject")).isEqualTo("CN=a.example");
        assertThat(MBeans.bundle("acceptor:b", "Subject")).isEqualTo("CN=b.example");
        assertThat(MBeans.bundleNames()).contains("broker.p12", "broker.p12-2");
        assertThat(MBeans.bundle("openssl.p12", "Listeners")).isEqualTo("acceptor:twin");
        assertThat(MBeans.invoke("acceptor:a", "reload")).hasSize(1);

        try (ServerLocator locator = ActiveMQClient.createServerLocatorWithoutHA(
                broker.getConfiguration().getConnectorConfigurations().get("peer"))) {
            locator.createSessionFactory().close();
        }
        assertThat(MBeans.bundleNames()).contains("connector:peer", "peer.pem");
    }

    @Test
    void aPasswordThatOpenedNothingIsNotKept() {
        WeakReference<String> password = tryAWrongPassword();
        soon().until(() -> {
            System.gc();
            return password.get() == null;
        });
    }

    private static WeakReference<String> tryAWrongPassword() {
        String password = UUID.randomUUID().toString();
        SSLContextConfig config = SSLContextConfig.builder()
                .keystorePath(root.resolve("mutual.p12").toString())
                .keystorePassword(password)
                .build();
        assertThatThrownBy(
                        () -> SSLContextFactoryProvider.getSSLContextFactory().getSSLContext(config, Map.of()))
                .hasMessageContaining("password");
        return new WeakReference<>(password);
    }

    private static String keys(Site where, String file, String name) {
        Identity identity =
                AUTHORITY.leaf().subject("CN=" + name).names(name, "127.0.0.1").issue();
        return where.keyStore(file, identity.pkcs12(PASSWORD));
    }

    private static String url(String acceptor, String trustFile) {
        return "tcp://127.0.0.1:" + PORTS.get(acceptor) + "?sslEnabled=true;trustStorePath="
                + site.write(trustFile, Stores.pem(AUTHORITY));
    }

    private static boolean resumes(SSLContext client, SSLContext server) throws IOException {
        SSLEngine dialling = client.createSSLEngine("localhost", 1);
        dialling.setUseClientMode(true);
        SSLEngine accepting = server.createSSLEngine();
        accepting.setUseClientMode(false);
        return Tls.handshake(dialling, accepting).resumed();
    }
}
