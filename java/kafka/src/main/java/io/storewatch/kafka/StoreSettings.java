package io.storewatch.kafka;

import static org.apache.kafka.common.config.SslConfigs.SSL_KEYMANAGER_ALGORITHM_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_KEYSTORE_CERTIFICATE_CHAIN_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_KEYSTORE_KEY_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_KEYSTORE_LOCATION_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_KEYSTORE_PASSWORD_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_KEYSTORE_TYPE_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_KEY_PASSWORD_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_PROTOCOL_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_PROVIDER_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_SECURE_RANDOM_IMPLEMENTATION_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_TRUSTMANAGER_ALGORITHM_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_TRUSTSTORE_CERTIFICATES_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_TRUSTSTORE_LOCATION_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_TRUSTSTORE_PASSWORD_CONFIG;
import static org.apache.kafka.common.config.SslConfigs.SSL_TRUSTSTORE_TYPE_CONFIG;

import io.storewatch.Bundle;
import io.storewatch.Store;
import java.nio.file.Path;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.errors.InvalidConfigurationException;

/** The {@code ssl.*} settings that decide what a bundle serves and refuses. Equal settings share a bundle. */
final class StoreSettings {
    private static final String PEM = "PEM";
    private static final List<String> KEYS = List.of(
            SSL_KEYSTORE_TYPE_CONFIG,
            SSL_KEYSTORE_LOCATION_CONFIG,
            SSL_KEYSTORE_PASSWORD_CONFIG,
            SSL_KEY_PASSWORD_CONFIG,
            SSL_KEYSTORE_KEY_CONFIG,
            SSL_KEYSTORE_CERTIFICATE_CHAIN_CONFIG,
            SSL_TRUSTSTORE_TYPE_CONFIG,
            SSL_TRUSTSTORE_LOCATION_CONFIG,
            SSL_TRUSTSTORE_PASSWORD_CONFIG,
            SSL_TRUSTSTORE_CERTIFICATES_CONFIG,
            SSL_PROTOCOL_CONFIG,
            SSL_PROVIDER_CONFIG,
            SSL_KEYMANAGER_ALGORITHM_CONFIG,
            SSL_TRUSTMANAGER_ALGORITHM_CONFIG,
            SSL_SECURE_RANDOM_IMPLEMENTATION_CONFIG);

    private final Map<String, Object> values = new HashMap<>();

    /** Refuses the combinations that Kafka's own factory refuses, so that going back to it is always possible. */
    StoreSettings(Map<String, ?> configs) {
        KEYS.forEach(key -> values.put(key, configs.get(key)));
        for (String key : List.of(NameCheck.ALLOW_DN_CHANGES, NameCheck.ALLOW_SAN_CHANGES)) {
            // Parsed on a broker, and text on a client.
            values.put(
                    key, Boolean.parseBoolean(String.valueOf(configs.get(key)).trim()));
        }
        requireWith(SSL_KEYSTORE_KEY_CONFIG, SSL_KEYSTORE_CERTIFICATE_CHAIN_CONFIG);
        requireWith(SSL_KEYSTORE_CERTIFICATE_CHAIN_CONFIG, SSL_KEYSTORE_KEY_CONFIG);
        requireOneSource(
                SSL_KEYSTORE_TYPE_CONFIG,
                SSL_KEYSTORE_LOCATION_CONFIG,
                SSL_KEYSTORE_PASSWORD_CONFIG,
                SSL_KEYSTORE_KEY_CONFIG);
        requireOneSource(
                SSL_TRUSTSTORE_TYPE_CONFIG,
                SSL_TRUSTSTORE_LOCATION_CONFIG,
                SSL_TRUSTSTORE_PASSWORD_CONFIG,
                SSL_TRUSTSTORE_CERTIFICATES_CONFIG);
        if (!PEM.equals(text(SSL_KEYSTORE_TYPE_CONFIG))) {
            requireWith(SSL_KEYSTORE_LOCATION_CONFIG, SSL_KEYSTORE_PASSWORD_CONFIG);
        }
    }

