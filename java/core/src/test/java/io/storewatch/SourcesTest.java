package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Folders, several sources, the JVM's own authorities, and several keys. */
class SourcesTest extends WithReloader {
    private static final String DEFAULT_TRUST = "javax.net.ssl.trustStore";

    private final Authority other = Authority.create("other");

    @Test
    void aFolderServesItsPairAndTrustsTheAuthoritiesThatComeAndGo() throws Exception {
        Path secret = Files.createDirectory(folder.resolve("secret"));
        Identity identity = authority.issue();
        put("secret/tls.key", identity.keyPem());
        put("secret/tls.crt", Stores.pem(List.of(identity.certificate())));
        put("secret/ca.crt", Stores.pem(authority));
        Bundle bundle = reloader.bundle("server")
                .keyStore(Store.at(secret))
                .trustStore(Store.at(secret))
                .lenientStart()
                .register();
        assertThat(served(bundle)).isEqualTo(identity.serial());

        put("secret/other.crt", Stores.pem(other));
        await(() -> trusted(bundle).size() == 2);
        Files.delete(secret.resolve("ca.crt"));

        await(() -> trusted(bundle).equals(List.of(other.certificate())));
    }

    @Test
    void eachSourceKeepsItsOwnPasswordAndIsFollowed() {
        Store first = Store.at(put("first", Stores.trustStore("JCEKS", "one", authority)));
        Store second = Store.at(put("second", Stores.trustStore("PKCS12", "two", authority)));
        Bundle bundle = reloader.bundle("client")
                .trustStore(first.password("one".toCharArray()).and(second.password("two".toCharArray())))
                .register();
        assertThat(trusted(bundle)).containsExactly(authority.certificate());

        rotate(bundle, "second", Stores.trustStore("PKCS12", "two", other));

        assertThat(trusted(bundle)).containsExactlyInAnyOrder(authority.certificate(), other.certificate());
    }

    @Test
    void anEmptyPathIsNotTheWorkingFolder() {
        Bundle.Builder bundle = reloader.bundle("unset").trustStore(Store.at(Path.of("")));

        assertThatThrownBy(bundle::register).hasMessageContaining("a path is empty");
    }

    @Test
    void theJvmsRootsCanBeOneOfTheSources() {
        List<X509Certificate> usual = trusted(reloader.bundle("usual").register());

        for (Store both :
                List.of(Store.system().and(trust(authority)), trust(authority).and(Store.system()))) {
            try (Bundle bundle = reloader.bundle("both").trustStore(both).register()) {
                assertThat(trusted(bundle))
                        .containsAll(usual)
                        .contains(authority.certificate())
                        .hasSize(usual.size() + 1);
            }
        }
    }

    @Test
    void aBundleWithoutATrustStoreFollowsTheJvmsDefault() throws Exception {
        Authority expired = Authority.selfSigned().subject("CN=old").expired().authority();
        SystemProperty.with(
                DEFAULT_TRUST, put("cacerts", Stores.trustStore("JKS", PASSWORD, authority, expired)), () -> {
                    Bundle bundle = reloader.bundle("client").register();
                    assertThat(trusted(bundle))
                            .containsExactlyInAnyOrder(authority.certificate(), expired.certificate());
                    assertThat(bundle.reload()).isEmpty();
                    assertThat(logs.warnings()).isEmpty();

                    rotate(bundle, "cacerts", Stores.trustStore("JKS", PASSWORD, other));
                    assertThat(trusted(bundle)).containsExactly(other.certificate());
                    assertThat(bundle.current().trustStore()).isNull();

                    put("cacerts", new byte[] {1, 2, 3, 4, 5});
                    assertThat(refusals(bundle.reload())).hasSize(1);
                    assertThat(bundle.status().inSync()).isFalse();
                    assertThat(trusted(bundle)).containsExactly(other.certificate());
                });
    }

    @Test
    void anEmptyDefaultTrustStoreStopsNoServer() throws Exception {
        Identity identity = authority.issue();
        SystemProperty.with(DEFAULT_TRUST, put("cacerts", Stores.trustStore("JKS", PASSWORD)), () -> {
            Bundle bundle =
                    reloader.bundle("server").keyStore(keys(identity.pem())).register();

            assertThat(served(bundle)).isEqualTo(identity.serial());
            assertThat(trusted(bundle)).isEmpty();
            assertThat(bundle.status().notFollowed().get(StoreKind.TRUST_STORE)).contains("no valid authority");
        });
    }

