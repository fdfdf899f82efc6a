package io.storewatch.artemis;

import static io.storewatch.artemis.Site.AUTHORITY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.AgentStores;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A launched broker with an HTTPS console: with the agent, without it, and with no native library. */
@Tag("deployment")
class OtherPortsTest {
    private final int acceptor = Ports.free();
    private final int console = Ports.free();
    private final Identity identity = AUTHORITY.issue();

    private Instance broker;
    private AgentStores stores;

    @BeforeEach
    void install(@TempDir Path root) throws IOException {
        broker = new Instance(root.resolve("broker"), Release.OLDEST);
        stores = new AgentStores(root.resolve("console"));
        broker.writeXml(new BrokerXml("alone", root.resolve("data"))
                .section("plugin", BrokerXml.PLUGIN)
                .tls("tls", acceptor, broker.etc.keyStore("broker.p12", identity.pkcs12(Site.PASSWORD)))
                .toString());
        String web = """
                <web path="web">
                  <binding name="console" uri="https://127.0.0.1:%d" clientAuth="true"
                           keyStorePath="%s" keyStorePassword="%4$s" trustStorePath="%s" trustStorePassword="%4$s"/>
                </web>
                </broker>""".formatted(console, stores.keyStore, stores.trustStore, AgentStores.PASSWORD);
        String bootstrap = Files.readString(root.resolve("broker/etc/bootstrap.xml"));
        broker.etc.write("bootstrap.xml", bootstrap.replace("</broker>", web).getBytes(UTF_8));
    }

    @AfterEach
    void remove() {
        broker.close();
    }

    @ParameterizedTest
    @MethodSource(ChildJvm.OLD_AND_NEW_JAVA)
    void theConsoleFollowsUnderTheAgent(Path java) throws IOException {
        broker.addJar(stores.agentOption());
        broker.start(java);
        awaitAcceptor();

        stores.assertServerFollows(console, AgentStores.HTTP_REQUEST);

        assertThat(broker.log()).doesNotContain("not followed");
    }

    @Test
    void withoutTheAgentAWarningNamesItsFiles() throws IOException {
        broker.addJar();
        broker.start();
        awaitAcceptor();

        assertThat(broker.log()).contains("The web console is not followed", stores.keyStore + "," + stores.trustStore);
    }

    @Test
    void withoutALibraryArtemisLoadsTheStoresAfterOneWarning() throws IOException {
        broker.addJar("-Dos.arch=vax");
        broker.start();
        awaitAcceptor();

        assertThat(broker.log()).containsOnlyOnce("no native library");
    }

    private void awaitAcceptor() throws IOException {
        broker.awaitLine(Site.ACCEPTOR_STARTED);
        assertThat(Site.served(acceptor)).isEqualTo(identity.serial());
    }
}
