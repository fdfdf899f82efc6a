package io.storewatch.kafka;

import static io.storewatch.kafka.Channels.attribute;
import static io.storewatch.kafka.Channels.served;
import static io.storewatch.kafka.SourcesTest.certManager;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.MountedSecret;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.provider.DirectoryConfigProvider;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.apache.kafka.common.network.ConnectionMode;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Passwords and inline PEM that Kafka's config providers took from files. */
class ConfigProvidersTest {
    private final Authority authority = Authority.create("Authority");
    private final Identity first = authority.issue();
    private final Identity renewed = authority.issue();
    private final Map<String, String> settings = new HashMap<>(Map.of(
            "config.providers", "dir,file,vault",
            "config.providers.dir.class", DirectoryConfigProvider.class.getName(),
            "config.providers.file.class", FileConfigProvider.class.getName(),
            "config.providers.vault.class", Vault.class.getName()));

    @AutoClose
    private final Channels channels = new Channels();

    @AutoClose
    private final Logs logs = Logs.capture();

    @TempDir
    Path folder;

    /** A provider of which storewatch knows nothing. */
    public static final class Vault extends DirectoryConfigProvider {}

    @Test
    void aPasswordIsFollowedWithItsStoreOnItsOwnListener() throws Exception {
        MountedSecret one = keyStoreSecret("one", "listener.name.one.", "${dir:%s:password}");
        keyStoreSecret("two", "listener.name.two.", "${dir:%s:password}");
        SslFactory listenerOne = channels.listener("ONE", settings);
        SslFactory listenerTwo = channels.listener("TWO", settings);

        one.update(keyStore(renewed, "second"));

        awaitRenewed(listenerOne);
        assertThat(served(listenerTwo, null, authority)).isEqualTo(first.serial());
        assertThat(attribute(one.file("key.p12"), "Followed")).isEqualTo(true);
        assertThat(attribute(one.file("key.p12"), "FailureCount")).isEqualTo(0L);
    }

    @Test
    void aChannelOpenedLaterWithTheOldPasswordGetsTheStoreInService() throws Exception {
        MountedSecret secret = keyStoreSecret("tls", "", "${dir:%s:password}");
        Map<String, Object> readAtStart = Channels.ofListener("EXTERNAL", settings);
        SslFactory listener = channels.listener("EXTERNAL", settings);
        secret.update(keyStore(renewed, "second"));
        awaitRenewed(listener);

        try (SslFactory later = new SslFactory(ConnectionMode.SERVER)) {
            later.configure(readAtStart);

            assertThat(served(later, null, authority)).isEqualTo(renewed.serial());
        }
    }

    @Test
    void aBrokerThatHasForgottenItsReferencesFindsThemInItsServerProperties() throws Exception {
        MountedSecret secret = keyStoreSecret("tls", "", "${dir:%s:password}");
        // What a broker's settings are like once a dynamic config has been applied.
        String reference = settings.put("ssl.keystore.password", "first-password");
        Path file = Files.writeString(folder.resolve("my server.properties"), "ssl.keystore.password=" + reference);
        String command = System.setProperty("sun.java.command", "kafka.Kafka " + file + " --override node.id=1");
        SslFactory listener;
        try {
            listener = channels.listener("EXTERNAL", settings);
        } finally {
            System.setProperty("sun.java.command", command);
        }

        secret.update(keyStore(renewed, "second"));

        awaitRenewed(listener);
    }

    @Test
    void aPasswordFirstSetByAlterConfigsSaysThatItIsNotFollowed() throws Exception {
        keyStoreSecret("old", "", "first-password");
        SslFactory listener = channels.listener("EXTERNAL", settings);
        MountedSecret moved = keyStoreSecret("new", "", "${dir:%s:password}");
        moved.update(keyStore(renewed, "second"));

        listener.reconfigure(Channels.ofListener("EXTERNAL", settings));

        awaitRenewed(listener);
        requireNotFollowed(moved.file("key.p12"), "ssl.keystore.password was set by AlterConfigs");
    }

