package io.storewatch.kafka;

import static io.storewatch.internal.NotFollowed.IS_IN_PROVIDER;
import static io.storewatch.internal.NotFollowed.IS_TEXT;
import static io.storewatch.internal.NotFollowed.PASSWORD_REMEDY;

import io.storewatch.Store;
import io.storewatch.StoreKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.errors.InvalidConfigurationException;

/** The settings of one store: {@code ssl.keystore.*} or {@code ssl.truststore.*}. */
final class StoreSettings {
    private static final String BEFORE_REMOVAL = " Join its parts in one file before you take storewatch out.";
    private static final String PEM = "PEM";
    private static final String SYSTEM = "system";
    private static final Set<String> USUAL_TYPES = Set.of("PKCS12", "JKS", PEM);

    private final StoreKind kind;
    private final String prefix;
    private final String type;
    private final String location;
    private final SecretSetting password;
    private final SecretSetting keyPassword;
    private final SecretSetting inlineKey;
    private final SecretSetting inlineCertificates;

    /** Refuses the combinations that Kafka's own factory refuses. {@code secrets} gives null for what is not set. */
    StoreSettings(StoreKind kind, Map<String, ?> configs, Function<String, SecretSetting> secrets) {
        this.kind = kind;
        prefix = hasKeys() ? "ssl.keystore." : "ssl.truststore.";
        type = (String) configs.get(prefix + "type");
        location = (String) configs.get(prefix + "location");
        password = secrets.apply(prefix + "password");
        keyPassword = hasKeys() ? secrets.apply(SslConfigs.SSL_KEY_PASSWORD_CONFIG) : null;
        inlineKey = hasKeys() ? secrets.apply(SslConfigs.SSL_KEYSTORE_KEY_CONFIG) : null;
        inlineCertificates = secrets.apply(inlineCertificatesName());
        requirePath();
        requireOneSource();
        requirePassword();
    }

    StoreKind kind() {
        return kind;
    }

    Optional<String> location() {
        return Optional.ofNullable(location);
    }

    /** The file behind inline PEM that is followed. */
    Optional<Path> inlineFile() {
        return followsInline() ? Optional.of(inlineCertificates.files().get(0)) : Optional.empty();
    }

    Stream<SecretSetting> secrets() {
        return Stream.of(password, keyPassword, inlineKey, inlineCertificates).filter(Objects::nonNull);
    }

    /** Whether a security provider supplies the content, and no file shows when that changes. */
    boolean isOutsideFiles() {
        return location != null && !isUsualType() && (type.equalsIgnoreCase("PKCS11") || isDevice(Path.of(location)));
    }

    /** Null if none is set. */
    Store store() {
        if (location != null) {
            return sources().stream().map(this::source).reduce(Store::and).orElseThrow();
        }
        return inlineCertificates == null ? null : withPasswords(inline());
    }

    /** Why a change of this store, or of what opens it, would go unnoticed. */
    Optional<String> notFollowed() {
        if (isOutsideFiles()) {
            return Optional.of("its content comes from the provider of the type " + type + IS_IN_PROVIDER);
        }
        if (inlineCertificates != null && !followsInline()) {
            return Optional.of(whyInlineIsFixed());
        }
        return Stream.of(password, keyPassword)
                .filter(secret -> secret != null && !secret.isFixed() && !secret.isPlainPasswordFile())
                .map(secret ->
                        secret.notFollowed().orElse(secret.name() + " is not alone in its file") + PASSWORD_REMEDY)
                .findFirst();
    }

    /** Why Kafka's own factory could not take this location, whatever is in it. */
    Optional<String> unknownToKafka() {
        if (location == null) {
            return Optional.empty();
        }
        if (sources().size() > 1 || isSystem(location)) {
            return Optional.of("Kafka takes the path of one file." + BEFORE_REMOVAL);
        }
        return Files.isDirectory(Path.of(location))
                ? Optional.of("it is a folder." + BEFORE_REMOVAL)
                : Optional.empty();
    }

    /** The files that Kafka would parse by itself, and not through a security provider. */
    List<Path> filesOfUsualType() {
        if (location != null) {
            return isUsualType() ? List.of(Path.of(location)) : List.of();
        }
        return followsInline() ? inlineCertificates.files() : List.of();
    }

    /** What Kafka's own factory would be given for this store at a restart. */
    Map<String, Object> atRestart() throws IOException {
        Map<String, Object> settings = new HashMap<>();
        settings.put(prefix + "type", type);
        settings.put(prefix + "location", location);
        for (SecretSetting secret : secrets().collect(Collectors.toList())) {
            settings.put(secret.name(), secret.read());
        }
        return settings;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof StoreSettings && identity().equals(((StoreSettings) other).identity());
    }

    @Override
    public int hashCode() {
        return identity().hashCode();
    }

    private List<Object> identity() {
        List<Object> identity =
                new ArrayList<>(Arrays.asList(type, location, password, keyPassword, inlineKey, inlineCertificates));
        if (isInline() && !followsInline()) {
            // The text is what is served, whatever file it once came from.
            identity.add(inlineCertificates.given());
            identity.add(inlineKey == null ? null : inlineKey.given());
        }
        return identity;
    }

    private boolean isInline() {
        return inlineCertificates != null;
    }

    private boolean hasKeys() {
        return kind == StoreKind.KEY_STORE;
    }

    private boolean isUsualType() {
        return type == null || USUAL_TYPES.contains(type.toUpperCase(Locale.ROOT));
    }

