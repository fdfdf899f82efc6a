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
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Meters;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.net.ssl.SSLContext;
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

/** One broker with an acceptor for each test, and nothing of storewatch but the jar. */
class BrokerTest {
    private static final Identity FIRST = AUTHORITY.issue();
    private static final Map<String, Integer> PORTS = new HashMap<>();

    @TempDir
    static Path root;

    private static Logs logs;
    private static Site site;
    private static EmbeddedActiveMQ broker;

    @BeforeAll
    static void start() throws Exception {
        logs = Logs.capture();
        site = new Site(root.resolve("broker"));
        String trust = ";needClientAuth=true;trustStorePath="
                + site.write("clients.jks", Stores.trustStore("JKS", PASSWORD, AUTHORITY));
        String fixed = site.keyStore("fixed.p12", FIRST.pkcs12(PASSWORD));
        String sources = "source.key=" + site.write("tls.key", FIRST.keyPem()) + "\nsource.cert=file://"
                + site.write("tls.crt", FIRST.chainPem());

        acceptor("plain", site.keyStore("plain.p12", FIRST.pkcs12(PASSWORD)));
        acceptor("twin", site.keyStore("plain.p12", FIRST.pkcs12(PASSWORD)));
        acceptor("auto", site.keyStore("auto.p12", FIRST.pkcs12(PASSWORD)) + ";sslAutoReload=true");
        acceptor("alias", site.keyStore("many.jks", several(FIRST)) + ";keyStoreAlias=m;keyPassword=key-secret");
        acceptor("jceks", site.keyStore("old.jceks", jceks(FIRST)) + ";keyStoreType=JCEKS");
        acceptor("pem", "keyStoreType=PEM;keyStoreAlias=pem;keyStorePath=file:" + site.write("both.pem", FIRST.pem()));
        acceptor("pemcfg", "keyStoreType=PEMCFG;keyStorePath=" + site.write("tls.pemcfg", sources.getBytes(UTF_8)));
        acceptor("crl", fixed + trust + ";crlPath=" + site.write("revoked.pem", AUTHORITY.revoke()));
        acceptor("mutual", fixed + trust);
        acceptor("crcOptions", fixed + trust + ";crcOptions=NO_FALLBACK");
        acceptor("crlPath", fixed + ";crlPath=" + root.resolve("broker/revoked.pem"));
        broker = Site.start(site.xml(root.resolve("data"), ""));
    }

    @AfterAll
    static void stop() throws Exception {
        broker.stop();
        logs.close();
        assertThat(logs.all()).isNotEmpty().noneMatch(line -> line.contains("secret"));
    }

    @Test
    void acceptorsOnOneFileRotateTogetherEvenAfterAnotherServerStops() throws Exception {
        Site other = new Site(root.resolve("other"));
        other.acceptor(other.keyStore("other.p12", FIRST.pkcs12(PASSWORD)));
        Site.start(other.xml(root.resolve("other-data"), "")).stop();

        long successes = Meters.local().successes("key_store");
        Identity rotated = rotate("plain", "plain.p12", identity -> identity.pkcs12(PASSWORD));
        assertThat(served(PORTS.get("twin"))).isEqualTo(rotated.serial());
        soon().until(() -> Meters.local().successes("key_store") == successes + 1);
    }

    @Test
    void aBadStoreNeverClosesThePort() throws IOException {
        int port = PORTS.get("auto");
        long failures = Meters.local().failures("key_store");
        site.write("auto.p12", "not a store".getBytes(UTF_8));
        soon().until(() -> Meters.local().failures("key_store") == failures + 1);

        // What sslAutoReload and the acceptor's reload operation call.
        broker.getActiveMQServer()
                .getRemotingService()
                .getAcceptor(Integer.toString(port))
                .reload();
        soon().ignoreExceptionsInstanceOf(IOException.class).until(() -> served(port), FIRST.serial()::equals);
        assertThat(logs.warnings()).anyMatch(line -> line.contains("sslAutoReload closes 127.0.0.1:" + port));
    }

