package io.storewatch.kafka;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.config.types.Password;

/** A password or inline PEM, and the files that it came from. Two that have the same files are equal. */
final class SecretSetting {
    static final List<String> NAMES = List.of(
            SslConfigs.SSL_KEYSTORE_PASSWORD_CONFIG,
            SslConfigs.SSL_KEY_PASSWORD_CONFIG,
            SslConfigs.SSL_KEYSTORE_KEY_CONFIG,
            SslConfigs.SSL_KEYSTORE_CERTIFICATE_CHAIN_CONFIG,
            SslConfigs.SSL_TRUSTSTORE_PASSWORD_CONFIG,
            SslConfigs.SSL_TRUSTSTORE_CERTIFICATES_CONFIG);

    private final String name;
    private final Password given;
    private final List<Path> files;
    private final String property;
    private final String notFollowed;

    private SecretSetting(String name, Password given, List<Path> files, String property, String notFollowed) {
        this.name = name;
        this.given = given;
        this.files = files;
        this.property = property;
        this.notFollowed = notFollowed;
    }

    /** One that cannot change behind Kafka's back. */
    static SecretSetting fixed(String name, Password given) {
        return new SecretSetting(name, given, List.of(), null, null);
    }

    static SecretSetting notFollowed(String name, Password given, String why) {
        return new SecretSetting(name, given, List.of(), null, name + " " + why);
    }

    /** The whole of these files or, unless {@code property} is null, that entry of a properties file. */
    static SecretSetting inFiles(String name, Password given, List<Path> files, String property) {
        return new SecretSetting(name, given, List.copyOf(files), property, null);
    }

    String name() {
        return name;
    }

    /** What Kafka gave the factory, which may be older than the files. */
    Password given() {
        return given;
    }

    List<Path> files() {
        return files;
    }

    boolean isFixed() {
        return files.isEmpty() && notFollowed == null;
    }

    boolean isWholeFiles() {
        return !files.isEmpty() && property == null;
    }

    Optional<String> notFollowed() {
        return Optional.ofNullable(notFollowed);
    }

    /** The value that Kafka would take from a file with this text. */
    String extract(String text) {
        if (property == null) {
            return text.trim();
        }
        Properties properties = new Properties();
        try {
            properties.load(new StringReader(text));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        String value = properties.getProperty(property);
        if (value == null) {
            throw new IllegalArgumentException(files.get(0) + " has no entry " + property);
        }
        return value.trim();
    }

    /** What Kafka would be given at a restart. */
    Password read() throws IOException {
        return files.isEmpty() ? given : new Password(extract(text()));
    }

    boolean isOnDisk() {
        try {
            // Whatever separates several files in the setting is white space.
            return files.size() == 1
                    ? read().equals(given)
                    : text().replaceAll("\\s", "").equals(given.value().replaceAll("\\s", ""));
        } catch (IOException | IllegalArgumentException e) {
            return false;
        }
    }

    /** Whether the file starts with the password. Kafka trims white space at both ends, and storewatch at the last. */
    boolean isPlainPasswordFile() {
        try {
            return isWholeFiles() && !text().matches("(?s)\\s.*");
        } catch (IOException e) {
            // Loading the store will say what is wrong with the file.
            return isWholeFiles();
        }
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof SecretSetting && identity().equals(((SecretSetting) other).identity());
    }

    @Override
    public int hashCode() {
        return identity().hashCode();
    }

    private List<Object> identity() {
        return files.isEmpty()
                ? List.of(given, Objects.toString(notFollowed, ""))
                : List.of(files, Objects.toString(property, ""));
    }

    private String text() throws IOException {
        StringBuilder text = new StringBuilder();
        for (Path file : files) {
            text.append(Files.readString(file));
        }
        return text.toString();
    }
}
