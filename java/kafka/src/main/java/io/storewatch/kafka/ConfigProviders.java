package io.storewatch.kafka;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.ConfigTransformer;
import org.apache.kafka.common.config.provider.DirectoryConfigProvider;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.apache.kafka.common.config.types.Password;

/** Traces a value that Kafka has filled in, such as {@code ${dir:/etc/tls:password}}, back to its file. */
final class ConfigProviders {
    private static final Pattern REFERENCE = ConfigTransformer.DEFAULT_PATTERN;
    private static final Pattern PROVIDER_CLASS = Pattern.compile("config\\.providers\\.(.+)\\.class");
    private static final String DIRECTORY = DirectoryConfigProvider.class.getName();
    private static final String PROPERTIES = FileConfigProvider.class.getName();
    private static final String ENVIRONMENT = "org.apache.kafka.common.config.provider.EnvVarConfigProvider";

    private final Map<String, String> classes = new HashMap<>();
    /** By setting, without the listener's prefix. */
    private final Map<String, String> references = new HashMap<>();

    private final boolean traceable;

    ConfigProviders(Map<String, ?> configs, Map<String, ?> originals, String prefix, boolean ofNode) {
        originals.forEach((key, value) -> PROVIDER_CLASS
                .matcher(key)
                .results()
                .forEach(found ->
                        classes.put(found.group(1), String.valueOf(value).trim())));
        if (classes.isEmpty()) {
            traceable = true;
            return;
        }
        Optional<Map<?, ?>> unresolved = KafkaInternals.unresolved(configs);
        Optional<Map<?, ?>> onDisk = ofNode ? KafkaInternals.serverProperties() : Optional.empty();
        onDisk.ifPresent(settings -> collect(settings, originals, prefix));
        unresolved.ifPresent(settings -> collect(settings, originals, prefix));
        traceable =
                ofNode ? !prefix.isEmpty() && (onDisk.isPresent() || !references.isEmpty()) : unresolved.isPresent();
    }

    /** A value is {@code altered} if it has come by AlterConfigs, whose text a factory is never shown. */
    SecretSetting trace(String setting, Password value, boolean altered) {
        String text = references.get(setting);
        if (text == null && altered && !classes.isEmpty()) {
            return SecretSetting.notFollowed(
                    setting,
                    value,
                    "was set by AlterConfigs, not in server.properties, and may come from a config provider");
        }
        if (text == null) {
            return traceable
                    ? SecretSetting.fixed(setting, value)
                    : SecretSetting.notFollowed(
                            setting, value, "may come from a config provider, and storewatch cannot tell from where");
        }
        List<MatchResult> found = REFERENCE.matcher(text).results().collect(Collectors.toList());
        if (allOf(found, ENVIRONMENT)) {
            return SecretSetting.fixed(setting, value);
        }
        boolean property = found.size() == 1 && allOf(found, PROPERTIES);
        if (!property && !allOf(found, DIRECTORY)) {
            return SecretSetting.notFollowed(setting, value, "comes from a config provider that is asked only once");
        }
        if (!REFERENCE.matcher(text).replaceAll("").isBlank()) {
            return SecretSetting.notFollowed(setting, value, "mixes a config provider's value with other text");
        }
        List<Path> files = new ArrayList<>();
        for (MatchResult reference : found) {
            String path = reference.group(3) == null ? "" : reference.group(3);
            files.add(property ? Path.of(path) : Path.of(path, reference.group(4)));
        }
        // Kafka has drained a pipe, so a second read would wait for ever.
        if (!files.stream().allMatch(Files::isRegularFile)) {
            return SecretSetting.notFollowed(setting, value, "does not come from a regular file");
        }
        SecretSetting traced = SecretSetting.inFiles(
                setting, value, files, property ? found.get(0).group(4) : null);
        return traced.isOnDisk()
                ? traced
                : SecretSetting.notFollowed(
                        setting,
                        value,
                        "differs from " + files.get(0) + ", since AlterConfigs has set it or the file changed during"
                                + " start-up");
    }

    private void collect(Map<?, ?> unresolved, Map<String, ?> originals, String prefix) {
        for (String setting : SecretSetting.NAMES) {
            Object text = unresolved.get(originals.containsKey(prefix + setting) ? prefix + setting : setting);
            if (text instanceof String
                    && REFERENCE
                            .matcher((String) text)
                            .results()
                            .anyMatch(found -> classes.containsKey(found.group(1)))) {
                references.put(setting, (String) text);
            }
        }
    }

    private boolean allOf(List<MatchResult> found, String providerClass) {
        return found.stream().allMatch(reference -> providerClass.equals(classes.get(reference.group(1))));
    }
}