    @Test
    void anEditedAcceptorLetsGoOfItsOldStoresAndOfNoOthers() throws Exception {
        Site edited = new Site(root.resolve("edited"));
        int port = edited.acceptor(edited.keyStore("before.p12", FIRST.pkcs12(PASSWORD)));
        String shared = edited.keyStore("shared.p12", FIRST.pkcs12(PASSWORD));
        edited.acceptor(shared);
        int sibling = edited.acceptor(shared);
        edited.write("after.p12", FIRST.pkcs12(PASSWORD));
        EmbeddedActiveMQ server = Site.start(edited.xml(
                root.resolve("edited-data"),
                "<configuration-file-refresh-period>3600000</configuration-file-refresh-period>"));
        try {
            Path xml = root.resolve("edited/broker.xml");
            Files.writeString(
                    xml,
                    Files.readString(xml).replace("before.p12", "after.p12").replaceFirst("shared.p12", "after.p12"));
            server.getActiveMQServer().reloadConfigurationFile();
            assertThat(bundles()).contains("after.p12", "shared.p12").doesNotContain("before.p12");

            String mistake = "<acceptor name=\"mistake\">tcp://127.0.0.1:" + sibling + "?sslEnabled=true;"
                    + edited.keyStore("mistake.p12", FIRST.pkcs12(PASSWORD)) + "</acceptor>";
            Files.writeString(xml, Files.readString(xml).replace("</acceptors>", mistake + "</acceptors>"));
            assertThatThrownBy(server.getActiveMQServer()::reloadConfigurationFile)
                    .hasStackTraceContaining("bind");

            Identity rotated = AUTHORITY.issue();
            long successes = Meters.local().successes("key_store");
            edited.write("after.p12", rotated.pkcs12(PASSWORD));
            edited.write("shared.p12", rotated.pkcs12(PASSWORD));
            soon().until(() -> Meters.local().successes("key_store") >= successes + 2);
            soon().until(() ->
                    served(port).equals(rotated.serial()) && served(sibling).equals(rotated.serial()));
        } finally {
            server.stop();
        }
    }

    @Test
    void servesTheChosenAlias() throws IOException {
        assertThat(served(PORTS.get("alias"))).isEqualTo(FIRST.serial());
        rotate("alias", "many.jks", BrokerTest::several);
    }

