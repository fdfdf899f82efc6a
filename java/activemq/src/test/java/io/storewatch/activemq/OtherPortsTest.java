package io.storewatch.activemq;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.AgentStores;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Ports;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A launched broker whose console loads its own stores: with the agent, without it, and with no native library. */
@Tag("deployment")
class OtherPortsTest {
    private static final String WARNING = "The web console is not followed";

    private SharedStore store;
    private LaunchedBroker broker;
    private AgentStores stores;

    @BeforeEach
    void install(@TempDir Path root) throws IOException {
        store = new SharedStore.Folder(root);
        broker = new LaunchedBroker(root, "b", Installation.V6_3, store, false);
        stores = new AgentStores(root.resolve("console"));
        broker.edit(
                "jetty.xml", "<!-- TLS -->", """
                <constructor-arg>
                  <bean class="org.eclipse.jetty.util.ssl.SslContextFactory$Server">
                    <property name="keyStorePath" value="%1$s"/>
                    <property name="keyStorePassword" value="%3$s"/>
                    <property name="trustStorePath" value="%2$s"/>
                    <property name="trustStorePassword" value="%3$s"/>
                    <property name="needClientAuth" value="true"/>
                  </bean>
                </constructor-arg>
                """.formatted(stores.keyStore, stores.trustStore, AgentStores.PASSWORD));
    }

    @AfterEach
    void remove() throws Exception {
        broker.close();
        store.close();
    }

    @ParameterizedTest
    @MethodSource(ChildJvm.OLD_AND_NEW_JAVA)
    void theConsoleFollowsUnderTheAgent(Path java) throws Exception {
        broker.javaHome = java;
        broker.jvmOptions.add(stores.agentOption());
        start();

        stores.assertServerFollows(broker.consolePort, AgentStores.HTTP_REQUEST);

        assertThat(broker.count("not followed")).isZero();
    }

    @Test
    void withoutTheAgentAWarningNamesItsFiles() throws Exception {
        start();

        assertThat(broker.jvm().awaitLine(WARNING)).contains(stores.keyStore + "," + stores.trustStore);
    }

    @Test
    void withoutALibraryActiveMqLoadsTheStoresAfterOneWarning() throws Exception {
        broker.jvmOptions.add("-Dos.arch=vax");
        start();

        assertThat(broker.count("no native library")).isOne();
    }

    private void start() throws Exception {
        broker.launch();
        assertThat(broker.admits("alice")).isTrue();
        broker.await(() -> Ports.isOpen(broker.consolePort));
    }
}
