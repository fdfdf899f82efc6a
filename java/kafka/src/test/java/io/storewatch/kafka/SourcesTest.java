package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.StoreFiles.PASSWORD;
import static io.storewatch.kafka.Channels.attribute;
import static io.storewatch.kafka.Channels.served;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.kafka.MountedSecret;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.bouncycastle.util.Arrays;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a location may be: a folder, several sources, revocation lists. */
class SourcesTest {
    private static final String TRUST = "ssl.truststore.location";
    private static final String STRICT = "security.store.revocation.strict.enable";

    private final Authority authority = Authority.create("Authority");
    private final Authority other = Authority.create("Other");
    private final Identity first = authority.issue();
    private StoreFiles stores;
    private Map<String, String> settings;

    @AutoClose
    private final Channels channels = new Channels();

    @AutoClose
    private final Logs logs = Logs.capture();

    @TempDir
    Path folder;

    @BeforeEach
    void writeStores() throws IOException {
        stores = StoreFiles.create(folder.resolve("stores"), first, authority);
        settings = stores.settings();
        settings.put("ssl.client.auth", "required");
    }

    @Test
    void eachListenerServesItsOwnFolderWithNoOtherSetting() throws Exception {
        Map<String, String> folders = new HashMap<>(Map.of("ssl.client.auth", "required"));
        MountedSecret one = new MountedSecret(folder.resolve("one"), certManager(first, authority));
        Identity second = other.issue();
        MountedSecret two = new MountedSecret(folder.resolve("two"), certManager(second, other));
        for (String store : List.of("keystore", "truststore")) {
            folders.put(
                    "listener.name.one.ssl." + store + ".location", one.folder().toString());
            folders.put(
                    "listener.name.two.ssl." + store + ".location", two.folder().toString());
        }
        SslFactory listenerOne = channels.listener("ONE", folders);
        SslFactory listenerTwo = channels.listener("TWO", folders);

        Identity renewed = authority.issue();
        one.update(certManager(renewed, authority));

        Wait.until(() ->
                assertThat(served(listenerOne, authority.issue(), authority)).isEqualTo(renewed.serial()));
        assertThat(served(listenerTwo, other.issue(), other)).isEqualTo(second.serial());
        requireRefused(listenerOne, other.issue());
    }

    @Test
    void authoritiesComeAndGoInAFolderBesideAStore() throws Exception {
        Path more = Files.createDirectory(folder.resolve("more"));
        Stores.replace(more.resolve("third.crt"), Stores.pem(Authority.create("Third")));
        settings.put(TRUST, stores.trustStore() + ", " + more);
        SslFactory listener = channels.listener("EXTERNAL", settings);
        requireRefused(listener, other.issue());

        Stores.replace(more.resolve("other.crt"), Stores.pem(other));
        Wait.until(() -> served(listener, other.issue(), authority));
        Files.delete(more.resolve("other.crt"));

        Wait.until(() -> requireRefused(listener, other.issue()));
        assertThat(served(listener, authority.issue(), authority)).isEqualTo(first.serial());
    }

    @Test
    void systemAddsTheRootsOfTheJvm() throws Exception {
        TrustManagerFactory jvm = TrustManagerFactory.getInstance("PKIX");
        jvm.init((KeyStore) null);
        settings.put(TRUST, "system," + stores.trustStore());

        KeyStore trusted = channels.client(settings).sslEngineFactory().truststore();

        assertThat(trusted.getCertificateAlias(authority.certificate())).isNotNull();
        assertThat(((X509TrustManager) jvm.getTrustManagers()[0]).getAcceptedIssuers())
                .isNotEmpty()
                .allSatisfy(
                        root -> assertThat(trusted.getCertificateAlias(root)).isNotNull());
    }

    @Test
    void aPathWithACommaIsStillOnePath() throws Exception {
        settings.put(
                TRUST,
                Files.copy(stores.trustStore(), folder.resolve("a,b.p12")).toString());

        assertThat(served(channels.listener("EXTERNAL", settings), authority.issue(), authority))
                .isEqualTo(first.serial());
    }

    @Test
    void aMistakeInTheSourcesIsNamed() {
        settings.put(TRUST, stores.trustStore() + ",");
        assertThatThrownBy(() -> channels.client(settings)).hasMessageContainingAll(TRUST, "empty entry");
        settings.put(TRUST, stores.trustStore() + "," + folder.resolve("missing.pem"));
        assertThatThrownBy(() -> channels.client(settings)).hasMessageContaining("missing.pem");
    }