    @Test
    void followsTheOtherTypesOfStore() {
        rotate("jceks", "old.jceks", BrokerTest::jceks);
        rotate("pem", "both.pem", Identity::pem);
        rotate("pemcfg", "tls.crt", identity -> {
            site.write("tls.key", identity.keyPem());
            return identity.chainPem();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void aListedClientCanNeitherConnectNorResume(String protocol) throws IOException {
        int port = PORTS.get("crl");
        Identity leaver = AUTHORITY.issue();
        SSLContext returning = Tls.context(leaver, AUTHORITY);
        ping(returning, port, protocol);
        assertThat(ping(returning, port, protocol).resumed()).isTrue();

        long successes = Meters.local().successes("trust_store");
        site.write("revoked.pem", AUTHORITY.revoke(leaver));
        soon().until(() -> Meters.local().successes("trust_store") == successes + 1);

        assertThatIOException().isThrownBy(() -> ping(returning, port, protocol));
        assertThatIOException().isThrownBy(() -> ping(Tls.context(leaver, AUTHORITY), port, protocol));
        assertThat(ping(Tls.context(AUTHORITY.issue(), AUTHORITY), port, protocol)
                        .serial())
                .isEqualTo(FIRST.serial());
    }

    @Test
    void aConnectorFollowsItsStoresAndKeepsTheLastGoodOnes() throws Exception {
        Authority stranger = Authority.create("stranger");
        String url = "tcp://127.0.0.1:" + PORTS.get("mutual") + "?sslEnabled=true;"
                + site.keyStore("connector.p12", stranger.issue().pkcs12(PASSWORD))
                + ";trustStorePath=" + site.write("servers.pem", Stores.pem(stranger));
        assertThatThrownBy(() -> connect(url)).isInstanceOf(ActiveMQNotConnectedException.class);

        long successes = Meters.local().successes("key_store") + Meters.local().successes("trust_store");
        site.write("connector.p12", AUTHORITY.issue().pkcs12(PASSWORD));
        site.write("servers.pem", Stores.pem(AUTHORITY));
        soon().until(() ->
                Meters.local().successes("key_store") + Meters.local().successes("trust_store") == successes + 2);
        assertThat(connect(url)).isTrue();

        long failures = Meters.local().failures("key_store");
        site.write("connector.p12", new byte[0]);
        soon().until(() -> Meters.local().failures("key_store") == failures + 1);
        assertThat(connect(url)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"crlPath"})
    void aSettingThatCannotBeHonouredGoesToArtemisWithAWarning(String setting) throws IOException {
        assertThat(served(PORTS.get(setting))).isEqualTo(FIRST.serial());
        assertWarnedOnce(PORTS.get(setting), setting);
    }

    @Test
    void artemisStillEnforcesItsRevocationOptions() {
        // The client names no responder, so its status cannot be determined.
        SSLContext client = Tls.context(AUTHORITY.issue(), AUTHORITY);
        assertThatIOException().isThrownBy(() -> ping(client, PORTS.get("crcOptions")));
        assertWarnedOnce(PORTS.get("crcOptions"), "crcOptions");
        assertThat(MBeans.bundle("acceptor:" + PORTS.get("crcOptions"), "NotFollowedReason"))
                .asString()
                .contains("crcOptions");
    }

    @Test
    void aConnectorIsWarnedOfOnce() throws Exception {
        String url = "tcp://127.0.0.1:" + PORTS.get("twin") + "?sslEnabled=true;trustAll=true";
        assertThat(connect(url)).isTrue();
        assertThat(connect(url)).isTrue();
        assertWarnedOnce(PORTS.get("twin"), "trustAll");
    }

    @Test
    void theJvmsDefaultContextIsStillHandedOut() throws Exception {
        SSLContext context = SSLContextFactoryProvider.getSSLContextFactory()
                .getSSLContext(SSLContextConfig.builder().build(), Map.of("useDefaultSslContext", "true"));
        assertThat(context).isSameAs(SSLContext.getDefault());
    }

    @Test
    void aBrokerStillStartsWhenTheNativeLibraryCannotLoad() throws IOException {
        Site bare = new Site(root.resolve("bare"));
        int port = bare.acceptor(bare.keyStore("bare.p12", FIRST.pkcs12(PASSWORD)));
        Path notAFolder = bare.write("file", new byte[0]);
        try (ChildJvm child = ChildJvm.of(Site.class.getName(), bare.xml(root.resolve("bare-data"), ""))
                .options("-Dstorewatch.tmpdir=" + notAFolder, "-Djava.library.path=" + notAFolder)
                .start()) {
            child.awaitLine(Site.ACCEPTOR_STARTED);
            assertThat(served(port)).isEqualTo(FIRST.serial());
            assertThat(child.awaitLine("not followed")).contains("storewatch.tmpdir");
        }
    }

    @Test
    void aWrongPasswordDoesNotGetTheContextOfTheRightOne() {
        SSLContextConfig config = SSLContextConfig.builder()
                .keystorePath(root.resolve("broker/plain.p12").toString())
                .keystorePassword("wrong")
                .build();
        assertThatThrownBy(
                        () -> SSLContextFactoryProvider.getSSLContextFactory().getSSLContext(config, Map.of()))
                .hasMessageContainingAll("plain.p12", "password");
    }

    private static void acceptor(String name, String parameters) {
        PORTS.put(name, site.acceptor(parameters));
    }

    private static Identity rotate(String acceptor, String file, Function<Identity, byte[]> content) {
        Identity rotated = AUTHORITY.issue();
        site.write(file, content.apply(rotated));
        soon().until(() -> served(PORTS.get(acceptor)), rotated.serial()::equals);
        return rotated;
    }

    private static List<String> bundles() throws JMException {
        return ManagementFactory.getPlatformMBeanServer()
                .queryNames(new ObjectName("io.storewatch:type=Bundle,*"), null)
                .stream()
                .map(name -> ObjectName.unquote(name.getKeyProperty("name")))
                .toList();
    }

    private static byte[] several(Identity chosen) {
        return Stores.keyStore(
                "JKS", PASSWORD, "key-secret", Map.of("a", AUTHORITY.issue(), "m", chosen, "z", AUTHORITY.issue()));
    }

    private static byte[] jceks(Identity identity) {
        return Stores.keyStore("JCEKS", PASSWORD, PASSWORD, Map.of("server", identity));
    }

    /** Bridges, cluster connections and clients all dial through this connector. */
    private static boolean connect(String url) throws Exception {
        try (ServerLocator locator = ActiveMQClient.createServerLocator(url);
                ClientSessionFactory sessions = locator.createSessionFactory()) {
            return !sessions.isClosed();
        }
    }

    private static void assertWarnedOnce(int port, String setting) {
        assertThat(logs.warnings())
                .filteredOn(line -> line.contains("127.0.0.1:" + port + " "))
                .singleElement()
                .asString()
                .contains(setting, "not followed");
    }
}