    @Test
    void aDefaultTrustStoreThatAppearsLaterTakesOverForGood() throws Exception {
        List<X509Certificate> usual = trusted(reloader.bundle("usual").register());
        SystemProperty.with(DEFAULT_TRUST, folder.resolve("late/roots"), () -> {
            Bundle bundle = reloader.bundle("client").register();
            assertThat(trusted(bundle)).containsExactlyInAnyOrderElementsOf(usual);
            assertThat(bundle.status().inSync()).isTrue();

            Files.createDirectory(folder.resolve("late"));
            rotate(bundle, "late/roots", Stores.trustStore("JKS", PASSWORD, authority));
            assertThat(trusted(bundle)).containsExactly(authority.certificate());
            rotate(bundle, "late/roots", Stores.trustStore("JKS", PASSWORD, other));

            Files.delete(folder.resolve("late/roots"));
            assertThat(refusals(bundle.reload())).containsExactly(ErrorCode.NOT_FOUND);
            assertThat(bundle.status().lastError().orElseThrow()).hasMessageContaining("late/roots");
            assertThat(trusted(bundle)).containsExactly(other.certificate());
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"PKCS12", "JCEKS"})
    void theKeyForTheServerNameIsServedUnlessAnAlgorithmIsNamed(String type) throws Exception {
        Map<String, Identity> entries = new LinkedHashMap<>();
        entries.put("Wild", authority.leaf().names("*.example.org").issue());
        entries.put("Exact", authority.leaf().names("A.example.org").issue());
        entries.put(
                "Rsa", authority.leaf().names("rsa.example").keyAlgorithm("RSA").issue());
        Store keys = keys(Stores.keyStore(type, PASSWORD, PASSWORD, entries));
        Bundle byName = reloader.bundle("by name").keyStore(keys).register();
        Bundle asBefore = reloader.bundle("as before")
                .keyStore(keys)
                .keyManagerAlgorithm("SunX509")
                .register();
        BigInteger usual = served(asBefore);

        Map<String, String> expected = Map.of("a.EXAMPLE.org", "Exact", "b.example.org", "Wild", "rsa.example", "Rsa");
        for (Map.Entry<String, String> name : expected.entrySet()) {
            assertThat(servedTo(name.getKey(), byName))
                    .isEqualTo(entries.get(name.getValue()).serial());
            assertThat(servedTo(name.getKey(), asBefore)).isEqualTo(usual);
        }
        assertThat(servedTo("unknown.example", byName)).isEqualTo(usual);
        assertThat(served(byName)).isEqualTo(usual);
    }

    @Test
    void aKeyForClientsOnlyIsNotChosenByItsName() throws Exception {
        Identity server = authority.leaf().names("*.example.org").issue();
        Identity client = authority.leaf().names("a.example.org").clientOnly().issue();
        Bundle bundle = reloader.bundle("server")
                .keyStore(Store.of(server.pem()).and(Store.of(client.pem())))
                .register();

        assertThat(servedTo("a.example.org", bundle)).isEqualTo(server.serial());
    }

    @Test
    void aLeafWhoseIntermediateIsOnlyInTheTrustStoreGetsAWarning() {
        Authority intermediate = authority.intermediate("intermediate");
        Identity identity = intermediate.issue();

        reloader.bundle("server")
                .keyStore(keys(new Identity(identity.key(), List.of(identity.certificate())).pem()))
                .trustStore(trust(authority, intermediate))
                .register();

        assertThat(logs.warnings()).anyMatch(line -> line.contains("sent without its intermediate CN=intermediate"));
    }

    private BigInteger servedTo(String name, Bundle bundle) throws SSLException {
        SSLEngine client = Tls.context(null, authority).createSSLEngine();
        client.setUseClientMode(true);
        SSLParameters parameters = client.getSSLParameters();
        parameters.setServerNames(List.of(new SNIHostName(name)));
        client.setSSLParameters(parameters);
        SSLEngine server = bundle.sslContext().createSSLEngine();
        server.setUseClientMode(false);
        return Tls.handshake(client, server).serial();
    }

    private static List<X509Certificate> trusted(Bundle bundle) {
        return List.of(((X509TrustManager) bundle.current().trustManagers()[0]).getAcceptedIssuers());
    }
}
