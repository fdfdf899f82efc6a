package io.storewatch.kafka;

import static org.apache.kafka.common.config.SslConfigs.SSL_KEYMANAGER_ALGORITHM_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_PROTOCOL_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_PROVIDER_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_SECURE_RANDOM_IMPLEMENTATION_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_TRUSTMANAGER_ALGORITHM_CONFIG;

import io.storewatch.Bundle;
import io.storewatch.Generation;
import io.storewatch.StoreKind;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidConfigurationException;

/** The settings that decide what a bundle serves and refuses. Equal settings share a bundle. */
final class BundleSettings {
    static final String ALLOW_DN_CHANGES = "ssl.allow.dn.changes";
    static final String ALLOW_SAN_CHANGES = "ssl.allow.san.changes";

    private final StoreSettings keys;
    private final StoreSettings trust;
    private final String protocol;
    private final String provider;
    private final String keyManagerAlgorithm;
    private final String trustManagerAlgorithm;
    private final SecureRandom random;
    private final boolean allowsDnChanges;
    private final boolean allowsSanChanges;
    private final StaticSettings options;
    private final List<Object> identity;

    BundleSettings(Map<String, ?> configs, Channel channel, Function<String, SecretSetting> secrets) {
        keys = new StoreSettings(StoreKind.KEY_STORE, configs, secrets);
        trust = new StoreSettings(StoreKind.TRUST_STORE, configs, secrets);
        protocol = text(configs, SSL_PROTOCOL_CONFIG, "TLS");
        provider = text(configs, SSL_PROVIDER_CONFIG, null);
        // Always named, since the choice among several keys is then the JVM's, as it is in Kafka.
        keyManagerAlgorithm = text(configs, SSL_KEYMANAGER_ALGORITHM_CONFIG, KeyManagerFactory.getDefaultAlgorithm());
        trustManagerAlgorithm =
                text(configs, SSL_TRUSTMANAGER_ALGORITHM_CONFIG, TrustManagerFactory.getDefaultAlgorithm());
        String randomAlgorithm = text(configs, SSL_SECURE_RANDOM_IMPLEMENTATION_CONFIG, null);
        random = secureRandom(randomAlgorithm);
        allowsDnChanges = isTrue(configs, ALLOW_DN_CHANGES);
        allowsSanChanges = isTrue(configs, ALLOW_SAN_CHANGES);
        options = channel.staticSettings();
        identity = Arrays.asList(
                keys,
                trust,
                protocol,
                provider,
                keyManagerAlgorithm,
                trustManagerAlgorithm,
                randomAlgorithm,
                allowsDnChanges,
                allowsSanChanges,
                options,
                // A program may point the JVM at other default roots between two clients.
                System.getProperty("javax.net.ssl.trustStore"),
                System.getProperty("javax.net.ssl.trustStoreType"),
                System.getProperty("javax.net.ssl.trustStorePassword"),
                // Each new client asks the provider afresh, since nothing shows whether an open one is up to date.
                channel.isClient() && (keys.isOutsideFiles() || trust.isOutsideFiles()) ? new Object() : null);
    }

    /** Several listeners may share a bundle, so it goes by its first file. */
    String name() {
        return keys.location()
                .or(trust::location)
                .or(() -> keys.inlineFile().or(trust::inlineFile).map(Path::toString))
                .orElse("no files");
    }

    List<StoreSettings> stores() {
        return List.of(keys, trust);
    }

    boolean allowsDnChanges() {
        return allowsDnChanges;
    }

    boolean allowsSanChanges() {
        return allowsSanChanges;
    }

    Bundle.Builder describe(Bundle.Builder bundle) {
        return bundle.keyStore(keys.store())
                .trustStore(trust.store())
                .strict(options.strict())
                .strictRevocation(options.strictRevocation())
                .handover(options.handover())
                .disconnect(options.disconnect())
                // A request that names a bad file must be refused, whatever was once good at that path.
                .lastGoodDir(KafkaInternals.isValidatingRequest() ? null : options.lastGoodDir())
                .protocol(protocol)
                .provider(provider)
                .keyManagerAlgorithm(keyManagerAlgorithm)
                .trustManagerAlgorithm(trustManagerAlgorithm)
                .secureRandom(random);
    }

    /** A context that shares its sessions with no other. */
    SSLContext newContext(KeyManager[] keyManagers, TrustManager[] trustManagers) {
        try {
            SSLContext context =
                    provider == null ? SSLContext.getInstance(protocol) : SSLContext.getInstance(protocol, provider);
            context.init(keyManagers, trustManagers, random);
            return context;
        } catch (GeneralSecurityException e) {
            throw new KafkaException(e);
        }
    }

    /** A context for a trial handshake. It resumes no session, records no peer, and knows of no revocation list. */
    SSLContext trialContext(Generation generation) {
        return newContext(generation.keyManagers(), trustManagers(generation.trustStore()));
    }

    /** Managers that trust these authorities, and know of no revocation list. */
    TrustManager[] trustManagers(KeyStore trusted) {
        try {
            TrustManagerFactory factory = TrustManagerFactory.getInstance(trustManagerAlgorithm);
            factory.init(trusted);
            return factory.getTrustManagers();
        } catch (GeneralSecurityException e) {
            throw new KafkaException(e);
        }
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof BundleSettings && identity.equals(((BundleSettings) other).identity);
    }

    @Override
    public int hashCode() {
        return identity.hashCode();
    }

    private static String text(Map<String, ?> configs, String key, String unset) {
        return Objects.toString(configs.get(key), unset);
    }

    /** Parsed on a broker, and text on a client. */
    private static boolean isTrue(Map<String, ?> configs, String key) {
        return Boolean.parseBoolean(text(configs, key, "").trim());
    }

    private static SecureRandom secureRandom(String algorithm) {
        try {
            return algorithm == null ? null : SecureRandom.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new InvalidConfigurationException(
                    SSL_SECURE_RANDOM_IMPLEMENTATION_CONFIG + ": " + e.getMessage()
                            + ". Name an algorithm that this JVM has, or remove the setting.",
                    e);
        }
    }
}
