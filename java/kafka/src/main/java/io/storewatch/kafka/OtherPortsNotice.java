package io.storewatch.kafka;

import io.storewatch.internal.OtherPorts;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.config.types.Password;

/** Warns of the TLS ports that Kafka opens without asking the engine factory, as far as a factory's settings show them. */
final class OtherPortsNotice {
    private static final List<String> LOCATIONS =
            List.of(SslConfigs.SSL_KEYSTORE_LOCATION_CONFIG, SslConfigs.SSL_TRUSTSTORE_LOCATION_CONFIG);
    private static final Pattern JAAS_LOCATION =
            Pattern.compile("ssl\\.(?:key|trust)store\\.location[\"']?\\s*=\\s*(\"[^\"]*\"|'[^']*'|[^\\s;]+)");
    private static final Pattern ENDPOINT =
            Pattern.compile("(.+\\.)?sasl\\.oauthbearer\\.(token|jwks)\\.endpoint\\.url");

    private OtherPortsNotice() {}

    /** A Connect worker hands all its settings to its own clients. */
    static void log(Map<String, ?> originals) {
        OtherPorts.warnOfJmx();
        warnOfConnect(originals, "listeners", "Kafka Connect's REST listener");
        warnOfConnect(originals, "admin.listeners", "Kafka Connect's admin listener");
        if (originals.entrySet().stream()
                .anyMatch(setting -> ENDPOINT.matcher(setting.getKey()).matches() && hasHttps(setting.getValue()))) {
            OtherPorts.warn("OAUTHBEARER's HTTPS client", oauthStores(originals));
        }
    }

    /** Kafka would go on to fail with a {@link ClassCastException}, and leave the factory open. */
    static void refuseOauthClient() {
        if (KafkaInternals.isForOauthClient()) {
            throw new ConfigException("OAUTHBEARER's HTTPS client works only with Kafka's own engine factory. Remove "
                    + SslConfigs.SSL_ENGINE_FACTORY_CLASS_CONFIG + " from the options in "
                    + SaslConfigs.SASL_JAAS_CONFIG + " or the JAAS file. To have that client's stores followed, start"
                    + " the JVM with -javaagent:storewatch-agent.jar=FILE,FILE.");
        }
    }

    private static void warnOfConnect(Map<String, ?> originals, String listeners, String port) {
        // A broker's listener may be called HTTPS too.
        if (!hasHttps(originals.get(listeners)) || originals.containsKey("process.roles")) {
            return;
        }
        // Connect takes the prefixed settings alone as soon as there is one.
        String own = listeners + ".https.";
        String prefix = originals.keySet().stream().anyMatch(key -> key.startsWith(own)) ? own : "";
        OtherPorts.warn(
                port,
                LOCATIONS.stream()
                        .map(key -> Objects.toString(originals.get(prefix + key), null))
                        .collect(Collectors.toList()));
    }

    /** They are options of the login module. Without any, the client uses the JVM's default stores. */
    private static List<String> oauthStores(Map<String, ?> originals) {
        List<String> stores = new ArrayList<>();
        originals.forEach((key, value) -> {
            if (key.endsWith(SaslConfigs.SASL_JAAS_CONFIG)) {
                JAAS_LOCATION
                        .matcher(value instanceof Password ? ((Password) value).value() : String.valueOf(value))
                        .results()
                        .forEach(option -> stores.add(option.group(1).replaceAll("^[\"']|[\"']$", "")));
            }
        });
        return stores.isEmpty()
                ? Stream.of("javax.net.ssl.keyStore", "javax.net.ssl.trustStore")
                        .map(System::getProperty)
                        .collect(Collectors.toList())
                : stores;
    }

    private static boolean hasHttps(Object addresses) {
        return String.valueOf(addresses).toLowerCase(Locale.ROOT).contains("https://");
    }
}
