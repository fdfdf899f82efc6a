package io.storewatch.activemq;

import static io.storewatch.activemq.Site.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import javax.management.ObjectName;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.plugin.RuntimeConfigurationBroker;
import org.apache.activemq.security.AuthorizationBroker;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Edits to the XML of a broker with ActiveMQ's real {@code runtimeConfigurationPlugin}. */
class ConfigurationTest {
    private final Logs logs = Logs.capture();
    private Site site;

    @BeforeEach
    void prepare(@TempDir Path root) throws IOException {
        site = new Site(root, "edited");
    }

    @AfterEach
    void stop() throws Exception {
        site.close();
        logs.close();
        assertThat(logs.all()).noneMatch(line -> line.contains("secret"));
        soon().untilAsserted(() -> assertThat(Site.traces()).isEmpty());
    }

    @Test
    void brokenXmlKeepsTheRunningConfiguration() throws Exception {
        site.start();
        site.edit("alice", "bob", "groups=", "password2=\"half&secret\" groups=");
        soon().untilAsserted(() -> assertThat(logs.errors())
                .singleElement()
                .asString()
                .contains(site.xml.toString(), "not well-formed", "at line"));

        site.edit("half&secret", "x");
        soon().untilAsserted(() -> assertThat(logs.errors()).last().asString().contains("schema", "password2"));
        assertThat(site.admits("alice")).isTrue();

        site.edit("password2=\"x\"", "");
        soon().until(() -> site.admits("bob"));
        site.reloader().reload();
        assertThat(logs.warnings()).isEmpty();
    }

    @Test
    void namesWhatNeedsARestartAndAppliesTheRest() throws Exception {
        site.start();
        site.edit(
                "alice", "bob",
                "advisorySupport=\"false\"", "advisorySupport=\"true\"",
                "<plugins>", "<plugins><statisticsBrokerPlugin/>",
                "${store.password}", "new-secret",
                "<!-- transportConnectors -->", Stomp.connector(Ports.free()),
                "<policyEntry queue=\"orders\" maxPageSize=\"100\"/>", "<policyEntry queue=\"orders\"/>",
                "<networkConnectors>", "<destinations><queue physicalName=\"new\"/></destinations><networkConnectors>");
        site.reloader().reload();

        assertThat(String.join("\n", logs.warnings()))
                .contains(
                        "broker/@advisorySupport",
                        "plugins/statisticsBrokerPlugin",
                        "sslContext",
                        "transportConnectors",
                        "policyEntry[queue=orders]/@maxPageSize")
                .doesNotContain("simpleAuthenticationPlugin", "destinations", "in part");
        assertThat(site.admits("bob")).isTrue();
        assertThat(site.broker.getBroker().getDestinations()).contains(new ActiveMQQueue("new"));

        site.edit("<policyEntry queue=\"orders\"/>", "<policyEntry queue=\"other\"/>");
        site.reloader().reload();
        assertThat(logs.warnings()).anyMatch(line -> line.contains("destinationPolicy (in part"));
    }

    @Test
    void aSectionThatTripsActiveMqDoesNotHoldUpTheUsers() throws Exception {
        site.build();
        site.edit("alice", "bob", "<policyEntries>", "<!--", "</policyEntries>", "-->");
        site.broker.start();

        assertThat(site.admits("bob")).isTrue();
        assertThat(logs.warnings()).anyMatch(line -> line.contains("failed to apply destinationPolicy"));
    }

    @Test
    void aNetworkConnectorRemovedOnStandbyNeverDials() throws Exception {
        try (ServerSocket peer = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String connector = "<networkConnector uri=\"static:(tcp://127.0.0.1:" + peer.getLocalPort() + ")\"/>";
            site.edit("<!-- networkConnectors -->", connector);
            site.build();
            site.edit(connector, "");
            // A connector that is still there dials inside this call.
            site.broker.start();

            assertThat(site.broker.getNetworkConnectors()).isEmpty();
            peer.setSoTimeout(1);
            assertThatThrownBy(peer::accept).isInstanceOf(SocketTimeoutException.class);
        }
    }

    @Test
    void accessRulesEditedOnStandbyHoldFromTheStart() throws Exception {
        site.edit(
                "</plugins>",
                "<authorizationPlugin><map><authorizationMap><authorizationEntries>"
                        + "<authorizationEntry queue=\">\" read=\"users\" write=\"users\" admin=\"users\"/>"
                        + "</authorizationEntries></authorizationMap></map></authorizationPlugin></plugins>");
        site.build();
        site.edit("write=\"users\"", "write=\"writers\"");
        site.broker.start();

        AuthorizationBroker rules =
                (AuthorizationBroker) site.broker.getBroker().getAdaptor(AuthorizationBroker.class);
        assertThat(rules.getAuthorizationMap().getWriteACLs(new ActiveMQQueue("orders")))
                .singleElement()
                .hasToString("writers");
        assertThat(logs.warnings()).isEmpty();
    }

    @Test
    void aPasswordChangedBehindItsPlaceholderOnStandbyHoldsFromTheStart() throws Exception {
        site.build();
        site.credentials("user.password=new-secret");
        site.broker.start();

        assertThat(site.admits("alice", "new-secret")).isTrue();
        assertThat(site.admits("alice")).isFalse();
    }

