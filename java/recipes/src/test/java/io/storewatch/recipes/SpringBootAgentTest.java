package io.storewatch.recipes;

import static io.storewatch.fixtures.AgentStores.PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.AgentJar;
import io.storewatch.fixtures.AgentStores;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.ManualPage;
import io.storewatch.fixtures.Ports;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** An application that uses no recipe, and is given the agent in its place. */
@Tag("deployment")
class SpringBootAgentTest {
    @EnableAutoConfiguration
    public static class Application {
        protected Application() {}

        public static void main(String[] arguments) {
            SpringApplication.run(Application.class, arguments);
        }
    }

    @ParameterizedTest
    @MethodSource(ChildJvm.OLD_AND_NEW_JAVA)
    void tomcatFollows(Path java, @TempDir Path folder) throws IOException {
        AgentStores stores = new AgentStores(folder);
        int port = Ports.free();
        String[] agent = ManualPage.read("agent.md")
                .with("/opt/storewatch/storewatch-agent.jar", AgentJar.path())
                .with("/etc/tls", folder)
                .variable(".jar=", "JAVA_OPTS", folder);
        try (ChildJvm jvm = ChildJvm.of(
                        Application.class.getName(),
                        "--server.address=127.0.0.1",
                        "--server.port=" + port,
                        "--server.tomcat.basedir=" + folder.resolve("tomcat"),
                        "--server.ssl.client-auth=need",
                        "--server.ssl.key-store=" + stores.keyStore,
                        "--server.ssl.key-store-password=" + PASSWORD,
                        "--server.ssl.trust-store=" + stores.trustStore,
                        "--server.ssl.trust-store-password=" + PASSWORD)
                .javaHome(java)
                .options(agent)
                .start()) {
            jvm.awaitLine("Tomcat started");

            stores.assertServerFollows(port, AgentStores.HTTP_REQUEST);

            assertThat(jvm.output()).doesNotContain("not followed");
        }
    }
}
