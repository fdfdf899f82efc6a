package io.storewatch.artemis;

import static io.storewatch.artemis.Site.AUTHORITY;
import static io.storewatch.artemis.Site.PASSWORD;
import static io.storewatch.artemis.Site.ping;
import static io.storewatch.artemis.Site.served;
import static io.storewatch.artemis.Site.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.activemq.artemis.core.security.Role;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The operator's usual mistakes on a broker with the plug-in, and what its status says of them. */
class PluginTest {
    private static final String NAME = "watched";

    private final Identity first = AUTHORITY.issue();
    private final Identity renewed = AUTHORITY.issue();
    private final int port = Ports.free();

    @TempDir
    Path root;

    private Logs logs;
    private Site site;
    private BrokerXml xml;
    private String keys;
    private EmbeddedActiveMQ primary;
    private EmbeddedActiveMQ broker;

    @BeforeEach
    void prepare() throws IOException {
        logs = Logs.capture();
        site = new Site(root.resolve("etc"));
        keys = site.keyStore("broker.p12", first.pkcs12(PASSWORD));
        xml = new BrokerXml(NAME, root.resolve("data"))
                .section("plugin", BrokerXml.PLUGIN)
                .tls("tls", port, keys);
    }

    @AfterEach
    void stop() throws Exception {
        broker.stop();
        if (primary != null) {
            primary.stop();
        }
        Bundles.release((settings, user) -> true);
        logs.close();
        assertThat(logs.all()).isNotEmpty().noneMatch(line -> line.contains("secret"));
    }

    @Test
    void anIncludedFileThatIsSavedAsThePrimaryStopsIsInForceAtPromotion() throws Exception {
        Path included = site.write("roles.xml", BrokerXml.permission("old").getBytes(UTF_8));
        xml.section("include", "<xi:include href=\"" + included.toUri() + "\"/>");
        startAsBackup();

        site.write("roles.xml", BrokerXml.permission("new").getBytes(UTF_8));
        failOver();
        assertThat(senders()).containsExactly("new");
    }

    @Test
    void eachMistakeMakesABackupNotReadyUntilItIsUndone() throws Exception {
        xml.element("connectors", "<connector name=\"peer\">tcp://127.0.0.1:" + Ports.free() + "</connector>")
                .element("bridges", """
                        <bridge name="out">
                          <queue-name>orders</queue-name>
                          <static-connectors><connector-ref>peer</connector-ref></static-connectors>
                        </bridge>""");
        startAsBackup();
        String good = xml.toString();
        Path expired =
                site.write("expired.p12", AUTHORITY.leaf().expired().issue().pkcs12(PASSWORD));
        site.write("mismatched.p12", first.withKeyOf(renewed).pkcs12(PASSWORD));

        site.write("client.p12", AUTHORITY.leaf().clientOnly().issue().pkcs12(PASSWORD));
        site.write(
                "edwards.p12", AUTHORITY.leaf().keyAlgorithm("Ed25519").issue().pkcs12(PASSWORD));

        assertNotReadyUntilUndone(good, good.replace("broker.p12", "client.p12"), "serverAuth");
        assertNotReadyUntilUndone(good, good.replace("broker.p12", "edwards.p12;sslProvider=OPENSSL"), "handshake");
        assertNotReadyUntilUndone(good, good.replace("</acceptors>", ""), "broker.xml cannot be used");
        assertNotReadyUntilUndone(good, good.replace("max-disk-usage", "max-disc-usage"), "max-disc-usage");
        assertNotReadyUntilUndone(good, good.replace("tcp://127.0.0.1:" + port, "tpc://[x"), "cannot be used");
        assertNotReadyUntilUndone(good, good.replace(">1M<", ">2M<"), "<journal-file-size>");
        assertNotReadyUntilUndone(good, good.replace("</connector>", "?ha=true</connector>"), "the connector peer");
        assertNotReadyUntilUndone(good, good.replace(PASSWORD, "wrong-secret"), "password");
        assertNotReadyUntilUndone(good, good.replace(PASSWORD, "bare&secret"), "cannot be used");
        assertNotReadyUntilUndone(good, good.replace(PASSWORD, "bare<secret"), "cannot be used");
        assertNotReadyUntilUndone(good, good.replace("broker.p12", "missing.p12"), "missing.p12");
        assertNotReadyUntilUndone(
                good, good.replace("broker.p12", expired.getFileName().toString()), "valid only");
        assertNotReadyUntilUndone(good, good.replace("broker.p12", "mismatched.p12"), "mismatched.p12");
        assertNotReadyUntilUndone(good, good.replace("keyStorePath", "keystorePath"), "no keyStorePath");
        String twin = "<acceptor name=\"twin\">tcp://127.0.0.1:" + port + "</acceptor></acceptors>";
        assertNotReadyUntilUndone(good, good.replace("</acceptors>", twin), "two acceptors");
        String divert = """
                <diverts><divert name="copy">
                  <address>a</address><forwarding-address>b</forwarding-address><filter string="size &gt;"/>
                </divert></diverts></core>""";
        assertNotReadyUntilUndone(good, good.replace("</core>", divert), "divert copy");

        failOver();
        assertThat(served(port)).isEqualTo(first.serial());
        assertThat(MBeans.bundleNames()).containsExactlyInAnyOrder("broker.p12", "acceptor:tls");
    }