    @ParameterizedTest
    @ValueSource(strings = {"file", "folder", "second source"})
    void aListTurnsAwayARevokedClient(String where) throws Exception {
        Path file = Files.createDirectory(folder.resolve("trust")).resolve("trust.pem");
        byte[] head = where.equals("second source") ? new byte[0] : Stores.pem(authority);
        Stores.replace(file, Arrays.concatenate(head, authority.revoke()));
        settings.put(
                TRUST,
                switch (where) {
                    case "file" -> file.toString();
                    case "folder" -> file.getParent().toString();
                    default -> stores.trustStore() + "," + file;
                });
        // The inter-broker check must not hold up a revocation, even of this broker's own key.
        SslFactory listener = channels.listener("INTERNAL", settings);
        Identity revoked = authority.issue();
        served(listener, revoked, authority);

        Stores.replace(file, Arrays.concatenate(head, Stores.pem(other), authority.revoke(revoked, first)));

        Wait.until(() -> requireRefused(listener, revoked));
        assertThat(served(listener, authority.issue(), authority)).isEqualTo(first.serial());
    }

    @Test
    void strictRevocationIsSetForEachListener() throws Exception {
        stores.trust(authority, other);
        settings.put(TRUST, stores.trustStore() + "," + Stores.replace(folder.resolve("crl.pem"), authority.revoke()));
        settings.put(STRICT, "true");
        settings.put("listener.name.lax." + STRICT, "false");
        SslFactory strict = channels.listener("STRICT", settings);
        SslFactory lax = channels.listener("LAX", settings);

        assertThat(served(strict, authority.issue(), authority)).isEqualTo(first.serial());
        requireRefused(strict, other.issue());
        assertThat(served(lax, other.issue(), authority)).isEqualTo(first.serial());
    }

    @Test
    void strictChecksRefuseALeafWithoutItsIntermediateOnTheirOwnListener() throws Exception {
        Authority intermediate = authority.intermediate("Intermediate");
        Identity whole = intermediate.issue();
        stores.present(whole);
        settings.put("listener.name.strict.security.store.strict.enable", "true");
        SslFactory strict = channels.listener("STRICT", settings);
        SslFactory lax = channels.listener("LAX", settings);
        Identity renewed = intermediate.issue();

        stores.present(new Identity(renewed.key(), List.of(renewed.certificate())));

        Wait.until(
                () -> assertThat(attribute(stores.keyStore(), "FailureCount")).isEqualTo(1L));
        assertThat(served(strict, first, authority)).isEqualTo(whole.serial());
        Wait.until(() -> assertThat(served(lax, first, intermediate)).isEqualTo(renewed.serial()));
    }

    @Test
    void aMistypedStrictRevocationStopsAClient() {
        settings.put(STRICT, "yes");

        assertThatThrownBy(() -> channels.client(settings)).hasMessageContainingAll(STRICT, "true or false");
    }

    @Test
    void theStatusNamesTheListenersOfABundle() throws Exception {
        channels.listener("INTERNAL", settings);
        SslFactory external = channels.listener("EXTERNAL", settings);
        assertThat(attribute(stores.keyStore(), "Listeners")).isEqualTo("EXTERNAL,INTERNAL");

        external.close();

        assertThat(attribute(stores.keyStore(), "Listeners")).isEqualTo("INTERNAL");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ssl.keystore.location", TRUST})
    void aKeyGivenAsAPathIsNotEchoed(String setting) {
        Base64.Encoder base64 = Base64.getEncoder();
        String pem = new String(first.keyPem(), US_ASCII);
        for (String text : List.of(
                pem,
                pem.replace('\n', ' '),
                base64.encodeToString(first.keyPem()),
                base64.encodeToString(first.key().getEncoded()),
                base64.encodeToString(first.pkcs12(PASSWORD)),
                base64.encodeToString(first.jks(PASSWORD)))) {
            settings.put(setting, text);
            String part = text.substring(40, 70);

            Throwable thrown = catchThrowable(() -> channels.client(settings));

            assertThat(thrown)
                    .hasMessageContaining(setting)
                    .hasMessageNotContaining(part)
                    .hasNoCause();
            assertThat(logs.all()).noneMatch(line -> line.contains(part));
        }
    }

    static Map<String, byte[]> certManager(Identity identity, Authority authority) {
        return Map.of("tls.key", identity.keyPem(), "tls.crt", identity.chainPem(), "ca.crt", Stores.pem(authority));
    }

    private void requireRefused(SslFactory listener, Identity client) {
        assertThatThrownBy(() -> served(listener, client, authority)).isInstanceOf(SSLException.class);
    }
}
