package io.storewatch.activemq;

import static io.storewatch.activemq.LaunchedBroker.USERS;
import static io.storewatch.activemq.LaunchedBroker.XML;
import static io.storewatch.activemq.Site.AUTHORITY;
import static io.storewatch.activemq.Site.STORE_PASSWORD;
import static io.storewatch.activemq.Site.USER_PASSWORD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an operator sees of a broker under the real launcher: its status, its console and its exit. */
@Tag("deployment")
class LauncherTest {
    private static final String ERROR = "SEVERE io.storewatch";

    @TempDir
    Path root;

    private SharedStore store;
    private LaunchedBroker broker;

    @BeforeEach
    void install() throws IOException {
        store = new SharedStore.Folder(root);
        broker = new LaunchedBroker(root, "b", Installation.V6_3, store, false);
    }

    @AfterEach
    void remove() throws Exception {
        broker.close();
        store.close();
    }

    @Test
    void aMistakeOnStandbyIsReportedAtOnceAndChangesNothing() throws Exception {
        int metricsPort = Ports.free();
        broker.jvmOptions.add("-javaagent:" + Installation.V6_3.exporter() + "=127.0.0.1:" + metricsPort
                + ":../../monitoring/jmx-exporter.yml");
        broker.demote();
        assertThat(scrape(metricsPort)).containsPattern("storewatch_broker_ready_to_promote\\S* 1");
        String badGroups =
                StandbyEditsTest.READ_ONLY.replace("<authorizationMap>", "<authorizationMap groupClass=\"Typo\">");
        List<List<String>> mistakes = List.of(
                List.of("${store.password}", "${store.pasword}", "store.pasword"),
                List.of("</plugins>", badGroups + "</plugins>", "Typo"),
                List.of("stomp://", "stmop://", "stmop"),
                List.of("${plain.port}", "${ssl.port}", "two transport connectors"),
                List.of("</broker>", "</brokr>", "not well-formed"),
                List.of("10 mb", "10 mbytes", "memoryLimit"));
        String good = Files.readString(broker.conf.resolve(XML));
        for (List<String> mistake : mistakes) {
            broker.write(XML, good);
            broker.await(() -> broker.status("ReadyToPromote").equals(true));
            long errors = broker.count(ERROR);
            broker.edit(XML, mistake.get(0), mistake.get(1), "alice", "bob");
            awaitReason("NotReadyReason", mistake.get(2));
            broker.await(() -> broker.count(ERROR) > errors);
        }
        assertThat(scrape(metricsPort)).containsPattern("storewatch_broker_ready_to_promote\\S* 0");

        assertThat(broker.promote("alice").admitted()).isTrue();
        assertThat(broker.admits("bob")).isFalse();
        assertThat(broker.status("RestartNeeded")).isEqualTo(true);
        assertThat(broker.count(LaunchedBroker.BUILT)).isOne();

        broker.edit(XML, "10 mbytes", "10 mb");
        broker.await(
                () -> broker.admits("bob") && broker.status("ReadyToPromote").equals(true));
        assertThat(broker.status("RestartReason")).isNull();
        assertThat(broker.jvm().output()).doesNotContain("secret");
    }

    @Test
    void aStandbyWithAMistypedOptionInAUriIsNotReady() throws Exception {
        broker.demote();
        broker.rebuiltAfter(b -> b.edit(XML, "needClientAuth", "needClientAuht"));
        awaitReason("NotReadyReason", "Write needClientAuth");

        broker.rebuiltAfter(b -> b.edit(XML, "needClientAuht", "needClientAuth"));
        assertThat(broker.status("NotReadyReason")).isNull();
    }

    @Test
    void aPasswordThatArrivesBeforeItsStoreWaitsForItAndKeepsTheMBeans() throws Exception {
        broker.demote();
        List<String> beans = broker.storewatchBeans();
        assertThat(beans)
                .contains(
                        "io.storewatch:type=Bundle,reloader=\"activemq-ssl\",name=\"sslContext\"",
                        "io.storewatch:type=File,reloader=\"activemq\",name=\"activemq.xml\"");
        Identity renewed = AUTHORITY.issue();
        broker.edit("credentials.properties", STORE_PASSWORD, "new-secret");
        awaitReason("NotReadyReason", "broker.p12");

        broker.rebuiltAfter(b -> b.write("broker.p12", renewed.pkcs12("new-secret")));
        assertThat(broker.status("NotReadyReason")).isNull();
        assertThat(broker.storewatchBeans()).containsExactlyInAnyOrderElementsOf(beans);
        assertThat(broker.count("Failed to start")).isZero();
        assertThat(broker.promote("alice").serial()).isEqualTo(renewed.serial());

        Identity again = AUTHORITY.issue();
        broker.write("broker.p12", again.pkcs12("new-secret"));
        broker.await(() -> broker.firstLogin("alice").serial().equals(again.serial()));
    }

