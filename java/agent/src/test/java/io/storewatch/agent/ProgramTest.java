package io.storewatch.agent;

import static io.storewatch.fixtures.AgentStores.PASSWORD;
import static io.storewatch.fixtures.AgentStores.load;
import static io.storewatch.fixtures.AgentStores.trustIn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.AgentStores;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.OpenTypes;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.TlsServer;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.Provider;
import java.security.cert.CertificateException;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.X509Certificate;
import javax.management.InstanceNotFoundException;
import javax.net.ssl.CertPathTrustManagerParameters;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.KeyStoreBuilderParameters;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which a program makes its own context. */
class ProgramTest {
    private final Authority other = Authority.create("other");

    @TempDir
    Path folder;

    private AgentStores stores;

    @BeforeEach
    void nameTheStores() throws Exception {
        stores = new AgentStores(folder);
        ThisJvm.name(stores.keyStore, stores.trustStore);
    }

    @Test
    void aContextOfNamedFilesFollowsThem() throws Exception {
        try (TlsServer server = new TlsServer(stores.programsContext(), true)) {
            stores.assertServerFollows(server.port(), "");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void aWrapperStaysInForceAndNoSessionOutlivesItsAuthority(String protocol) throws Exception {
        stores.trust(stores.authority, other);
        SSLContext context = stores.programsContext(new Banning(trustIn(load(stores.trustStore))));
        SSLContext leaver = Tls.context(other.issue(), stores.authority);
        SSLContext banned =
                Tls.context(stores.authority.leaf().subject("CN=banned").issue(), stores.authority);
        try (TlsServer server = new TlsServer(context, true)) {
            Tls.connect(leaver, server.port(), protocol);
            assertThat(Tls.connect(leaver, server.port(), protocol).resumed()).isTrue();

            stores.trust(stores.authority);
            ThisJvm.reload();

            assertThatIOException().isThrownBy(() -> Tls.connect(leaver, server.port(), protocol));
            assertThatIOException().isThrownBy(() -> Tls.connect(banned, server.port(), protocol));
            Tls.connect(stores.peer(), server.port(), protocol);
        }
    }

    @Test
    void aFileThatIsNotNamedIsUntouchedThoughItHasTheSameBytes() throws Exception {
        Path copy = Files.copy(stores.trustStore, folder.resolve("copy.p12"));
        KeyStore loaded = KeyStore.getInstance("PKCS12");
        try (InputStream in = Files.newInputStream(copy)) {
            loaded.load(in, PASSWORD.toCharArray());
        }
        X509TrustManager named = trustIn(load(stores.trustStore));
        X509TrustManager unnamed = trustIn(loaded);

        stores.trust(other);
        ThisJvm.reload();

        assertThat(named.getAcceptedIssuers()).containsExactly(other.certificate());
        assertThat(unnamed.getAcceptedIssuers()).containsExactly(stores.authority.certificate());
        assertThat(unnamed).hasSameClassAs(ThisJvm.withoutTheAgent(() -> trustIn(load(copy))));
    }

    @Test
    void aStoreThatTheProgramAddsToKeepsItsEntriesAndIsReported() throws Exception {
        Path file = trustStore("added-to.p12");
        KeyStore store = load(file);
        store.setCertificateEntry("own", other.certificate());

        assertThat(trustIn(store).getAcceptedIssuers()).hasSize(2);
        assertThat(ThisJvm.attribute(file, "Followed")).isEqualTo(false);
        assertThat(ThisJvm.attribute(file, "NotFollowedReason")).asString().contains("changes its entries");
    }

    @Test
    void aCopyOfTheAuthoritiesIsReported() throws Exception {
        Path file = trustStore("merged.p12");
        trustIn(load(file));
        // The same authority from another source is no copy.
        stores.peer();
        assertThatThrownBy(() -> ThisJvm.attribute(Path.of("merged.p12-2"), "Followed"))
                .isInstanceOf(InstanceNotFoundException.class);
        KeyStore merged = Stores.empty("PKCS12");
        merged.setCertificateEntry("copy", trustIn(load(file)).getAcceptedIssuers()[0]);
        assertThat(ThisJvm.attribute(file, "Followed")).isEqualTo(true);

        trustIn(merged);

        // The first manager still follows, so the report has a bundle of its own.
        assertThat(ThisJvm.attribute(Path.of("merged.p12-2"), "NotFollowedReason"))
                .asString()
                .contains("a copy");
    }

    @Test
    void keysThatAreGivenThroughABuilderAreReported() throws Exception {
        Path file = Stores.replace(folder.resolve("built.p12"), other.issue().pkcs12(PASSWORD));
        ThisJvm.name(file);
        KeyStore.Builder builder =
                KeyStore.Builder.newInstance(load(file), new KeyStore.PasswordProtection(PASSWORD.toCharArray()));

        KeyManagerFactory.getInstance("PKIX").init(new KeyStoreBuilderParameters(builder));

        assertThat(ThisJvm.attribute(file, "NotFollowedReason")).asString().contains("KeyStore.Builder");
    }

    @Test
    void aNewKeyEntryIsNoAnchorWhereTheJvmTakesNoneFromIt() throws Exception {
        Path file = trustStore("combined.p12");
        KeyStore store = load(file);
        TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
        factory.init(new CertPathTrustManagerParameters(new PKIXBuilderParameters(store, null)));
        Identity key = other.issue();
        store.setKeyEntry("key", key.key(), PASSWORD.toCharArray(), key.chain().toArray(X509Certificate[]::new));
        store.setCertificateEntry("added", other.certificate());

        Stores.replace(file, Stores.bytes(store, PASSWORD));
        ThisJvm.reload();

        assertThat(((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers())
                .containsExactlyInAnyOrder(stores.authority.certificate(), other.certificate());
    }

    @Test
    void anObjectsProviderMakesAnotherOfItsKind() throws Exception {
        KeyStore store = load(stores.keyStore);
        Provider ofContexts = stores.programsContext().getProvider();

        assertThat(KeyStore.getInstance(store.getType(), store.getProvider()).getType())
                .isEqualTo("PKCS12");
        assertThat(SSLContext.getInstance("DTLS", ofContexts).getProtocol()).isEqualTo("DTLS");
    }

    @Test
    void aManagerInAContextOfANamedProviderIsReported() throws Exception {
        Path file = trustStore("named-provider.p12");
        SSLContext client = SSLContext.getInstance("TLS", "SunJSSE");
        client.init(null, new X509TrustManager[] {trustIn(load(file))}, null);

        Tls.handshake(client, stores.peer(), false);

        assertThat(ThisJvm.attribute(file, "NotFollowedReason")).asString().contains("resume");
    }

    @Test
    void peersAndRefusalsShowInTheStatus() throws Exception {
        Path file = trustStore("status.p12");
        Identity alice = stores.authority.leaf().subject("CN=alice").issue();
        SSLContext server = stores.programsContext(trustIn(load(file)));
        Tls.handshake(Tls.context(alice, stores.authority), server, true);

        Stores.replace(file, Stores.trustStore("PKCS12", "another password", other));

        assertThat(OpenTypes.openConnections(ThisJvm.attribute(file, "Peers"))).containsKey("CN=alice");
        assertThat(ThisJvm.attribute(file, "InSync")).isEqualTo(false);
        assertThat(ThisJvm.attribute(file, "LastError")).asString().contains("password");
        Tls.handshake(stores.peer(), server, true);
    }

    private Path trustStore(String name) throws Exception {
        Path file = Stores.replace(folder.resolve(name), Stores.trustStore("PKCS12", PASSWORD, stores.authority));
        ThisJvm.name(file);
        return file;
    }

    private record Banning(X509TrustManager usual) implements X509TrustManager {
        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
            usual.checkClientTrusted(chain, authType);
            if (chain[0].getSubjectX500Principal().getName().equals("CN=banned")) {
                throw new CertificateException("banned");
            }
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
            usual.checkServerTrusted(chain, authType);
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return usual.getAcceptedIssuers();
        }
    }
}
