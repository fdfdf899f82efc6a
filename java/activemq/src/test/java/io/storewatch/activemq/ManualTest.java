package io.storewatch.activemq;

import static io.storewatch.activemq.LaunchedBroker.XML;
import static io.storewatch.activemq.Site.AUTHORITY;
import static io.storewatch.activemq.Site.STORE_PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.ManualPage;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The configuration and the commands of docs/activemq.md, from setting up to removing storewatch. */
@Tag("deployment")
class ManualTest {
    @TempDir
    Path root;

    @Test
    void thePageWorksAsItIsWritten() throws Exception {
        Path clients = Files.createDirectories(root.resolve("clients"));
        Stores.replace(clients.resolve("ca.crt"), Stores.pem(AUTHORITY));
        Stores.replace(root.resolve("old-ca.pem"), Stores.pem(AUTHORITY));
        Identity first = present();
        try (SharedStore store = new SharedStore.Folder(root);
                LaunchedBroker broker = new LaunchedBroker(root, "east", Installation.V6_3, store, false)) {
            ManualPage page = pageFor(broker);
            String disconnect = "<property name=\"disconnect\"";
            broker.write(XML, page.block("<beans ").replace(disconnect, page.block("handoverMs") + disconnect));
            broker.launch();
            assertThat(broker.firstLogin("alice")).isEqualTo(new Stomp.Login(first.serial(), true));
            assertThat(page.run("--none-uses", root, 1)).contains("transport:openwire", "in sync", "It serves");

            Identity renewed = present();
            page.run(" reload ", root);
            assertThat(broker.firstLogin("alice").serial()).isEqualTo(renewed.serial());

            Identity leaked = AUTHORITY.issue();
            try (Socket open = Stomp.open(Tls.context(leaked, AUTHORITY), broker.sslPort, "alice")) {
                Stores.replace(clients.resolve("ca.crl"), AUTHORITY.revoke(leaked));
                broker.jvm().awaitLine("is cut off");
                assertThatIOException().isThrownBy(() -> Stomp.send(open));
            }
        }
    }

    @Test
    void theBrokerStartsWithoutStorewatchAfterTheStepsToRemoveIt() throws Exception {
        Stores.replace(root.resolve("broker.p12"), AUTHORITY.issue().pkcs12(STORE_PASSWORD));
        Stores.replace(root.resolve("clients.p12"), Stores.trustStore("PKCS12", STORE_PASSWORD, AUTHORITY));
        try (SharedStore store = new SharedStore.Folder(root);
                LaunchedBroker broker = new LaunchedBroker(root, "east", Installation.V6_3, store, true)) {
            ManualPage page = pageFor(broker);
            broker.write(
                    XML,
                    page.block("<beans ")
                            .replaceAll(
                                    "(?s)<sslContext>.*</sslContext>",
                                    Matcher.quoteReplacement(page.block("clients.p12")))
                            .replaceAll("(?s)<bean [^>]*StorewatchPlugin.*?</bean>", ""));
            broker.launch();

            assertThat(broker.admits("alice")).isTrue();
        }
    }

    private ManualPage pageFor(LaunchedBroker broker) {
        return ManualPage.read("activemq.md")
                .withCommand("/opt/activemq/lib/storewatch-activemq-*.jar")
                .with("/etc/activemq", root)
                .with("/mnt/shared", root)
                .with("0.0.0.0:61617", "127.0.0.1:" + Ports.free())
                .with("0.0.0.0:61612", "127.0.0.1:" + broker.sslPort)
                .with("a:9999,b:9999", "127.0.0.1:" + broker.jmxPort);
    }

    private Identity present() throws IOException {
        Identity identity = AUTHORITY.issue();
        Path folder = Files.createDirectories(root.resolve("tls"));
        Stores.replace(folder.resolve("tls.key"), identity.keyPem());
        Stores.replace(folder.resolve("tls.crt"), identity.chainPem());
        return identity;
    }
}