    @Test
    void aPrimaryShowsWhatNeedsARestartUntilItHasHadOne() throws Exception {
        broker.edit(XML, USERS, "<jaasAuthenticationPlugin configuration=\"activemq\"/>", "start=\"false\"", "");
        broker.launch();
        assertThat(broker.admits("alice")).isTrue();
        assertThat(broker.status("Role")).isEqualTo("PRIMARY");
        broker.write("users.properties", "bob=" + USER_PASSWORD + "\n");
        broker.await(() -> !broker.admits("alice"));
        assertThat(broker.status("RestartReason")).isNull();

        int moved = Ports.free();
        broker.edit("credentials.properties", "plain.port=" + broker.plainPort, "plain.port=" + moved);
        awaitReason("RestartReason", "transportConnectors");
        broker.edit("users.xml", "alice", "carol");
        awaitReason("RestartReason", "users.xml");
        assertThat((String) broker.status("RestartReason")).contains("transportConnectors");

        broker.invoke("restart");
        broker.await(() -> Ports.isOpen(moved) && Ports.isOpen(broker.consolePort));
        assertThat(broker.status("RestartReason")).isNull();

        assertThat(broker.stopByJmx()).isZero();
    }

    @Test
    void anEditThatDoesNotStartFallsBackButAFirstStartStillExits() throws Exception {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            broker.demote();
            broker.rebuiltAfter(b -> b.edit(XML, "${plain.port}", Integer.toString(taken.getLocalPort())));
            assertThat(broker.promote("alice").admitted()).isTrue();
            assertThat(Ports.isOpen(broker.plainPort)).isTrue();
            awaitReason("NotReadyReason", "does not start");

            broker.close();
            broker.launch();
            assertThat(broker.jvm().awaitExit()).isOne();
        }
    }

    @Test
    void anHttpsConsoleFollowsARenewalAndCanStayOpenOnAStandby() throws Exception {
        broker.edit(XML, "<!-- options -->", "<property name=\"consoleOnStandby\" value=\"true\"/>");
        broker.edit("jetty.xml", "<!-- beans -->", """
                <bean id="consoleTls" class="io.storewatch.activemq.ReloadingSslContext">
                  <property name="keyStore" value="${activemq.conf}/console.pem"/>
                </bean>
                """, "<!-- TLS -->", """
                <constructor-arg>
                  <bean class="org.eclipse.jetty.util.ssl.SslContextFactory$Server">
                    <property name="sslContext" value="#{consoleTls.getSSLContext()}"/>
                  </bean>
                </constructor-arg>
                """);
        broker.write("console.pem", broker.identity.pem());
        broker.demote();
        assertThat(consoleSerial()).isEqualTo(broker.identity.serial());

        broker.rebuiltAfter(b -> b.edit(XML, "alice", "bob"));
        Identity renewed = AUTHORITY.issue();
        broker.write("console.pem", renewed.pem());
        broker.await(() -> consoleSerial().equals(renewed.serial()));
        broker.promote("bob");
        assertThat(consoleSerial()).isEqualTo(renewed.serial());
    }

    @Test
    void aPairFailsOverOnAnEditThatNoEventToldOfAndLeavesNoPasswordsBehind() throws Exception {
        try (LaunchedBroker primary = new LaunchedBroker(root, "a", Installation.V6_3, store, false)) {
            primary.launch();
            assertThat(primary.admits("alice")).isTrue();
            broker.edit(XML, "<!-- options -->", "<property name=\"fileEvents\" value=\"false\"/>");
            broker.launch();
            broker.await(() -> broker.count(store.waitingLine()) == 1);
            primary.edit(XML, "alice", "bob");
            primary.await(() -> primary.admits("bob"));

            broker.edit(XML, "alice", "bob", "${plain.port}", Integer.toString(Ports.free()));
            primary.jvm().process().destroyForcibly();
            assertThat(broker.admits("alice")).isFalse();
            assertThat(broker.admits("bob")).isTrue();
            assertThat(Ports.isOpen(broker.plainPort)).isFalse();
            assertThat(Site.filesContaining(primary.home, USER_PASSWORD))
                    .containsOnly(
                            primary.conf.resolve("credentials.properties"), primary.conf.resolve("users.properties"));
        }
        broker.await(() -> Ports.isOpen(broker.consolePort));
        broker.jvm().process().destroy();
        broker.jvm().awaitExit();
        assertThat(broker.jvm().output()).contains("is shutdown").doesNotContain("Shutdown in progress", ERROR);
    }

    @Test
    void aStandbyWaitsWithTheNewPasswordOfItsDatabase() throws Exception {
        try (SharedStore.Database database = new SharedStore.Database(root);
                LaunchedBroker standby = new LaunchedBroker(root, "c", Installation.V6_3, database, false)) {
            standby.demote();
            database.execute("ALTER USER broker SET PASSWORD 'second'");
            standby.rebuiltAfter(b -> b.edit(XML, SharedStore.Database.PASSWORD, "second"));
            assertThat(standby.promote("alice").admitted()).isTrue();
        }
    }

    @Test
    void aLockerThatCannotBeInterruptedIsNotReadyButGetsTheEditWithTheLock() throws Exception {
        try (SharedStore.Database database = new SharedStore.Database(root)) {
            broker = new LaunchedBroker(root, "c", Installation.V6_3, database, false);
            broker.edit(XML, "lease-database-locker", "database-locker");
            database.execute("BEGIN; SELECT * FROM ACTIVEMQ_LOCK FOR UPDATE");
            broker.launch();
            broker.await(() -> broker.count("Attempting to acquire the exclusive lock") > 0);
            broker.edit(XML, "alice", "bob");
            awaitReason("NotReadyReason", "cannot be interrupted");

            database.execute("COMMIT");
            assertThat(broker.admits("alice")).isFalse();
            assertThat(broker.status("NotReadyReason")).isNull();
        }
    }

    @Test
    void aBrokerThatMustNotBeRebuiltIsLeftToTheLauncherAndIsNotReadyAfterAnEdit() throws Exception {
        broker.edit(XML, "advisorySupport", "deleteAllMessagesOnStartup=\"true\" advisorySupport");
        broker.demote();
        assertThat(broker.status("NotReadyReason")).isNull();
        broker.edit(XML, "stomp://", "tcp://");
        awaitReason("NotReadyReason", "deleteAllMessagesOnStartup");
        assertThat(broker.count(LaunchedBroker.BUILT)).isZero();
    }

    @Test
    void aBrokerThatIsKilledOnABadStoreComesBackOnItsLastGoodCertificate() throws Exception {
        Path copies = broker.home.resolve("data/last-good");
        String trustStore = "<property name=\"trustStore\"";
        broker.edit(
                XML, trustStore, "<property name=\"lastGoodDir\" value=\"${activemq.data}/last-good\"/>" + trustStore);
        broker.launch();
        assertThat(broker.admits("alice")).isTrue();
        broker.await(() -> {
            try (Stream<Path> files = Files.list(copies)) {
                return files.anyMatch(file -> file.toString().endsWith(".bak"));
            }
        });

        byte[] cannotServe = AUTHORITY.leaf().clientOnly().issue().pkcs12(STORE_PASSWORD);
        for (byte[] bad : List.of("junk".getBytes(UTF_8), cannotServe)) {
            broker.write("broker.p12", bad);
            broker.close();
            broker.launch();
            assertThat(broker.firstLogin("alice").serial()).isEqualTo(broker.identity.serial());
            awaitReason("NotReadyReason", "broker.p12");
        }
        assertThat(Site.filesContaining(copies, STORE_PASSWORD)).isEmpty();
    }

    @Test
    void aStandbyNoticesANewFileInAnImportedFolderAndCanBeStopped() throws Exception {
        Path folder = Files.createDirectory(broker.conf.resolve("conf.d"));
        Files.move(broker.conf.resolve("jetty.xml"), folder.resolve("jetty.xml"));
        broker.edit(XML, "\"jetty.xml\"", "\"file:${activemq.conf}/conf.d/*.xml\"");
        broker.demote();
        broker.write("conf.d/more.xml", "<beans");
        awaitReason("NotReadyReason", "more.xml");
        broker.rebuiltAfter(b -> b.write("conf.d/more.xml", Files.readString(b.conf.resolve("users.xml"))));
        assertThat(broker.status("NotReadyReason")).isNull();

        assertThat(broker.stopByJmx()).isZero();
    }

    @Test
    void aConsoleThatIsStillStartingWhenTheLockIsLostIsClosedToo() throws Exception {
        try (ServerSocket gate = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            gate.setSoTimeout(120_000);
            // This expression holds up the console, between its creation and its start, until the test hangs up.
            broker.edit("jetty.xml", "<property name=\"targetMethod\" value=\"start\"/>", """
                    <property name="targetMethod"
                              value="#{new java.net.Socket('127.0.0.1', %d).inputStream.read() == -1 ? 'start' : ''}"/>
                    """.formatted(
                            gate.getLocalPort()));
            broker.launch();
            try (Socket held = gate.accept()) {
                store.takeLock();
                broker.await(() -> broker.count("is shutdown") == 1);
                held.shutdownOutput();
            }
            broker.await(() -> broker.count(store.waitingLine()) == 1);
            assertThat(broker.count("Started ServerConnector")).isOne();
            assertThat(Ports.isOpen(broker.consolePort)).isFalse();
        }
    }

    @Test
    void anEditThatLeadsToAnotherLockDoesNotMakeASecondPrimary() throws Exception {
        broker.demote();
        String good = Files.readString(broker.conf.resolve(XML));
        String elsewhere = good.replace("kahadb\"", "kahabd\"");
        String unlocked = good.replace("<kahaDB ", "<kahaDB useLock=\"false\" ");
        for (String mistaken : List.of(elsewhere, unlocked)) {
            broker.write(XML, mistaken);
            broker.await(() -> broker.status("ReadyToPromote").equals(false)
                    || broker.status("Role").equals("PRIMARY"));
            assertThat(broker.status("Role")).isEqualTo("STANDBY");
            awaitReason("NotReadyReason", "another lock");
            broker.rebuiltAfter(b -> b.write(XML, good));
            assertThat(broker.status("NotReadyReason")).isNull();
        }

        broker.write(XML, elsewhere.replace("alice", "bob"));
        awaitReason("NotReadyReason", "another lock");
        assertThat(root.resolve("kahabd/lock")).doesNotExist();
        assertThat(broker.promote("bob").admitted()).isTrue();
        assertThat(root.resolve("kahabd/lock")).exists();
    }

    @Test
    void aStandbyWhoseBuildHangsIsNotReady() throws Exception {
        try (ServerSocket gate = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            gate.setSoTimeout(120_000);
            broker.demote();
            broker.edit(XML, "<!-- options -->", """
                    <property name="consoleOnStandby"
                              value="#{new java.net.Socket('127.0.0.1', %d).inputStream.read() == 0}"/>
                    """.formatted(gate.getLocalPort()));
            try (Socket held = gate.accept()) {
                awaitReason("NotReadyReason", "has not finished");
                broker.rebuiltAfter(b -> held.shutdownOutput());
            }
            broker.await(() -> broker.status("ReadyToPromote").equals(true));
        }
    }

    @Test
    void aBuildThatIsRefusedIsNotStoppedSinceThatCanEndTheJvm() throws Exception {
        broker.edit(XML, "advisorySupport", "systemExitOnShutdown=\"true\" useShutdownHook=\"false\" advisorySupport");
        broker.demote();
        broker.edit(XML, "stomp://", "stmop://");
        awaitReason("NotReadyReason", "stmop");
        assertThat(broker.count("is shutting down")).isZero();

        broker.rebuiltAfter(b -> b.edit(XML, "stmop://", "stomp://", "alice", "bob"));
        assertThat(broker.promote("bob").admitted()).isTrue();
    }

    private void awaitReason(String attribute, String text) {
        broker.await(() -> broker.status(attribute) instanceof String reason && reason.contains(text));
    }

    private static String scrape(int port) throws IOException {
        try (InputStream in =
                URI.create("http://127.0.0.1:" + port + "/metrics").toURL().openStream()) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private BigInteger consoleSerial() throws IOException {
        try (SSLSocket socket = (SSLSocket) Tls.context(null, AUTHORITY)
                .getSocketFactory()
                .createSocket(InetAddress.getLoopbackAddress(), broker.consolePort)) {
            return Tls.serial(socket.getSession());
        }
    }
}
