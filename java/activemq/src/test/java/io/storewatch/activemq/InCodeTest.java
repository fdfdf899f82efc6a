package io.storewatch.activemq;

import static io.storewatch.activemq.Site.AUTHORITY;
import static io.storewatch.activemq.Site.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.Reloader;
import io.storewatch.Role;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Meters;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Security;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import javax.net.ssl.SSLContext;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.spring.SpringSslContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The two classes as a program uses them, and the context's properties. */
class InCodeTest {
    private final Identity identity = AUTHORITY.issue();
    private final ReloadingSslContext context = new ReloadingSslContext();
    private final Logs logs = Logs.capture();

    @TempDir
    Path folder;

    @AfterEach
    void leavesNothingBehind() {
        context.close();
        logs.close();
        soon().untilAsserted(() -> assertThat(Site.traces()).isEmpty());
    }

    @Test
    void anEmbeddedBrokerLendsItsRoleToTheApplicationsReloader() throws Exception {
        int port = Ports.free();
        context.setKeyStore(write("broker.pem", identity.pem()));
        try (Reloader reloader = Reloader.builder().build()) {
            StorewatchPlugin plugin = new StorewatchPlugin();
            plugin.setReloader(reloader);
            BrokerService broker = broker(plugin);
            broker.addConnector("ssl://127.0.0.1:" + port);
            assertThat(reloader.role()).isEqualTo(Role.STANDBY);
            try {
                broker.start();
                assertThat(reloader.role()).isEqualTo(Role.PRIMARY);
                Identity rotated = AUTHORITY.issue();
                write("broker.pem", rotated.pem());
                soon().until(() -> Tls.servedSerial(port, null, AUTHORITY), rotated.serial()::equals);
            } finally {
                broker.stop();
            }
            assertThat(reloader.role()).isEqualTo(Role.STANDBY);
        }
        soon().untilAsserted(() -> assertThat(Site.traces()).isEmpty());
    }

    @Test
    void aFailingPrimaryOnlyCallbackStopsTheStart() throws Exception {
        StorewatchPlugin plugin = new StorewatchPlugin();
        plugin.getReloader()
                .file("users", Path.of(write("users", new byte[1])))
                .primaryOnly()
                .onReload(bytes -> {
                    throw new IOException("the directory is down");
                })
                .register();
        assertThatThrownBy(broker(plugin)::start).hasMessageContaining("the directory is down");
    }

    @Test
    void takesAnAliasAndBothPasswords() throws Exception {
        Map<String, Identity> keys = Map.of("a", AUTHORITY.issue(), "m", identity, "z", AUTHORITY.issue());
        context.setKeyStore(write("broker.jks", Stores.keyStore("JKS", "outer", "inner", keys)));
        context.setKeyStorePasswordFile(write("password", "outer\n".getBytes(UTF_8)));
        context.setKeyStoreKeyPassword("inner");
        context.setKeyAlias("m");
        context.setProtocol("TLSv1.2");
        context.setProvider("SunJSSE");

        assertThat(served()).isEqualTo(identity.serial());
        assertThat(context.getSSLContext().getProtocol()).isEqualTo("TLSv1.2");
    }

    @Test
    void aListedClientIsRefused() throws Exception {
        Identity leaver = AUTHORITY.issue();
        context.setKeyStore(write("tls.crt", identity.chainPem()));
        context.setKeyFile(write("tls.key", identity.keyPem()));
        context.setTrustStore(write("clients.p12", Stores.trustStore("PKCS12", "trust", AUTHORITY)));
        context.setTrustStorePasswordFile(write("password", "trust".getBytes(UTF_8)));
        context.setCrlPath(write("revoked.pem", AUTHORITY.revoke()));
        SSLContext client = Tls.context(leaver, AUTHORITY);
        Tls.handshake(client, context.getSSLContext(), true);

        long successes = Meters.local().successes("trust_store");
        write("revoked.pem", AUTHORITY.revoke(leaver));
        soon().until(() -> Meters.local().successes("trust_store") > successes);
        assertThatIOException().isThrownBy(() -> Tls.handshake(client, context.getSSLContext(), true));
    }

