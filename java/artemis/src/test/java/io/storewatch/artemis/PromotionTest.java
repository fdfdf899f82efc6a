package io.storewatch.artemis;

import static io.storewatch.artemis.Site.AUTHORITY;
import static io.storewatch.artemis.Site.PASSWORD;
import static io.storewatch.artemis.Site.served;
import static io.storewatch.artemis.Site.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import java.io.IOException;
import java.math.BigInteger;
import java.net.ConnectException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.activemq.artemis.api.core.ActiveMQSecurityException;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.client.ClientSessionFactory;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A primary and a backup, each a process under Artemis's launcher. The backup's files are edited while it waits. */
@Tag("deployment")
class PromotionTest {
    private static final String ACTIVE = "AMQ221007";
    private static final String READY = "storewatch_broker_ready_to_promote";
    private static final String NOT_READY = "storewatch_broker_not_ready_reason";
    private static final String RESTART = "storewatch_broker_restart_needed";
    private static final byte[] JUNK = "not a store".getBytes(UTF_8);

    private final Identity first = AUTHORITY.issue();
    private final Identity renewed = AUTHORITY.issue();
    private final int clusterPort = Ports.free();
    private final int tlsPort = Ports.free();
    private final int openSslPort = Ports.free();
    private final int removedPort = Ports.free();
    private final int addedPort = Ports.free();

    @TempDir
    Path root;

    private Instance primary;
    private Instance backup;
    private BrokerXml xml;
    private Exporter exporter;
    private String plugins = BrokerXml.PLUGIN;

    enum Pair {
        SHARED_STORE,
        REPLICATION
    }

    /** What the first clients of the promoted backup get. */
    private record Outcome(
            BigInteger serial, BigInteger openSslSerial, boolean removedIsOpen, boolean addedIsOpen, boolean maySend) {}

    @AfterEach
    void stop() {
        primary.close();
        backup.close();
    }

    @ParameterizedTest
    @CsvSource({"OLDEST,SHARED_STORE", "OLDEST,REPLICATION", "NEWEST,SHARED_STORE", "NEWEST,REPLICATION"})
    void aBackupIsPromotedOnAnEditThatWasJustSaved(Release release, Pair pair) throws Exception {
        start(release, pair, true);
        assertThat(editAndFailOver()).isEqualTo(new Outcome(renewed.serial(), renewed.serial(), false, true, false));

        Identity next = AUTHORITY.issue();
        backup.etc.write("new.p12", next.pkcs12(PASSWORD));
        soon().until(
                        () -> List.of(served(tlsPort), served(openSslPort)),
                        List.of(next.serial(), next.serial())::equals);
        exporter.await("storewatch_broker_primary", 1);
        exporter.await("storewatch_bundle_generation", 2, "bundle=\"acceptor:openssl\"");
        exporter.await(READY, 1);
        exporter.await(RESTART, 0);
        assertThat(exporter.scrape()).noneMatch(line -> line.contains("old.p12"));
        assertThat(backup.log()).doesNotContain("ERROR", "SEVERE", PASSWORD);
    }

    @ParameterizedTest
    @CsvSource({"OLDEST,SHARED_STORE", "OLDEST,REPLICATION", "NEWEST,SHARED_STORE", "NEWEST,REPLICATION"})
    void aStockBackupIsPromotedOnItsOldFiles(Release release, Pair pair) throws Exception {
        start(release, pair, false);
        assertThat(editAndFailOver()).isEqualTo(new Outcome(first.serial(), first.serial(), true, false, true));
    }

    @ParameterizedTest
    @CsvSource({"OLDEST,SHARED_STORE", "OLDEST,REPLICATION", "NEWEST,SHARED_STORE", "NEWEST,REPLICATION"})
    void aBadStoreAtANewPathShowsBeforehandAndServesOnceRepaired(Release release, Pair pair) throws Exception {
        start(release, pair, true);
        String junk = backup.etc.keyStore("new.p12", JUNK);
        backup.writeXml(
                xml.tls("tls", tlsPort, junk).tls("added", addedPort, junk).toString());
        exporter.await(NOT_READY, 1, "acceptor tls", "acceptor added", "new.p12");
        exporter.await(READY, 0);
        exporter.await("storewatch_broker_primary", 0);

        // The last good configuration is the one above, which Artemis's own scan has never seen.
        backup.writeXml(xml.toString().replace("</core>", ""));
        exporter.await(NOT_READY, 1, "broker.xml cannot be used");
        primary.kill();
        assertThat(firstServed(tlsPort)).isEqualTo(first.serial());
        backup.awaitLine("AMQ221020: Started");
        exporter.await("storewatch_broker_primary", 1);
        assertThat(Ports.isOpen(addedPort)).isFalse();

        backup.writeXml(xml.toString());
        backup.etc.write("new.p12", renewed.pkcs12(PASSWORD));
        assertThat(firstServed(addedPort)).isEqualTo(renewed.serial());
        soon().until(() -> served(tlsPort), renewed.serial()::equals);
        exporter.await(READY, 1);
        exporter.await(RESTART, 0);

        backup.writeXml(xml.remove("removed").element("journal-min-files", "3").toString());
        exporter.await("storewatch_broker_restart_reason", 1, "journal-min-files", "acceptor removed");
        exporter.await(RESTART, 1);
        assertThat(Ports.isOpen(removedPort)).isTrue();
    }