    @Test
    void aPasswordInAPropertiesFileSaysThatItIsNotFollowed() throws Exception {
        MountedSecret secret = keyStoreSecret("tls", "", "${file:%s/jksPassword.txt:jksPassword}");

        assertThat(served(channels.listener("EXTERNAL", settings), null, authority))
                .isEqualTo(first.serial());
        requireNotFollowed(secret.file("key.p12"), "ssl.keystore.password is not alone in its file");
    }

    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aPipeThatKafkaHasDrainedIsNotReadAgain() throws Exception {
        MountedSecret secret = keyStoreSecret("tls", "", "${file:%s/pipe:password}");
        String pipe = secret.folder().resolve("pipe").toString();
        assertThat(new ProcessBuilder("mkfifo", pipe).start().waitFor()).isZero();
        Process writer = new ProcessBuilder("sh", "-c", "echo password=first-password > \"$0\"", pipe).start();
        try {
            channels.client(settings);
        } finally {
            writer.destroy();
        }

        requireNotFollowed(secret.file("key.p12"), "does not come from a regular file");
    }

    @Test
    void aPasswordWithSpacesAfterItIsFollowed() throws Exception {
        MountedSecret secret = keyStoreSecret("tls", "", "${dir:%s:password}");
        secret.update(Map.of("key.p12", first.pkcs12("one"), "password", "one \n".getBytes(UTF_8)));
        SslFactory listener = channels.listener("EXTERNAL", settings);

        secret.update(Map.of("key.p12", renewed.pkcs12("two"), "password", "two\t".getBytes(UTF_8)));

        awaitRenewed(listener);
    }

    @Test
    void theReloadCommandFailsOnlyForAStoreThatMayHaveChangedUnread() throws Exception {
        keyStoreSecret("pkcs12", "", "${vault:%s:password}");
        settings.put("ssl.truststore.type", "PEM");
        settings.put("ssl.truststore.certificates", new String(Stores.pem(authority), UTF_8));
        channels.client(settings);
        assertThat(reload())
                .hasSize(2)
                .allMatch(answer -> answer.succeeded() && answer.toString().contains("\tNONE\tNot followed: ssl."));

        settings.keySet().removeIf(key -> key.startsWith("ssl."));
        inlineSecret("vault");
        channels.client(settings);

        assertThat(reload())
                .filteredOn(answer -> !answer.succeeded())
                .extracting(ReloadAnswer::errorCode)
                .containsExactly("NOT_FOLLOWED", "NOT_FOLLOWED");
    }

    @Test
    void aClientFollowsItsPassword() throws Exception {
        MountedSecret secret = keyStoreSecret("tls", "", "${dir:%s:password}");
        settings.put("ssl.truststore.type", "PEM");
        settings.put("ssl.truststore.certificates", new String(Stores.pem(authority), UTF_8));
        SslFactory client = channels.client(settings);

        secret.update(keyStore(renewed, "second"));

        Wait.until(() -> assertThat(Channels.connect(client, Tls.context(authority.issue(), authority))
                        .session()
                        .getLocalCertificates())
                .startsWith(renewed.certificate()));
    }

    @Test
    void inlinePemIsFollowed() throws Exception {
        MountedSecret secret = inlineSecret("dir");
        SslFactory listener = channels.listener("EXTERNAL", settings);
        Authority other = Authority.create("Other");

        secret.update(certManager(renewed, other));

        Wait.until(() -> assertThat(served(listener, other.issue(), authority)).isEqualTo(renewed.serial()));
        assertThat(attribute(secret.file("tls.crt"), "Followed")).isEqualTo(true);
    }

