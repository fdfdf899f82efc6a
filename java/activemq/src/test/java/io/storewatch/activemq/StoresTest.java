package io.storewatch.activemq;

import static io.storewatch.activemq.Site.AUTHORITY;
import static io.storewatch.activemq.Site.CLIENT;
import static io.storewatch.activemq.Site.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.storewatch.Bundle;
import io.storewatch.ErrorCode;
import io.storewatch.StorewatchException;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.management.ObjectName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Folders, several trust sources and the rules on renewals, set in a real broker's XML. */
class StoresTest {
    private static final String TRUST_STORE = "<property name=\"trustStore\"";

    private Site site;

    @BeforeEach
    void prepare(@TempDir Path root) throws IOException {
        site = new Site(root, "stores");
    }

    @AfterEach
    void stop() throws IOException {
        site.close();
    }

    @Test
    void servesACertManagerFolderAndTrustsSeveralSources() throws Exception {
        Path secret = Files.createDirectory(site.conf.resolve("tls"));
        Path partners = Files.createDirectory(site.conf.resolve("partners"));
        Authority first = Authority.create("first partner");
        Authority second = Authority.create("second partner");
        Authority inJvm = Authority.create("public");
        Identity identity = AUTHORITY.issue();
        put(secret, identity);
        Stores.replace(secret.resolve("ca.crt"), Stores.pem(AUTHORITY));
        Stores.replace(partners.resolve("first.pem"), Stores.pem(first));
        Path cacerts = Stores.replace(site.conf.resolve("cacerts"), Stores.trustStore("JKS", "changeit", inJvm));
        site.edit("/broker.p12", "/tls", "/clients.pem", "/tls");
        set("extraTrustStores", partners + ", system");
        System.setProperty("javax.net.ssl.trustStore", cacerts.toString());
        try {
            site.start();
        } finally {
            System.clearProperty("javax.net.ssl.trustStore");
        }
        for (Identity client : List.of(CLIENT, first.issue(), inJvm.issue())) {
            assertThat(servedTo(client)).isEqualTo(identity.serial());
        }
        assertThatIOException().isThrownBy(() -> servedTo(second.issue()));

        Identity renewed = AUTHORITY.issue();
        put(secret, renewed);
        Stores.replace(partners.resolve("second.pem"), Stores.pem(second));
        Files.delete(partners.resolve("first.pem"));
        Identity newcomer = second.issue();
        soon().ignoreExceptionsInstanceOf(IOException.class).until(() -> servedTo(newcomer), renewed.serial()::equals);
        soon().untilAsserted(() -> assertThatIOException().isThrownBy(() -> servedTo(first.issue())));
    }

    @Test
    void aStandbyRefusesARenewalThatCannotServeAndTakesOneThatOnlyServes() throws Exception {
        site.build();
        assertThat(refusalsOf(AUTHORITY.leaf().clientOnly().issue())).containsExactly(ErrorCode.UNSAFE_RENEWAL);

        Identity serverOnly = AUTHORITY.leaf().serverOnly().issue();
        assertThat(refusalsOf(serverOnly)).isEmpty();
        site.broker.start();
        assertThat(site.served()).isEqualTo(serverOnly.serial());
    }

    @Test
    void aBrokerThatDialsAnotherKeepsItsClientUsageUntilThatIsForced() throws Exception {
        site.edit(
                "<!-- networkConnectors -->",
                "<networkConnector uri=\"static:(ssl://127.0.0.1:" + Ports.free() + ")\"/>");
        site.build();
        Identity serverOnly = AUTHORITY.leaf().serverOnly().issue();
        assertThat(refusalsOf(serverOnly)).containsExactly(ErrorCode.UNSAFE_RENEWAL);

        ObjectName reloader = new ObjectName("io.storewatch:type=Reloader,name=\"activemq-ssl\"");
        ManagementFactory.getPlatformMBeanServer().invoke(reloader, "forceReload", null, null);
        site.broker.start();
        assertThat(site.served()).isEqualTo(serverOnly.serial());
    }

    @Test
    void strictRefusesAnotherHostsCertificate() throws Exception {
        Identity own = AUTHORITY.issue();
        site.install(own);
        set("strict", "true");
        site.start();
        assertThat(refusalsOf(AUTHORITY
                        .leaf()
                        .subject("CN=other")
                        .names("other.example")
                        .issue()))
                .containsExactly(ErrorCode.UNSAFE_RENEWAL);
        assertThat(site.served()).isEqualTo(own.serial());
    }

    /** Reads the broker's greeting, since on TLS 1.3 only that shows whether the client was admitted. */
    private BigInteger servedTo(Identity client) throws IOException {
        return Tls.exchange(Tls.context(client, AUTHORITY), site.port, new byte[0])
                .serial();
    }

    private void set(String property, String value) throws IOException {
        site.edit(TRUST_STORE, "<property name=\"" + property + "\" value=\"" + value + "\"/>" + TRUST_STORE);
    }

    private List<ErrorCode> refusalsOf(Identity renewal) {
        site.install(renewal);
        Bundle bundle = ((ReloadingSslContext) site.broker.getSslContext()).bundle();
        return bundle.reload().stream()
                .flatMap(result -> result.error().stream())
                .map(StorewatchException::code)
                .toList();
    }

    private static void put(Path secret, Identity identity) {
        Stores.replace(secret.resolve("tls.key"), identity.keyPem());
        Stores.replace(secret.resolve("tls.crt"), identity.chainPem());
    }
}
