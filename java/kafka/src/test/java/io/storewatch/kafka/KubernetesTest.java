package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.Broker.CONTROLLER;
import static io.storewatch.fixtures.kafka.Broker.INTERNAL;
import static io.storewatch.fixtures.kafka.Broker.prefixed;
import static io.storewatch.kafka.SourcesTest.certManager;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.MountedSecret;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.provider.DirectoryConfigProvider;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** A broker and a dedicated controller, with every store and password in a Secret. */
@Tag("deployment")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KubernetesTest {
    private static final String EXTERNAL = "EXTERNAL";
    private static final String INLINE = "INLINE";
    private static final String FROZEN = "FROZEN";

    private final Authority authority = Authority.create("Cluster");
    private final Authority clients = Authority.create("Clients");
    private MountedSecret controllerTls;
    private MountedSecret brokerTls;
    private MountedSecret externalTls;
    private MountedSecret inlineTls;
    private MountedSecret clientTrust;
    private Broker controller;
    private Broker broker;
    private Operator operator;

    @BeforeAll
    void start(@TempDir Path folder) throws Exception {
        controllerTls = new MountedSecret(folder.resolve("controller"), certManager(authority.issue(), authority));
        brokerTls = new MountedSecret(folder.resolve("broker"), pkcs12(authority.issue(), "first-password"));
        externalTls = new MountedSecret(folder.resolve("external"), certManager(authority.issue(), authority));
        inlineTls = new MountedSecret(folder.resolve("inline"), certManager(authority.issue(), authority));
        clientTrust = new MountedSecret(folder.resolve("clients"), trustWithList());
        String pem = new String(authority.issue().pem(), UTF_8).replace("\n", "\\n");
        Path frozen = Files.writeString(folder.resolve("frozen.properties"), "pem=" + pem);

        controller = new Broker(1)
                .set("process.roles", "controller")
                .unset("inter.broker.listener.name")
                .listener(CONTROLLER, "SSL", folders(controllerTls, controllerTls))
                .set("ssl.client.auth", "required");
        broker = new Broker(2)
                .dials(controller, "SSL")
                .set("config.providers", "dir,file")
                .set("config.providers.dir.class", DirectoryConfigProvider.class.getName())
                .set("config.providers.file.class", FileConfigProvider.class.getName())
                .set("ssl.client.auth", "required")
                .listener(INTERNAL, "SSL", pkcs12Settings())
                .listener(EXTERNAL, "SSL", folders(externalTls, clientTrust))
                .set(prefixed(EXTERNAL, "security.store.revocation.strict.enable"), true)
                .listener(INLINE, "SSL", inline(dir(inlineTls, "tls.key"), dir(inlineTls, "tls.crt")))
                .listener(FROZEN, "SSL", inline("${file:" + frozen + ":pem}", "${file:" + frozen + ":pem}"))
                .listener(Operator.LISTENER, "PLAINTEXT", Map.of());
        pkcs12Settings().forEach((key, value) -> broker.set(prefixed(CONTROLLER, key), value));
        controller.launch();
        operator = Operator.of(broker.start());
    }

    @AfterAll
    void stop() throws IOException {
        try (Broker first = controller;
                Broker second = broker) {
            operator.close();
            assertThat(first.log() + second.log()).doesNotContain("-password", "BEGIN");
        }
    }

    @Test
    void aRenewalWithANewPasswordIsServedAndUsedTowardsTheController() throws Exception {
        // With a dynamic setting in force, Kafka no longer knows where the password came from.
        operator.set(operator.node(), "log.retention.ms", "123456789");
        Identity renewed = authority.issue();

        brokerTls.update(pkcs12(renewed, "second-password"));

        awaitServed(broker, INTERNAL, renewed);
        assertThat(brokerBundle("Listeners")).isEqualTo("CONTROLLER,INTERNAL");
        assertThat(brokerBundle("Followed")).isEqualTo(true);
        assertThat(brokerBundle("FailureCount")).isEqualTo(0L);

        // A new network thread is handed the password of the start, and a new controller needs a new handshake.
        operator.set(operator.node(), prefixed(INTERNAL, "num.network.threads"), "4");
        controller.restart();
        createTopic("after-renewal");
        Identity third = authority.issue();
        brokerTls.update(pkcs12(third, "third-password"));
        awaitServed(broker, INTERNAL, third);
        for (int connection = 0; connection < 4; connection++) {
            assertThat(Probe.connect(peer(), broker.port(INTERNAL)).serial()).isEqualTo(third.serial());
        }
    }

    @Test
    void aRevokedClientIsTurnedAwayAndCannotResume() throws Exception {
        Identity revoked = clients.issue();
        SSLContext withSession = Tls.context(revoked, authority);
        Probe.connect(withSession, broker.port(EXTERNAL));

        clientTrust.update(trustWithList(revoked));

        Wait.until(() -> assertThatIOException().isThrownBy(() -> Probe.connect(withSession, broker.port(EXTERNAL))));
        Probe.connect(Tls.context(clients.issue(), authority), broker.port(EXTERNAL));
        // Trusted, but its authority has no list, and this listener is strict.
        assertThatIOException().isThrownBy(() -> Probe.connect(peer(), broker.port(EXTERNAL)));
        assertThatThrownBy(() -> operator.set(operator.node(), "security.store.revocation.strict.enable", "true"))
                .hasMessageContaining("is not dynamic");
    }

    @Test
    void foldersAndInlinePemFollowTheirSecrets() throws Exception {
        Identity renewed = authority.issue();

        controllerTls.update(certManager(renewed, authority));
        inlineTls.update(certManager(renewed, authority));
        externalTls.update(certManager(renewed, authority));

        awaitServed(controller, CONTROLLER, renewed);
        awaitServed(broker, INLINE, renewed);
        Wait.until(() -> assertThat(Tls.servedSerial(broker.port(EXTERNAL), clients.issue(), authority))
                .isEqualTo(renewed.serial()));
    }

    @Test
    void theControllerRefusesALeafThatNobodyTrusts() throws Exception {
        controllerTls.update(certManager(Authority.create("Unknown").issue(), authority));

        Wait.until(() -> assertThat(controller.log()).containsPattern("ERROR .*controller handshake.*CN=Unknown"));
        Probe.connect(peer(), controller.port(CONTROLLER));
        createTopic("after-refusal");
        controllerTls.update(certManager(authority.issue(), authority));
    }

    @Test
    void theReloadCommandSaysWhichStoreIsNotFollowed() throws Exception {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        PrintStream printed = new PrintStream(out, true, UTF_8);

        int status = ReloadCommand.run(List.of("--brokers", broker.jmxAddress()), printed, printed);

        assertThat(status).isOne();
        assertThat(out.toString(UTF_8).lines().filter(line -> !line.endsWith("\tNONE\t-")))
                .singleElement()
                .asString()
                .contains("\tkey_store\t-\tNOT_FOLLOWED\t", "ssl.keystore.key", "${dir:FOLDER:FILE}");
    }

    private Map<String, byte[]> pkcs12(Identity identity, String password) {
        return Map.of(
                "keystore.p12", identity.pkcs12(password),
                "truststore.p12", Stores.trustStore("PKCS12", password, authority),
                "password", password.getBytes(UTF_8));
    }

    private Map<String, String> pkcs12Settings() {
        Map<String, String> settings = new HashMap<>();
        for (String store : List.of("keystore", "truststore")) {
            settings.put(
                    "ssl." + store + ".location", brokerTls.file(store + ".p12").toString());
            settings.put("ssl." + store + ".password", dir(brokerTls, "password"));
        }
        return settings;
    }

    private Map<String, byte[]> trustWithList(Identity... revoked) {
        return Map.of("ca.crt", Stores.pem(clients, authority), "ca.crl", clients.revoke(revoked));
    }

    private static Map<String, String> folders(MountedSecret keys, MountedSecret trust) {
        return Map.of(
                "ssl.keystore.location", keys.folder().toString(),
                "ssl.truststore.location", trust.folder().toString());
    }

    private Map<String, String> inline(String key, String chain) {
        return Map.of(
                "ssl.keystore.type",
                "PEM",
                "ssl.keystore.key",
                key,
                "ssl.keystore.certificate.chain",
                chain,
                "ssl.truststore.type",
                "PEM",
                "ssl.truststore.certificates",
                dir(inlineTls, "ca.crt"));
    }

    private static String dir(MountedSecret secret, String file) {
        return "${dir:" + secret.folder() + ":" + file + "}";
    }

    private SSLContext peer() {
        return Tls.context(authority.issue(), authority);
    }

    private void awaitServed(Broker node, String listener, Identity identity) {
        Wait.until(() ->
                assertThat(Probe.connect(peer(), node.port(listener)).serial()).isEqualTo(identity.serial()));
    }

    private Object brokerBundle(String attribute) throws Exception {
        return operator.bundle(brokerTls.file("keystore.p12"), attribute);
    }

    private void createTopic(String name) throws Exception {
        operator.admin()
                .createTopics(List.of(new NewTopic(name, 1, (short) 1)))
                .all()
                .get();
    }
}
