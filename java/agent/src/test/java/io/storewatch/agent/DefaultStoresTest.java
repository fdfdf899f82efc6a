package io.storewatch.agent;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.AgentJar;
import io.storewatch.fixtures.AgentStores;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.HttpsProvider;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.ManualPage;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Programs in JVMs of their own, started as the manual says. */
@Tag("deployment")
class DefaultStoresTest {
    private final int port = Ports.free();

    @TempDir
    Path folder;

    private AgentStores stores;

    @BeforeEach
    void writeStores() throws IOException {
        stores = new AgentStores(folder);
    }

    @ParameterizedTest
    @MethodSource(ChildJvm.OLD_AND_NEW_JAVA)
    void theDefaultContextFollowsAndTheProgramKeepsItsLogging(Path java) throws IOException {
        String[] options = ManualPage.read("agent.md")
                .with("/opt/storewatch/storewatch-agent.jar", AgentJar.path())
                .with("/etc/tls", folder)
                .with("changeit", AgentStores.PASSWORD)
                .variable("-Djavax.net.ssl.keyStore=", "JAVA_OPTS", folder);
        try (ChildJvm jvm =
                program("serve", port).javaHome(java).options(options).start()) {
            stores.assertServerFollows(port, "x");

            assertThat(jvm.awaitLine("started with")).endsWith("OwnLogManager, sees null");
            assertThat(jvm.awaitLine("ERROR storewatch")).contains("expired");
            assertThat(jvm.output()).doesNotContain(AgentStores.PASSWORD, "SLF4J");
        }
    }

    @ParameterizedTest
    @MethodSource(ChildJvm.OLD_AND_NEW_JAVA)
    void jmxOverTlsFollows(Path java) throws IOException {
        ChildJvm.Builder program = underAgent("wait", "").javaHome(java);
        for (String option : List.of(
                "host=127.0.0.1",
                "port=" + port,
                "authenticate=false",
                "registry.ssl=true",
                "ssl.need.client.auth=true")) {
            program.options("-Dcom.sun.management.jmxremote." + option);
        }
        try (ChildJvm jvm = program.start()) {
            jvm.awaitLine("started with");
            // The greeting of RMI's stream protocol.
            stores.assertServerFollows(port, "JRMI\0\2K");
        }
    }

    @ParameterizedTest
    @MethodSource(ChildJvm.OLD_AND_NEW_JAVA)
    void theJdksHttpClientFollows(Path java) throws IOException {
        try (HttpsProvider provider = new HttpsProvider(stores.peer(), () -> "{}");
                ChildJvm jvm = underAgent("call", provider.url()).javaHome(java).start()) {
            stores.assertClientFollows(List.of(provider));

            jvm.awaitLine("SSLHandshakeException");
        }
    }

    @Test
    void aRevokedClientIsCutOffAndItsNeighbourIsNot() throws IOException {
        Path list = Stores.replace(folder.resolve("ca.crl"), stores.authority.revoke());
        String[] options = ManualPage.read("agent.md")
                .with("/etc/tls", folder)
                .variable("revocation.list.location", "JAVA_OPTS", folder);
        Identity leaked = stores.authority.issue();
        try (ChildJvm jvm = underAgent("serve", port).options(options).start()) {
            jvm.awaitLine("listening");
            try (Socket cut = open(Tls.context(leaked, stores.authority));
                    Socket kept = open(stores.peer())) {
                assertThat(List.of(cut, kept)).allMatch(DefaultStoresTest::echoes);

                Stores.replace(list, stores.authority.revoke(leaked));

                AgentStores.soon().until(() -> !echoes(cut));
                assertThat(echoes(kept)).isTrue();
            }
        }
    }

    @Test
    void aNamedFileThatIsNeverLoadedOrMissingIsReported() {
        Path missing = folder.resolve("mistyped.p12");
        try (ChildJvm jvm = program("wait", "")
                .options(AgentJar.option(stores.keyStore, missing), "-Dsecurity.store.agent.wait.ms=0")
                .start()) {
            assertThat(jvm.awaitLine(stores.keyStore.toString())).contains("WARN", "has not loaded it");
            assertThat(jvm.awaitLine(missing.toString())).contains("WARN", "Check the path");
        }
    }

    @Test
    void aProgramRunsWithoutAnAgentThatCannotStart() throws IOException {
        assertRunsAlone("-Dsecurity.store.handover.ms=10m", "ERROR", "security.store.handover.ms");
    }

    @Test
    void aSystemWithoutALibraryLeavesTheStoresToTheProgram() throws IOException {
        assertRunsAlone("-Dos.arch=vax", "WARN", "no native library");
    }

    @Test
    @EnabledForJreRange(max = JRE.JAVA_17)
    void aProgramThatInstallsASecurityManagerKeepsItsTlsAndIsReported() throws IOException {
        Path policy = Files.writeString(
                folder.resolve("policy"),
                "grant codeBase \"%s\" { permission java.security.AllPermission; };"
                        .formatted(Path.of("target/test-classes").toUri()));
        try (ChildJvm jvm = underAgent("guarded", port)
                .options("-Djava.security.policy=" + policy, "-Dsecurity.store.agent.wait.ms=2000")
                .start()) {
            jvm.awaitLine("listening");
            try (Socket client = open(stores.peer())) {
                assertThat(echoes(client)).isTrue();
            }
            assertThat(jvm.awaitLine(stores.keyStore.toString())).contains("not followed");
        }
    }

    @Test
    void aListForAnotherTrustStoreIsNotApplied() throws IOException {
        Identity listed = stores.authority.issue();
        Path list = Stores.replace(folder.resolve("ca.crl"), stores.authority.revoke(listed));
        try (ChildJvm jvm = underAgent("serve", port)
                .options(
                        "-Dsecurity.store.revocation.list.location=" + list,
                        "-Dsecurity.store.revocation.truststore.location=" + stores.keyStore)
                .start()) {
            jvm.awaitLine("listening");
            try (Socket client = open(Tls.context(listed, stores.authority))) {
                assertThat(echoes(client)).isTrue();
            }
        }
    }

    private void assertRunsAlone(String option, String... words) throws IOException {
        try (ChildJvm jvm = underAgent("serve", port).options(option).start()) {
            jvm.awaitLine("listening");
            try (Socket client = open(stores.peer())) {
                assertThat(echoes(client)).isTrue();
            }
            assertThat(jvm.output().lines().filter(line -> line.contains("storewatch")))
                    .singleElement()
                    .asString()
                    .contains(words);
        }
    }

    private ChildJvm.Builder underAgent(String task, Object argument) {
        return program(task, argument).options(AgentJar.option()).options(stores.asDefaults());
    }

    private static ChildJvm.Builder program(String task, Object argument) {
        return ChildJvm.of(Program.class.getName(), task, argument.toString()).classPath("target/test-classes");
    }

    private Socket open(SSLContext client) throws IOException {
        return client.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), port);
    }

    private static boolean echoes(Socket socket) {
        try {
            socket.getOutputStream().write(1);
            return socket.getInputStream().read() == 1;
        } catch (IOException e) {
            return false;
        }
    }
}