    @Test
    void aPlaceholderNeverBecomesThePassword() throws Exception {
        // ActiveMQ's updater does not know this configurer, and keeps as text what it cannot resolve.
        site.edit(
                "beans.factory.config.PropertyPlaceholder", "context.support.PropertySourcesPlaceholder",
                "<value>file:", "<value>${storewatch.unset:file}:");
        site.start();
        site.edit("alice", "bob");
        site.reloader().reload();
        assertThat(site.admits("bob", "${user.password}")).isFalse();
        assertThat(site.admits("bob")).isTrue();

        site.edit("${user.password}", "${bob.password}");
        site.reloader().reload();
        soon().untilAsserted(() ->
                assertThat(logs.errors()).singleElement().asString().contains("authenticationUser/@password"));
        assertThat(site.admits("bob", "${bob.password}")).isFalse();

        site.credentials("bob.password=new-secret");
        site.reloader().reload();
        assertThat(site.admits("bob", "new-secret")).isTrue();
    }

    @Test
    void aStandbyWhosePropertiesAreGoneStartsOnTheLastGoodOnes() throws Exception {
        site.build();
        site.edit("alice", "bob");
        site.reloader().reload();
        Files.delete(site.conf.resolve("credentials.properties"));
        site.broker.start();

        assertThat(site.admits("bob")).isTrue();
        assertThat(site.admits("alice")).isFalse();
        assertThat(logs.errors()).singleElement().asString().contains("credentials.properties");
    }

    @Test
    void aNetworkConnectorNeverLosesItsOwnContext() throws Exception {
        site.edit("<!-- networkConnectors -->", """
                <networkConnector name="partner" uri="static:(ssl://127.0.0.1:%d)" networkTTL="1"><sslContext>
                  <bean xmlns="http://www.springframework.org/schema/beans" class="%s">
                    <property name="trustStore" value="%s/clients.pem"/>
                  </bean>
                </sslContext></networkConnector>
                """.formatted(
                        Ports.free(), ReloadingSslContext.class.getName(), site.conf));
        site.build();
        site.edit("networkTTL=\"1\"", "networkTTL=\"2\"");
        site.broker.start();

        assertThat(site.broker.getNetworkConnectorByName("partner").getSslContext())
                .isInstanceOf(ReloadingSslContext.class);
        assertThat(logs.warnings()).singleElement().asString().contains("networkConnector with a bean");
    }

    @Test
    void theResolvedXmlIsNeverOnDisk() throws Exception {
        List<Path> seen = new CopyOnWriteArrayList<>();
        // ActiveMQ logs while it reads the XML, which is when a copy would have to exist.
        Logger activeMq = Logger.getLogger(RuntimeConfigurationBroker.class.getName());
        activeMq.setFilter(record -> seen.addAll(filesWithThePassword()));
        try {
            site.start();
            site.edit("alice", "bob");
            byte[] saved = Files.readAllBytes(site.xml);
            site.reloader().reload();

            assertThat(site.admits("bob")).isTrue();
            assertThat(seen).isNotEmpty().containsOnly(site.conf.resolve("credentials.properties"));
            assertThat(site.xml).hasBinaryContent(saved);
            assertThat(site.broker.getBrokerContext().getConfigurationUrl()).endsWith(site.xml.toString());
        } finally {
            activeMq.setFilter(null);
        }
    }

    @Test
    void aBrokerThatStartsByItselfKeepsItsPollAndItsOperation() throws Exception {
        site.edit(
                "start=\"false\"", "",
                "<runtimeConfigurationPlugin/>", "<runtimeConfigurationPlugin checkPeriod=\"200000\"/>",
                "<!-- options -->", "<property name=\"fileEvents\" value=\"false\"/>");
        site.build();
        assertThat(site.reloader().refreshWindow()).isEqualTo(Duration.ofSeconds(200));

        site.edit("alice", "bob");
        ObjectName plugin =
                new ObjectName(site.broker.getBrokerObjectName() + RuntimeConfigurationBroker.objectNamePropsAppendage);
        ManagementFactory.getPlatformMBeanServer().invoke(plugin, "updateNow", null, null);
        assertThat(site.admits("bob")).isTrue();
    }

    @Test
    void aBrokerThatIsStartedAgainFollowsItsFilesAgain() throws Exception {
        site.start();
        site.edit("alice", "bob");
        soon().until(() -> site.admits("bob"));
        site.broker.stop();
        site.broker.setPersistent(false);
        site.broker.start(true);
        assertThat(site.admits("alice")).isFalse();

        Identity rotated = Site.AUTHORITY.issue();
        site.install(rotated);
        site.edit("bob", "carol");
        soon().until(() -> site.served().equals(rotated.serial()) && site.admits("carol"));
    }

    @Test
    void withoutActiveMqsPluginThePropertyIsAnError() throws IOException {
        site.edit("<runtimeConfigurationPlugin/>", "");
        assertThatThrownBy(site::build).hasMessageContaining("Add <runtimeConfigurationPlugin/>");
    }

    private List<Path> filesWithThePassword() {
        try {
            return Site.filesContaining(site.conf, Site.USER_PASSWORD);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