    @Test
    void aScanDuringThePromotionDoesNotDropTheBrokerProperties() throws Exception {
        plugins = plugins.replace(
                "</broker-plugins>",
                "<broker-plugin class-name=\"" + LateScan.class.getName() + "\"/></broker-plugins>");
        start(Release.OLDEST, Pair.SHARED_STORE, true);
        backup.writeXml(
                xml.section("permission", BrokerXml.permission("nobody")).toString());
        primary.kill();
        backup.awaitLine("AMQ221010");
        assertThat(maySend("orders")).isFalse();
        assertThat(maySend("audit")).as("a permission from broker.properties").isTrue();
    }

    private Outcome editAndFailOver() throws Exception {
        String keys = backup.etc.keyStore("new.p12", renewed.pkcs12(PASSWORD));
        xml.tls("tls", tlsPort, keys)
                .tls("openssl", openSslPort, keys + ";sslProvider=OPENSSL")
                .remove("removed")
                .plain("added", addedPort)
                .section("permission", BrokerXml.permission("nobody"));
        backup.writeXml(xml.toString());
        primary.kill();

        BigInteger serial = firstServed(tlsPort);
        BigInteger openSslSerial = firstServed(openSslPort);
        soon().until(() -> Ports.isOpen(clusterPort));
        boolean maySend = maySend("orders");
        assertThat(maySend("audit")).as("a permission from broker.properties").isTrue();
        soon().until(() -> backup.log().split(Site.ACCEPTOR_STARTED, -1).length > 4);
        return new Outcome(serial, openSslSerial, Ports.isOpen(removedPort), Ports.isOpen(addedPort), maySend);
    }

    private void start(Release release, Pair pair, boolean storewatch) throws IOException {
        primary = new Instance(root.resolve("primary"), release);
        backup = new Instance(root.resolve("backup"), release);
        int primaryPort = Ports.free();
        primary.writeXml(member("primary", pair, primaryPort, clusterPort).toString());
        primary.start();

        String keys = backup.etc.keyStore("old.p12", first.pkcs12(PASSWORD));
        xml = member("backup", pair, clusterPort, primaryPort)
                .tls("tls", tlsPort, keys)
                .tls("openssl", openSslPort, keys + ";sslProvider=OPENSSL")
                .plain("removed", removedPort)
                .section("permission", BrokerXml.permission("senders"))
                .element("addresses", address("orders") + address("audit"));
        if (storewatch) {
            exporter = backup.addStorewatch();
            if (!plugins.equals(BrokerXml.PLUGIN)) {
                backup.addTestClasses();
            }
            xml.section("plugin", plugins);
        }
        backup.etc.write("broker.properties", "securityRoles.audit.senders.send=true".getBytes(UTF_8));
        backup.writeXml(xml.toString());
        primary.awaitLine(ACTIVE);
        backup.start();
        backup.awaitLine(pair == Pair.SHARED_STORE ? "AMQ221109" : "AMQ221031");
        backup.awaitLine(release == Release.OLDEST ? "version 2.40" : "version 2.57");
    }

    private BrokerXml member(String role, Pair pair, int port, int otherPort) {
        BrokerXml member = new BrokerXml(role, root.resolve(pair == Pair.SHARED_STORE ? "data" : role + "/data"));
        member.plain("cluster", port);
        if (pair == Pair.SHARED_STORE) {
            return member.element("ha-policy", "<shared-store><" + role + "/></shared-store>");
        }
        return member.element("ha-policy", "<replication><" + role + "/></replication>")
                .element("cluster-user", "cluster")
                .element("cluster-password", "cluster-secret")
                .element("connectors", """
                        <connector name="self">tcp://127.0.0.1:%d</connector>
                        <connector name="other">tcp://127.0.0.1:%d</connector>""".formatted(port, otherPort))
                .element("cluster-connections", """
                        <cluster-connection name="pair">
                          <connector-ref>self</connector-ref>
                          <static-connectors><connector-ref>other</connector-ref></static-connectors>
                        </cluster-connection>""");
    }

    private static String address(String name) {
        return "<address name=\"%s\"><anycast><queue name=\"%s\"/></anycast></address>".formatted(name, name);
    }

    private static BigInteger firstServed(int port) {
        return soon().pollInterval(Duration.ofMillis(10))
                .ignoreException(ConnectException.class)
                .until(() -> served(port), serial -> true);
    }

    private boolean maySend(String address) throws Exception {
        try (ServerLocator locator = ActiveMQClient.createServerLocator("tcp://127.0.0.1:" + clusterPort);
                ClientSessionFactory sessions = locator.createSessionFactory();
                ClientSession session = sessions.createSession("app", "app-secret", false, true, true, false, 0)) {
            session.createProducer(address).send(session.createMessage(true));
            return true;
        } catch (ActiveMQSecurityException refused) {
            assertThat(refused).hasMessageContaining("SEND");
            return false;
        }
    }
}