    @Test
    void inlineAuthoritiesFromSeveralFilesAreFollowed() throws Exception {
        inlineSecret("dir");
        Path more = Stores.replace(folder.resolve("more.crt"), Stores.pem(Authority.create("More")));
        settings.merge("ssl.truststore.certificates", " ${dir:" + folder + ":more.crt}", String::concat);
        SslFactory listener = channels.listener("EXTERNAL", settings);
        Authority other = Authority.create("Other");

        Stores.replace(more, Stores.pem(other));

        Wait.until(() -> assertThat(served(listener, other.issue(), authority)).isEqualTo(first.serial()));
    }

    @Test
    void inlinePemOfAnotherProviderSaysThatItIsNotFollowed() throws Exception {
        inlineSecret("vault");

        assertThat(served(channels.listener("EXTERNAL", settings), authority.issue(), authority))
                .isEqualTo(first.serial());
        requireNotFollowed("no files", "ssl.keystore.key comes from a config provider");
    }

    @Test
    void inlinePemInAPropertiesFileSaysThatItIsNotFollowed() throws Exception {
        String pem = new String(Stores.pem(authority), UTF_8).replace("\n", "\\n");
        Path file = Files.writeString(folder.resolve("tls.properties"), "ca=" + pem);
        settings.put("ssl.truststore.type", "PEM");
        settings.put("ssl.truststore.certificates", "${file:" + file + ":ca}");

        channels.client(settings);

        requireNotFollowed("no files", "ssl.truststore.certificates is not the whole of one file");
    }

    @Test
    void aPasswordOfAnotherProviderSaysSoAndItsStoreIsStillFollowed() throws Exception {
        MountedSecret secret = keyStoreSecret("tls", "", "${vault:%s:password}");
        SslFactory listener = channels.listener("EXTERNAL", settings);
        requireNotFollowed(secret.file("key.p12"), "ssl.keystore.password comes from a config provider");

        secret.update(keyStore(renewed, "first-password"));

        awaitRenewed(listener);
    }

    private MountedSecret keyStoreSecret(String name, String prefix, String password) throws IOException {
        MountedSecret secret = new MountedSecret(folder.resolve(name), keyStore(first, "first-password"));
        settings.put(prefix + "ssl.keystore.location", secret.file("key.p12").toString());
        settings.put(prefix + "ssl.keystore.password", password.formatted(secret.folder()));
        return secret;
    }

    private static Map<String, byte[]> keyStore(Identity identity, String password) {
        return Map.of(
                "key.p12", identity.pkcs12(password),
                "password", (password + "\n").getBytes(UTF_8),
                "jksPassword.txt", ("# Written by an operator\njksPassword=" + password + "\n").getBytes(UTF_8));
    }

    private MountedSecret inlineSecret(String provider) throws IOException {
        MountedSecret secret = new MountedSecret(folder.resolve("tls"), certManager(first, authority));
        String reference = "${" + provider + ":" + secret.folder() + ":";
        settings.putAll(Map.of(
                "ssl.client.auth",
                "required",
                "ssl.keystore.type",
                "PEM",
                "ssl.keystore.key",
                reference + "tls.key}",
                "ssl.keystore.certificate.chain",
                reference + "tls.crt}",
                "ssl.truststore.type",
                "PEM",
                "ssl.truststore.certificates",
                reference + "ca.crt}"));
        return secret;
    }

    private static List<ReloadAnswer> reload() throws Exception {
        return SecurityStores.CALL.ask("local", ManagementFactory.getPlatformMBeanServer()).stream()
                .map(ReloadAnswer::new)
                .toList();
    }

    private void awaitRenewed(SslFactory listener) {
        Wait.until(() -> assertThat(served(listener, null, authority)).isEqualTo(renewed.serial()));
    }

    private void requireNotFollowed(Object bundle, String reason) throws Exception {
        assertThat(attribute(bundle, "Followed")).isEqualTo(false);
        assertThat((String) attribute(bundle, "NotFollowedReason")).contains(reason);
        assertThat(logs.warnings()).anyMatch(line -> line.contains(reason));
        assertThat(logs.all()).noneMatch(line -> line.contains("first-password") || line.contains("BEGIN"));
    }
}