    @Test
    void withoutATrustStoreNobodyIsTrustedAsWithActiveMqsOwn() throws Exception {
        SpringSslContext own = new SpringSslContext();
        own.setKeyStore(write("broker.p12", identity.pkcs12("password")));
        own.setKeyStorePassword("password");
        context.setKeyStore(own.getKeyStore());
        context.setKeyStorePassword("password");
        // The client's authority stands for the public ones that a JVM trusts by default.
        System.setProperty("javax.net.ssl.trustStore", write("cacerts", Stores.trustStore("JKS", "trust", AUTHORITY)));
        try {
            own.afterPropertiesSet();
            for (SSLContext server : List.of(own.getSSLContext(), context.getSSLContext())) {
                assertThatIOException()
                        .isThrownBy(() -> Tls.handshake(Tls.context(Site.CLIENT, AUTHORITY), server, true));
            }
        } finally {
            System.clearProperty("javax.net.ssl.trustStore");
        }
        assertThat(served()).isEqualTo(identity.serial());
        assertThat(logs.warnings()).isEmpty();
    }

    @Test
    void startsOnAStoreThatAReloadWouldRefuse() throws Exception {
        Identity mismatched = identity.withKeyOf(AUTHORITY.issue());
        context.setKeyStore(write("broker.p12", mismatched.pkcs12("password")));
        context.setKeyStorePassword("password");
        context.afterPropertiesSet();

        write("broker.p12", identity.pkcs12("password"));
        soon().ignoreExceptionsInstanceOf(IOException.class).until(this::served, identity.serial()::equals);
    }

    @Test
    void aStoreInAJarIsReadOnceWithAWarning() throws Exception {
        Path jar = folder.resolve("stores.jar");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
            zip.putNextEntry(new ZipEntry("broker.pem"));
            zip.write(identity.pem());
        }
        context.setKeyStore("jar:" + jar.toUri() + "!/broker.pem");

        assertThat(served()).isEqualTo(identity.serial());
        assertThat(logs.warnings()).anyMatch(line -> line.contains("keyStore of the sslContext is not a file"));
    }

    @Test
    void ocspIsLeftToActiveMqWithAWarning() throws Exception {
        context.setKeyStore(write("broker.p12", identity.pkcs12("password")));
        context.setKeyStorePassword("password");
        context.setTrustStore(write("clients.jks", Stores.trustStore("JKS", "trust", AUTHORITY)));
        Security.setProperty("ocsp.enable", "true");
        try {
            assertThat(served()).isEqualTo(identity.serial());
            // The client names no responder, so its status cannot be determined.
            assertThatIOException()
                    .isThrownBy(
                            () -> Tls.handshake(Tls.context(Site.CLIENT, AUTHORITY), context.getSSLContext(), true));
        } finally {
            Security.setProperty("ocsp.enable", "false");
        }
        assertThat(logs.warnings()).singleElement().asString().contains("ocsp.enable", "not followed");
    }

    @Test
    void aMissingStoreIsNamed() throws IOException {
        String missing = folder.resolve("missing.p12").toString();
        context.setKeyStore(missing);
        assertThatThrownBy(context::afterPropertiesSet).hasMessageContaining(missing);
    }

    @Test
    void anEmptyPathIsNotAFolder() throws IOException {
        context.setTrustStore("");
        assertThatThrownBy(context::afterPropertiesSet).hasMessageContaining("has an empty path");
    }

    @Test
    void aPropertyThatWouldHaveNoEffectIsAnError() {
        context.setKeyAlias("server");
        assertThatThrownBy(context::afterPropertiesSet).hasMessageContaining("Set keyStore too");

        StorewatchPlugin plugin = new StorewatchPlugin();
        plugin.setReloadConfiguration(true);
        assertThatThrownBy(broker(plugin)::start).hasMessageContaining("built from an XML file");
    }

    private BrokerService broker(StorewatchPlugin plugin) {
        BrokerService broker = new BrokerService();
        broker.setPersistent(false);
        broker.setUseJmx(false);
        broker.setUseShutdownHook(false);
        broker.setDataDirectoryFile(folder.toFile());
        broker.setSslContext(context);
        broker.setPlugins(new BrokerPlugin[] {plugin});
        return broker;
    }

    private String write(String name, byte[] content) {
        return Stores.replace(folder.resolve(name), content).toString();
    }

    private BigInteger served() throws IOException, GeneralSecurityException {
        return Tls.handshake(Tls.context(null, AUTHORITY), context.getSSLContext(), false)
                .serial();
    }
}