    @Test
    void aRefusedEditThatArtemisHasScannedIsNotPromotedOn() throws Exception {
        xml.section("roles", BrokerXml.permission("old"));
        startAsBackup();
        save(xml.section("roles", BrokerXml.permission("new")).plain("twin", port));
        awaitReason("NotReadyReason", "two acceptors");
        server().reloadConfigurationFile();

        failOver();
        assertThat(senders()).containsExactly("old");
        assertThat(served(port)).isEqualTo(first.serial());
    }

    @Test
    void aPemcfgFileThatNamesOtherFilesMakesABackupNotReady() throws Exception {
        byte[] listing = ("source.cert=" + site.write("first.pem", first.pem())).getBytes(UTF_8);
        xml.tls("tls", port, "keyStoreType=PEMCFG;keyStorePath=" + site.write("keys.pemcfg", listing));
        startAsBackup();

        site.write("keys.pemcfg", ("source.cert=" + site.write("renewed.pem", renewed.pem())).getBytes(UTF_8));
        awaitReason("NotReadyReason", "PEMCFG");
        site.write("keys.pemcfg", listing);
        awaitReady();
        failOver();
        assertThat(served(port)).isEqualTo(first.serial());
    }

    @Test
    void aStoreAndItsPasswordChangeTogetherAndTheOldOnesAreDropped() throws Exception {
        startAsBackup();
        site.write("broker.p12", renewed.pkcs12("new-secret"));
        awaitReason("NotReadyReason", "password");

        save(xml.tls("tls", port, keys.replace(PASSWORD, "new-secret"))
                .toString()
                .replace("<name>", "<!-- x --> <name>"));
        awaitReady();
        assertThat(MBeans.bundle("broker.p12", "Generation")).isEqualTo(1L);
        assertThat(MBeans.bundle("broker.p12", "InSync")).isEqualTo(true);
        failOver();
        assertThat(served(port)).isEqualTo(renewed.serial());
    }

    @Test
    void oldStoresDoNotStandInForOnesThatWouldAdmitFewerPeers() throws Exception {
        startAsBackup();
        Path trusted = root.resolve("etc/clients.pem");
        save(xml.tls("tls", port, keys + ";needClientAuth=true;trustStorePath=" + trusted));
        awaitReason("NotReadyReason", "clients.pem");
        failOver();
        assertThat(Ports.isOpen(port)).isFalse();

        site.write("clients.pem", Stores.pem(AUTHORITY));
        soon().until(() -> Ports.isOpen(port));
        assertThat(ping(Tls.context(renewed, AUTHORITY), port).serial()).isEqualTo(first.serial());
    }