    /** Kafka does not tell a factory its listener, so a bundle goes by its first file. */
    String name() {
        return Stream.of(text(SSL_KEYSTORE_LOCATION_CONFIG), text(SSL_TRUSTSTORE_LOCATION_CONFIG))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse("no files");
    }

    boolean allowsDnChanges() {
        return (Boolean) values.get(NameCheck.ALLOW_DN_CHANGES);
    }

    boolean allowsSanChanges() {
        return (Boolean) values.get(NameCheck.ALLOW_SAN_CHANGES);
    }

    Bundle.Builder describe(Bundle.Builder bundle) {
        return bundle.keyStore(keyStore())
                .trustStore(trustStore())
                .protocol(text(SSL_PROTOCOL_CONFIG))
                .provider(text(SSL_PROVIDER_CONFIG))
                .keyManagerAlgorithm(text(SSL_KEYMANAGER_ALGORITHM_CONFIG))
                .trustManagerAlgorithm(text(SSL_TRUSTMANAGER_ALGORITHM_CONFIG))
                .secureRandom(secureRandom())
                .lenientStart();
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof StoreSettings && values.equals(((StoreSettings) other).values);
    }

    @Override
    public int hashCode() {
        return values.hashCode();
    }

    private Store keyStore() {
        Store store = has(SSL_KEYSTORE_KEY_CONFIG)
                ? Store.of(InlinePem.keyStore(
                        secret(SSL_KEYSTORE_KEY_CONFIG), secret(SSL_KEYSTORE_CERTIFICATE_CHAIN_CONFIG)))
                : file(SSL_KEYSTORE_TYPE_CONFIG, SSL_KEYSTORE_LOCATION_CONFIG, SSL_KEYSTORE_PASSWORD_CONFIG);
        return store == null ? null : store.keyPassword(password(SSL_KEY_PASSWORD_CONFIG));
    }

    private Store trustStore() {
        return has(SSL_TRUSTSTORE_CERTIFICATES_CONFIG)
                ? Store.of(InlinePem.trustStore(secret(SSL_TRUSTSTORE_CERTIFICATES_CONFIG)))
                : file(SSL_TRUSTSTORE_TYPE_CONFIG, SSL_TRUSTSTORE_LOCATION_CONFIG, SSL_TRUSTSTORE_PASSWORD_CONFIG);
    }

    private Store file(String type, String location, String password) {
        return has(location)
                ? Store.at(Path.of(text(location))).type(text(type)).password(password(password))
                : null;
    }

    private SecureRandom secureRandom() {
        String algorithm = text(SSL_SECURE_RANDOM_IMPLEMENTATION_CONFIG);
        try {
            return algorithm == null ? null : SecureRandom.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new InvalidConfigurationException(
                    SSL_SECURE_RANDOM_IMPLEMENTATION_CONFIG + ": " + e.getMessage()
                            + ". Name an algorithm that this JVM has, or remove the setting.",
                    e);
        }
    }

    private void requireOneSource(String type, String location, String password, String inline) {
        boolean pem = PEM.equals(text(type));
        if (has(inline) && !pem) {
            throw new InvalidConfigurationException(inline + " is for PEM only. Set " + type + "=PEM.");
        }
        if (has(inline) && has(location)) {
            throw new InvalidConfigurationException(inline + " and " + location + " are both set. Remove one.");
        }
        if (pem && has(password)) {
            throw new InvalidConfigurationException("A PEM store has no password. Remove " + password + ".");
        }
        requireWith(password, location);
    }

    private void requireWith(String given, String needed) {
        if (has(given) && !has(needed)) {
            throw new InvalidConfigurationException(given + " is set without " + needed + ". Set both or neither.");
        }
    }

    private boolean has(String key) {
        return values.get(key) != null;
    }

    private String text(String key) {
        return (String) values.get(key);
    }

    private String secret(String key) {
        return ((Password) values.get(key)).value();
    }

    private char[] password(String key) {
        return has(key) ? secret(key).toCharArray() : null;
    }
}
