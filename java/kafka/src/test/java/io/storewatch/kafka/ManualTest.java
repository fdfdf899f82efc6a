package io.storewatch.kafka;

import static io.storewatch.kafka.Channels.served;
import static io.storewatch.kafka.SourcesTest.certManager;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.kafka.MountedSecret;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The smaller examples of docs/kafka.md do what the page says. {@link AuthorityChangeTest} runs the others. */
class ManualTest {
    private static final String PASSWORD = "# A PKCS12 store beside its password";
    private static final String REMOVED = "# The same Secrets without storewatch";
    private static final String SOURCES = "# Public authorities, the company's own, and its revocation list";

    private final Authority authority = Authority.create("Authority");

    @TempDir
    Path root;

    @AutoClose
    private final Channels channels = new Channels();

    @Test
    void noExampleAndNoSettingIsLeftOut() throws IOException {
        String page = Files.readString(Path.of("../../docs/kafka.md"));
        assertThat(Pattern.compile("```properties\n(.*)")
                        .matcher(page)
                        .results()
                        .map(block -> block.group(1)))
                .containsExactlyInAnyOrder(
                        Manual.CONTROLLER, Manual.BROKER, Manual.CLIENT, Manual.HANDOVER, PASSWORD, REMOVED, SOURCES);
        assertThat(page).contains(StaticSettings.KEYS).contains(DynamicSettings.KEYS);
    }

    @Test
    void aStoreChangesTogetherWithItsPassword() throws Exception {
        MountedSecret secret = new MountedSecret(tls("external"), pkcs12(authority.issue(), "first"));
        SslFactory listener = channels.listener("EXTERNAL", Manual.settings(PASSWORD, root));
        Identity renewed = authority.issue();

        secret.update(pkcs12(renewed, "second"));

        Wait.until(() -> assertThat(served(listener, null, authority)).isEqualTo(renewed.serial()));
    }

    @Test
    void kafkasOwnFactoryServesTheSameSecrets() throws Exception {
        Identity identity = authority.issue();
        new MountedSecret(tls("external"), certManager(identity, authority));
        new MountedSecret(tls("external-trust"), Map.of("ca.crt", Stores.pem(authority)));
        Map<String, String> settings = Manual.settings(REMOVED, root);
        settings.putAll(Map.of("ssl.engine.factory.class", Factories.STOCK, "ssl.client.auth", "required"));

        assertThat(served(channels.listener("EXTERNAL", settings), authority.issue(), authority))
                .isEqualTo(identity.serial());
    }

    @Test
    void severalSourcesAreOneTrustStore() throws Exception {
        Identity revoked = authority.issue();
        Map<String, String> settings =
                StoreFiles.create(tls(""), authority.issue(), authority).settings();
        Files.write(tls("company-ca.pem"), Stores.pem(authority));
        Files.write(tls("company.crl"), authority.revoke(revoked));
        settings.keySet().removeIf(key -> key.startsWith("ssl.truststore."));
        settings.putAll(Manual.settings(SOURCES, root));
        settings.put("ssl.client.auth", "required");

        SslFactory listener = channels.listener("EXTERNAL", settings);

        served(listener, authority.issue(), authority);
        assertThatThrownBy(() -> served(listener, revoked, authority)).isInstanceOf(SSLException.class);
        assertThat(listener.sslEngineFactory().truststore().size()).isGreaterThan(1);
    }

    private Path tls(String name) {
        return root.resolve("etc/kafka/tls").resolve(name);
    }

    private static Map<String, byte[]> pkcs12(Identity identity, String password) {
        return Map.of("keystore.p12", identity.pkcs12(password), "password", password.getBytes(UTF_8));
    }
}