    @Test
    void aRestartInPlaceLoadsTheEditsAndRemembersWhatNeedsARealOne() throws Exception {
        start();
        save(xml.section("roles", BrokerXml.permission("new")).element("journal-min-files", "3"));
        awaitReason("RestartReason", "<journal-min-files>");

        server().stop();
        server().start();
        assertThat(senders()).containsExactly("new");
        assertThat(MBeans.broker(NAME, "Role")).isEqualTo("PRIMARY");
        awaitReason("RestartReason", "<journal-min-files>");
    }

    @Test
    void aPrimaryThatDoesNotScanSaysSoUntilItIsReloaded() throws Exception {
        xml.element("configuration-file-refresh-period", "-1");
        start();
        assertThat(MBeans.broker(NAME, "RestartNeeded")).isEqualTo(false);

        save(xml.section("roles", BrokerXml.permission("new")));
        awaitReason("RestartReason", "<security-settings>");

        server().reloadConfigurationFile();
        soon().until(() -> MBeans.broker(NAME, "RestartNeeded").equals(false));
        assertThat(senders()).containsExactly("new");
    }

    @Test
    void aPrimarysAcceptorKeepsItsNameAndStoresUntilArtemisReplacesIt() throws Exception {
        start();
        save(xml.tls("tls", port, site.keyStore("moved.p12", renewed.pkcs12(PASSWORD))));
        awaitReason("RestartReason", "acceptor tls");
        assertThat(served(port)).isEqualTo(first.serial());
        assertThat(MBeans.bundle("acceptor:tls", "Serial")).isEqualTo(MBeans.bundle("broker.p12", "Serial"));

        server().reloadConfigurationFile();
        soon().until(() -> MBeans.broker(NAME, "RestartNeeded").equals(false));
        assertThat(served(port)).isEqualTo(renewed.serial());
        assertThat(MBeans.bundleNames()).containsExactlyInAnyOrder("moved.p12", "acceptor:tls");
    }

    private void assertNotReadyUntilUndone(String good, String mistaken, String reason) {
        save(mistaken);
        awaitReason("NotReadyReason", reason);
        assertThat(logs.errors()).anyMatch(line -> line.contains(reason));
        save(good);
        awaitReady();
    }

    private static void awaitReason(String attribute, String text) {
        soon().untilAsserted(() -> assertThat(String.valueOf(MBeans.broker(NAME, attribute)))
                .contains(text)
                .doesNotContain("secret"));
    }

    private static void awaitReady() {
        soon().untilAsserted(
                        () -> assertThat(MBeans.broker(NAME, "NotReadyReason")).isNull());
        assertThat(MBeans.broker(NAME, "ReadyToPromote")).isEqualTo(true);
    }

    private Path save(Object content) {
        return site.write("broker.xml", content.toString().getBytes(UTF_8));
    }

    private void start() throws Exception {
        broker = Site.start(save(xml).toUri().toString());
    }

    private void startAsBackup() throws Exception {
        BrokerXml other = new BrokerXml("primary", root.resolve("data"))
                .plain("plain", Ports.free())
                .element(
                        "ha-policy",
                        "<shared-store><primary><failover-on-shutdown>true</failover-on-shutdown></primary></shared-store>");
        primary = Site.start(site.write("primary.xml", other.toString().getBytes(UTF_8))
                .toUri()
                .toString());
        xml.element("ha-policy", "<shared-store><backup/></shared-store>");
        start();
        soon().until(server()::isStarted);
        awaitReady();
        assertThat(MBeans.broker(NAME, "Role")).isEqualTo("STANDBY");
    }

    private void failOver() throws Exception {
        primary.stop();
        soon().until(server()::isActive);
    }

    private Stream<String> senders() {
        return server().getSecurityRepository().getMatch("orders").stream()
                .filter(Role::isSend)
                .map(Role::getName);
    }

    private ActiveMQServer server() {
        return broker.getActiveMQServer();
    }
}
