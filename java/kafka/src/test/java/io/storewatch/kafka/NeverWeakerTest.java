package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.StoreFiles.PASSWORD;
import static io.storewatch.kafka.Channels.connect;
import static io.storewatch.kafka.Channels.served;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.NoSuchAlgorithmException;
import java.security.Provider;
import java.security.Security;
import java.security.cert.CertificateException;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.bouncycastle.jcajce.provider.keystore.pkcs12.PKCS12KeyStoreSpi;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Stores that are not simply a file. Each test passes with Kafka's own factory too. */
@ParameterizedClass
@ValueSource(strings = {Factories.STOCK, Factories.OURS})
class NeverWeakerTest {
    private static final String DEFAULT_TRUST = "javax.net.ssl.trustStore";
    private static final String VAULT = "Vault";
    private static final AtomicReference<byte[]> IN_VAULT = new AtomicReference<>();

    private final Authority authority = Authority.create("Authority");
    private final Map<String, String> settings = new HashMap<>();

    @AutoClose
    private final Channels channels = new Channels();

    @TempDir
    Path folder;

    NeverWeakerTest(String factory) {
        settings.put("ssl.engine.factory.class", factory);
    }

    /** A store type whose keys are not in the file that it is given. */
    public static final class VaultStore extends PKCS12KeyStoreSpi.BCPKCS12KeyStore {
        @Override
        public void engineLoad(InputStream ignored, char[] password)
                throws IOException, NoSuchAlgorithmException, CertificateException {
            super.engineLoad(new ByteArrayInputStream(IN_VAULT.get()), password);
        }
    }

    private static final class VaultProvider extends Provider {
        private static final long serialVersionUID = 1L;

        VaultProvider() {
            super(VAULT, "1", "");
            put("KeyStore." + VAULT, VaultStore.class.getName());
        }
    }

    @AfterEach
    void restoreTheJvm() {
        System.clearProperty(DEFAULT_TRUST);
        Security.removeProvider(VAULT);
    }

    @Test
    void aNewClientUsesTheDefaultTrustStoreAsItIsNow() throws Exception {
        Authority next = Authority.create("Next");
        Path file = Stores.replace(folder.resolve("cacerts"), Stores.trustStore("JKS", PASSWORD, authority));
        Files.setLastModifiedTime(file, FileTime.from(Instant.EPOCH));
        System.setProperty(DEFAULT_TRUST, file.toString());
        SSLContext server = Tls.context(authority.issue(), authority);
        connect(channels.client(settings), server);

        Stores.replace(file, Stores.trustStore("JKS", PASSWORD, next));
        connect(channels.client(settings), Tls.context(next.issue(), next));
        assertThatThrownBy(() -> connect(channels.client(settings), server)).isInstanceOf(SSLException.class);

        Path other = Stores.replace(folder.resolve("other"), Stores.trustStore("JKS", PASSWORD, authority));
        System.setProperty(DEFAULT_TRUST, other.toString());
        connect(channels.client(settings), server);
    }

    @Test
    void aProvidersStoreAtDevNullStartsAndIsAskedAgainByEachClient() throws Exception {
        Identity first = useVault(Path.of("/dev/null"));
        assertThat(served(channels.listener("EXTERNAL", settings), null, authority))
                .isEqualTo(first.serial());
        channels.client(settings);

        Identity renewed = renewInVault();

        assertThat(channels.client(settings).sslEngineFactory().keystore().getCertificate(Identity.ALIAS))
                .isEqualTo(renewed.certificate());
    }

    @Test
    void aProvidersStoreIsLoadedAgainWhenItsFileIsTouched() throws Exception {
        Path marker = Files.writeString(folder.resolve("marker"), "vault");
        useVault(marker);
        SslFactory listener = channels.listener("EXTERNAL", settings);
        Identity renewed = renewInVault();

        Files.setLastModifiedTime(marker, FileTime.from(Instant.now().plusSeconds(5)));
        listener.reconfigure(Channels.ofListener("EXTERNAL", settings));

        Wait.until(() -> assertThat(served(listener, null, authority)).isEqualTo(renewed.serial()));
    }

    @Test
    void aProvidersStoreIsOnNoDiskAndSoDoesNotFailTheReloadCommand() throws Exception {
        useVault(Path.of("/dev/null"));
        channels.listener("EXTERNAL", settings);

        String answers = SecurityStores.CALL
                .ask("local", ManagementFactory.getPlatformMBeanServer())
                .toString();

        assertThat(answers)
                .doesNotContain("NOT_FOLLOWED")
                .contains(
                        settings.containsValue(Factories.OURS) ? "\tNONE\tNot followed: its content" : "NOT_INSTALLED");
    }

    @Test
    void anEmptyLocationIsNotTheWorkingFolder() {
        settings.put("ssl.truststore.location", "");

        assertThatThrownBy(() -> channels.client(settings))
                .hasMessageMatching("Failed to load SSL keystore .*|ssl.truststore.location is empty.*");
    }

    private Identity useVault(Path location) {
        Security.addProvider(new VaultProvider());
        settings.putAll(Map.of(
                "ssl.keystore.type", VAULT,
                "ssl.keystore.location", location.toString(),
                "ssl.keystore.password", PASSWORD));
        return renewInVault();
    }

    private Identity renewInVault() {
        Identity identity = authority.issue();
        IN_VAULT.set(identity.pkcs12(PASSWORD));
        return identity;
    }
}
