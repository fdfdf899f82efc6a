package io.storewatch.artemis;

import static io.storewatch.artemis.Site.AUTHORITY;
import static io.storewatch.artemis.Site.PASSWORD;
import static io.storewatch.artemis.Site.ping;
import static io.storewatch.artemis.Site.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.apache.activemq.artemis.core.remoting.impl.ssl.SSLSupport;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Stores as they arrive, and renewals that would break clients, on one broker with an acceptor for each test. */
class StoresTest {
    private static final Identity FIRST = AUTHORITY.issue();
    private static final Authority PARTNER = Authority.create("partner");
    private static final Authority PUBLIC = Authority.create("public");
    private static final Map<String, Integer> PORTS = new HashMap<>();

    @TempDir
    static Path root;

    private static Logs logs;
    private static Site site;
    private static Site secret;
    private static Site authorities;
    private static EmbeddedActiveMQ broker;

    @BeforeAll
    static void start() throws Exception {
        logs = Logs.capture();
        site = new Site(root);
        secret = new Site(root.resolve("tls"));
        secret.write("tls.key", FIRST.keyPem());
        secret.write("tls.crt", FIRST.chainPem());
        secret.write("ca.crt", Stores.pem(AUTHORITY));
        authorities = new Site(root.resolve("authorities"));
        authorities.write("partner.crt", Stores.pem(PARTNER));
        String mutual = site.keyStore("fixed.p12", FIRST.pkcs12(PASSWORD)) + ";needClientAuth=true;trustStorePath=";
        Path two = site.write("two.pem", Stores.pem(AUTHORITY, PARTNER));

        BrokerXml xml = new BrokerXml("broker", root.resolve("data"));
        Map.of(
                        "folder", "keyStorePath=" + root.resolve("tls") + "/",
                        "sources",
                                mutual + site.write("own.jks", Stores.trustStore("JKS", PASSWORD, AUTHORITY)) + ","
                                        + root.resolve("authorities") + ",system;trustStorePassword=" + PASSWORD,
                        "pem", mutual + two + ";trustStoreType=PEM",
                        "pemcfg",
                                mutual + site.write("trust.pemcfg", ("source.ca=" + two).getBytes(UTF_8))
                                        + ";trustStoreType=PEMCFG",
                        "pemca", mutual + two + ";trustStoreType=PEMCA",
                        "usage", site.keyStore("usage.p12", FIRST.pkcs12(PASSWORD)))
                .forEach((name, parameters) -> {
                    PORTS.put(name, Ports.free());
                    xml.tls(name, PORTS.get(name), parameters);
                });
        System.setProperty(
                "javax.net.ssl.trustStore",
                site.write("cacerts", Stores.trustStore("JKS", PASSWORD, PUBLIC))
                        .toString());
        broker = Site.start(
                site.write("broker.xml", xml.toString().getBytes(UTF_8)).toUri().toString());
        // Artemis would prefer it to a connector's own trust store.
        System.clearProperty("javax.net.ssl.trustStore");
    }

    @AfterAll
    static void stop() throws Exception {
        broker.stop();
        logs.close();
    }

    @Test
    void aFolderOfASecretIsServedAndFollowedAndArtemisAloneCouldNotReadIt() throws IOException {
        assertThat(Site.served(PORTS.get("folder"))).isEqualTo(FIRST.serial());
        Identity renewed = AUTHORITY.issue();
        secret.write("tls.key", renewed.keyPem());
        secret.write("tls.crt", renewed.chainPem());
        soon().until(() -> Site.served(PORTS.get("folder")), renewed.serial()::equals);

        assertThat(MBeans.bundle("tls", "ReadableByHost")).isEqualTo(false);
        assertThat(MBeans.bundle("acceptor:pem", "ReadableByHost")).isEqualTo(true);
    }

    @Test
    void aTrustStoreJoinsAFileAFolderAndTheJvmsOwn() throws IOException {
        Authority newcomer = Authority.create("newcomer");
        assertThat(new Authority[] {AUTHORITY, PARTNER, PUBLIC}).allMatch(issuer -> admits("sources", issuer));
        assertThat(admits("sources", newcomer)).isFalse();

        authorities.write("newcomer.crt", Stores.pem(newcomer));
        Files.delete(root.resolve("authorities/partner.crt"));
        soon().until(() -> admits("sources", newcomer) && !admits("sources", PARTNER));
    }

    @Test
    void theTypePemTrustsOnlyItsFirstCertificateAndSaysSo() throws Exception {
        assertThat(admits("pem", AUTHORITY)).isTrue();
        assertThat(admits("pem", PARTNER)).isFalse();
        assertThat(admits("pemcfg", AUTHORITY)).isTrue();
        assertThat(admits("pemcfg", PARTNER)).isFalse();
        assertThat(Collections.list(SSLSupport.loadKeystore(null, "PEMCFG", root + "/trust.pemcfg", null)
                        .aliases()))
                .as("what Artemis itself trusts")
                .hasSize(1);
        assertThat(admits("pemca", PARTNER)).isTrue();
        assertThat(logs.warnings()).filteredOn(line -> line.contains("PEMCA")).hasSize(2);
    }

    @Test
    void anAcceptorRefusesARenewalThatIsNoLongerForServersUnlessItIsForced() throws IOException {
        site.write("usage.p12", AUTHORITY.leaf().clientOnly().issue().pkcs12(PASSWORD));
        soon().until(() -> MBeans.bundle("acceptor:usage", "LastError") != null);
        assertThat(Site.served(PORTS.get("usage"))).isEqualTo(FIRST.serial());

        MBeans.invoke("acceptor:usage", "forceReload");
        assertThat(MBeans.bundle("acceptor:usage", "InSync")).isEqualTo(true);

        Identity serverOnly = AUTHORITY.leaf().serverOnly().issue();
        site.write("usage.p12", serverOnly.pkcs12(PASSWORD));
        soon().ignoreExceptionsInstanceOf(IOException.class)
                .until(() -> Site.served(PORTS.get("usage")), serverOnly.serial()::equals);
    }

    @Test
    void aConnectorThatHasBeenAskedForItsCertificateKeepsOneForClients() throws Exception {
        String url = "tcp://127.0.0.1:" + PORTS.get("pemca") + "?sslEnabled=true;"
                + site.keyStore("client.p12", FIRST.pkcs12(PASSWORD)) + ";trustStorePath=" + root.resolve("own.jks");
        connect(url);
        site.write("client.p12", AUTHORITY.leaf().serverOnly().issue().pkcs12(PASSWORD));
        soon().until(() -> MBeans.bundle("client.p12", "LastError") != null);
        assertThat(MBeans.bundle("client.p12", "LastError")).asString().contains("clientAuth");
        connect(url);
    }

    private static void connect(String url) throws Exception {
        try (ServerLocator locator = ActiveMQClient.createServerLocator(url)) {
            locator.createSessionFactory().close();
        }
    }

    private static boolean admits(String acceptor, Authority issuer) {
        try {
            ping(Tls.context(issuer.issue(), AUTHORITY), PORTS.get(acceptor));
            return true;
        } catch (IOException refused) {
            return false;
        }
    }
}