    /** A path that Kafka would have opened keeps its meaning, commas and all. */
    private List<String> sources() {
        if (hasKeys() || Files.exists(Path.of(location))) {
            return List.of(location);
        }
        List<String> sources = List.of(location.split("\\s*,\\s*", -1));
        if (sources.contains("")) {
            throw new InvalidConfigurationException(prefix + "location has an empty entry. Give files, folders or "
                    + SYSTEM + ", with commas between.");
        }
        return sources;
    }

    private boolean isSystem(String source) {
        return !hasKeys() && source.equals(SYSTEM) && !Files.exists(Path.of(source));
    }

    private Store source(String source) {
        if (isSystem(source)) {
            return Store.system();
        }
        Path path = Path.of(source);
        return withPasswords(Store.at(path).type(Files.isDirectory(path) ? null : type));
    }

    private Store withPasswords(Store plain) {
        Store store = plain;
        if (password != null) {
            store = password.isPlainPasswordFile() && !isOutsideFiles()
                    ? store.passwordFile(password.files().get(0))
                    : store.password(password.given().value().toCharArray());
        }
        if (keyPassword != null) {
            store = keyPassword.isPlainPasswordFile() && !isOutsideFiles()
                    ? store.keyPasswordFile(keyPassword.files().get(0))
                    : store.keyPassword(keyPassword.given().value().toCharArray());
        }
        return store;
    }

    private boolean followsInline() {
        if (inlineCertificates == null || !inlineCertificates.isWholeFiles()) {
            return false;
        }
        return !hasKeys()
                || (inlineKey.isWholeFiles()
                        && inlineKey.files().size() == 1
                        && inlineCertificates.files().size() == 1);
    }

    private Store inline() {
        if (followsInline()) {
            Store store = inlineCertificates.files().stream()
                    .map(Store::at)
                    .reduce(Store::and)
                    .orElseThrow();
            return hasKeys() ? store.keyFile(inlineKey.files().get(0)) : store;
        }
        String certificates = inlineCertificates.given().value();
        return Store.of(
                hasKeys()
                        ? InlinePem.keyStore(inlineKey.given().value(), certificates)
                        : InlinePem.trustStore(certificates));
    }

    private String whyInlineIsFixed() {
        List<SecretSetting> parts = hasKeys() ? List.of(inlineKey, inlineCertificates) : List.of(inlineCertificates);
        if (parts.stream().allMatch(SecretSetting::isFixed)) {
            return parts.get(0).name() + IS_TEXT;
        }
        SecretSetting obstacle = parts.stream()
                .filter(part -> !part.isWholeFiles() || part.files().size() > 1)
                .findFirst()
                .orElseThrow();
        return obstacle.notFollowed().orElse(obstacle.name() + " is not the whole of one file")
                + ", so the store is loaded once. Give it as ${dir:FOLDER:FILE}, or set " + prefix + "location.";
    }

    private String inlineCertificatesName() {
        return hasKeys()
                ? SslConfigs.SSL_KEYSTORE_CERTIFICATE_CHAIN_CONFIG
                : SslConfigs.SSL_TRUSTSTORE_CERTIFICATES_CONFIG;
    }

    /** The location names the bundle in logs and MBeans, so it must be known to be no key before anything else. */
    private void requirePath() {
        // As a path it would be the working folder, and whatever certificates lie there would be trusted.
        if (location != null && location.isBlank()) {
            throw new InvalidConfigurationException(prefix + "location is empty. Give a path, or remove the setting.");
        }
        if (location != null && InlinePem.isContent(location)) {
            throw new InvalidConfigurationException(prefix + "location holds the content of a store, which is not shown"
                    + " here. Give a path, or put PEM in " + (hasKeys() ? "ssl.keystore.key and " : "")
                    + inlineCertificatesName() + ".");
        }
    }

    private void requireOneSource() {
        if (hasKeys()) {
            requireWith(inlineKey, SslConfigs.SSL_KEYSTORE_KEY_CONFIG, inlineCertificates, inlineCertificatesName());
            requireWith(inlineCertificates, inlineCertificatesName(), inlineKey, SslConfigs.SSL_KEYSTORE_KEY_CONFIG);
        }
        if (isInline() && !PEM.equals(type)) {
            throw new InvalidConfigurationException(
                    inlineCertificatesName() + " is for PEM only. Set " + prefix + "type=PEM.");
        }
        if (isInline() && location != null) {
            throw new InvalidConfigurationException(
                    inlineCertificatesName() + " and " + prefix + "location are both set. Remove one.");
        }
    }

    private void requirePassword() {
        if (PEM.equals(type) && password != null) {
            throw new InvalidConfigurationException("A PEM store has no password. Remove " + prefix + "password.");
        }
        requireWith(password, prefix + "password", location, prefix + "location");
        if (!hasKeys() || location == null || password != null || PEM.equals(type)) {
            return;
        }
        // A folder needs none, and a path that leads nowhere has a better message when it is loaded.
        if (Files.isRegularFile(Path.of(location)) || isOutsideFiles()) {
            throw new InvalidConfigurationException(prefix + "location is set without " + prefix
                    + "password. Set it, or" + " for a PEM file set " + prefix + "type=PEM.");
        }
    }

    private static void requireWith(Object given, String givenName, Object needed, String neededName) {
        if (given != null && needed == null) {
            throw new InvalidConfigurationException(
                    givenName + " is set without " + neededName + ". Set both or neither.");
        }
    }

    private static boolean isDevice(Path path) {
        return Files.exists(path) && !Files.isRegularFile(path) && !Files.isDirectory(path);
    }
}
