package io.storewatch.artemis;

import static io.storewatch.artemis.Site.AUTHORITY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.ManualPage;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The configuration and the commands of docs/artemis.md, from setting up to removing storewatch. */
@Tag("deployment")
class ManualTest {
    private final int port = Ports.free();
    private final int jmxPort = Ports.free();

    @TempDir
    Path root;

    private ManualPage page;

    @BeforeEach
    void readPage() {
        page = ManualPage.read("artemis.md")
                .withCommand("/var/lib/artemis/lib/storewatch-artemis-*.jar")
                .with("/etc/artemis", root)
                .with("/var/lib/artemis", root)
                .with("/mnt/shared", root)
                .with("0.0.0.0:61617", "127.0.0.1:" + port)
                .with("a:9999,b:9999", "127.0.0.1:" + jmxPort)
                .with("a.example.com", "127.0.0.1")
                .with("9999", jmxPort);
    }

    @Test
    void thePageWorksAsItIsWritten() throws IOException {
        Path clients = Files.createDirectories(root.resolve("clients"));
        Stores.replace(clients.resolve("ca.crt"), Stores.pem(AUTHORITY));
        Stores.replace(root.resolve("old-ca.pem"), Stores.pem(AUTHORITY));
        Identity first = present();
        try (Instance broker = new Instance(root.resolve("east"), Release.OLDEST)) {
            broker.addJar(page.variable("last.good.dir", "JAVA_ARGS", root));
            broker.addJar(page.variable("handover.ms", "JAVA_ARGS", root));
            broker.addJar("-Djava.rmi.server.hostname=127.0.0.1");
            Files.writeString(root.resolve("jmx.properties"), "username=app\npassword=app-secret\n");
            // As `artemis create` writes it, with the two lines of the page.
            broker.etc.write("management.xml", """
                    <management-context xmlns="http://activemq.apache.org/schema">
                      %s
                      <authorisation>
                        <allowlist><entry domain="hawtio"/>%s</allowlist>
                        <default-access><access method="get*" roles="amq"/></default-access>
                        <role-access>
                          <match domain="org.apache.activemq.artemis"><access method="*" roles="amq"/></match>
                        </role-access>
                      </authorisation>
                    </management-context>""".formatted(page.block("connector-port"), page.block("<entry "))
                    .getBytes(UTF_8));
            broker.writeXml(page.block("<configuration "));
            broker.start();
            broker.awaitLine(Site.ACCEPTOR_STARTED);
            assertThat(served()).isEqualTo(first.serial());
            assertThat(page.run("--none-uses", root, 1)).contains("acceptor:tls", "in sync", "It serves");

            Identity renewed = present();
            page.run(" reload ", root);
            assertThat(served()).isEqualTo(renewed.serial());

            Identity leaked = AUTHORITY.issue();
            try (Pinger open = new Pinger(Tls.context(leaked, AUTHORITY), port)) {
                Stores.replace(clients.resolve("ca.crl"), AUTHORITY.revoke(leaked));
                broker.awaitLine("is cut off");
                assertThatIOException().isThrownBy(open::ping);
            }
        }
    }

    @Test
    void theBrokerStartsWithoutStorewatchAfterTheStepsToRemoveIt() throws IOException {
        Identity identity = AUTHORITY.issue();
        Stores.replace(root.resolve("broker.p12"), identity.pkcs12("secret"));
        Stores.replace(root.resolve("clients.p12"), Stores.trustStore("PKCS12", "secret", AUTHORITY));
        try (Instance broker = new Instance(root.resolve("east"), Release.OLDEST)) {
            broker.writeXml(page.block("<configuration ")
                    .replaceAll("<acceptor .*", page.block("clients.p12"))
                    .replaceAll("(?s)<broker-plugins>.*</broker-plugins>", ""));
            broker.start();
            broker.awaitLine(Site.ACCEPTOR_STARTED);

            assertThat(served()).isEqualTo(identity.serial());
        }
    }

    private BigInteger served() throws IOException {
        return Site.ping(Tls.context(AUTHORITY.issue(), AUTHORITY), port).serial();
    }

    private Identity present() throws IOException {
        Identity identity = AUTHORITY.issue();
        Path folder = Files.createDirectories(root.resolve("tls"));
        Stores.replace(folder.resolve("tls.key"), identity.keyPem());
        Stores.replace(folder.resolve("tls.crt"), identity.chainPem());
        return identity;
    }
}
