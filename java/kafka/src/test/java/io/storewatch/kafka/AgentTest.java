package io.storewatch.kafka;

import static io.storewatch.fixtures.AgentStores.PASSWORD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.AgentJar;
import io.storewatch.fixtures.AgentStores;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.HttpsProvider;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Unchecked;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.Distribution;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Signature;
import java.security.interfaces.RSAPublicKey;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.ObjectName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The ports that Kafka opens without the engine factory, under the agent and beside the factory. */
@Tag("deployment")
class AgentTest {
    private static final String PLAIN = "PLAINTEXT";

    private final Identity signer =
            Authority.create("provider").leaf().keyAlgorithm("RSA").issue();

    @TempDir
    Path folder;

    @ParameterizedTest
    @MethodSource(ChildJvm.OLD_AND_NEW_JAVA)
    void oauthsClientsAndConnectsListenerFollow(Path java) throws Exception {
        AgentStores stores = new AgentStores(folder.resolve("broker"));
        try (HttpsProvider tokens = new HttpsProvider(stores.peer(), () -> Unchecked.get(this::token));
                HttpsProvider keys = new HttpsProvider(stores.peer(), this::keySet);
                Broker broker = new Broker(1)
                        .javaHome(java)
                        .jvmOption(AgentJar.option(stores.keyStore, stores.trustStore))
                        .jvmOption(
                                "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=" + tokens.url() + "," + keys.url())
                        .listener(Broker.CONTROLLER, PLAIN, Map.of())
                        .listener(Broker.INTERNAL, PLAIN, Map.of())
                        .listener("OAUTH", "SASL_SSL", oauth(stores, tokens, keys))
                        .start()) {
            stores.assertClientFollows(List.of(tokens, keys));

            // The listener has the same files through the factory.
            assertThat(broker.jmx().queryNames(new ObjectName("io.storewatch:type=Bundle,*"), null))
                    .hasSize(3);
            Wait.until(() -> assertThat(List.of(
                            broker.meters().successes("key_store"),
                            broker.meters().successes("trust_store")))
                    .containsExactly(1L, 2L));
            assertThat(broker.log()).doesNotContain("is not followed");

            assertConnectFollows(java, broker);
        }
    }

    private void assertConnectFollows(Path java, Broker broker) throws IOException {
        AgentStores stores = new AgentStores(folder.resolve("connect"));
        int port = Ports.free();
        List<String> settings = Stream.concat(
                        ssl(stores).entrySet().stream().map(setting -> "listeners.https." + setting),
                        Stream.of(
                                "listeners=https://127.0.0.1:" + port,
                                "listeners.https.ssl.client.auth=required",
                                "bootstrap.servers=" + broker.address(Broker.INTERNAL),
                                "plugin.discovery=service_load",
                                "key.converter=org.apache.kafka.connect.storage.StringConverter",
                                "value.converter=org.apache.kafka.connect.storage.StringConverter",
                                "offset.storage.file.filename=" + folder.resolve("offsets")))
                .toList();
        Path file = Files.write(folder.resolve("connect.properties"), settings);
        try (ChildJvm worker = ChildJvm.of("org.apache.kafka.connect.cli.ConnectStandalone", file.toString())
                .javaHome(java)
                .classPath(Distribution.withConnect().classPath())
                .options(stores.agentOption())
                .start()) {
            worker.awaitLine("Kafka Connect started");

            stores.assertServerFollows(port, AgentStores.HTTP_REQUEST);

            assertThat(worker.output()).doesNotContain("not followed");
        }
    }

    private static Map<String, String> oauth(AgentStores stores, HttpsProvider tokens, HttpsProvider keys) {
        String classes = "org.apache.kafka.common.security.oauthbearer.OAuthBearer";
        String options = ssl(stores).entrySet().stream()
                .map(setting -> setting.getKey() + "=\"" + setting.getValue() + "\"")
                .collect(Collectors.joining(" "));
        Map<String, String> settings = new HashMap<>(ssl(stores));
        settings.put("sasl.enabled.mechanisms", "OAUTHBEARER");
        settings.put(
                "oauthbearer.sasl.jaas.config",
                classes + "LoginModule required clientId=\"broker\" clientSecret=\"none\" " + options + ";");
        settings.put("oauthbearer.sasl.login.callback.handler.class", classes + "LoginCallbackHandler");
        settings.put("oauthbearer.sasl.server.callback.handler.class", classes + "ValidatorCallbackHandler");
        settings.put("sasl.oauthbearer.token.endpoint.url", tokens.url());
        settings.put("sasl.oauthbearer.jwks.endpoint.url", keys.url());
        settings.put("sasl.oauthbearer.jwks.endpoint.refresh.ms", "500");
        settings.put("sasl.oauthbearer.expected.audience", "kafka");
        settings.put("sasl.oauthbearer.expected.issuer", "provider");
        // It renews the token, as every client does. A listener has it by default only if brokers dial it.
        settings.put(
                "oauthbearer.sasl.login.class",
                classes.replace(".OAuthBearer", ".internals.OAuthBearer") + "RefreshingLogin");
        settings.put("sasl.login.refresh.min.period.seconds", "0");
        settings.put("sasl.login.refresh.buffer.seconds", "0");
        return settings;
    }

    private static Map<String, String> ssl(AgentStores stores) {
        return Map.of(
                "ssl.keystore.location",
                stores.keyStore.toString(),
                "ssl.keystore.password",
                PASSWORD,
                "ssl.truststore.location",
                stores.trustStore.toString(),
                "ssl.truststore.password",
                PASSWORD);
    }

    private String keySet() {
        RSAPublicKey key = (RSAPublicKey) signer.certificate().getPublicKey();
        return "{\"keys\":[{\"kty\":\"RSA\",\"kid\":\"1\",\"n\":\"%s\",\"e\":\"%s\"}]}"
                .formatted(
                        base64(key.getModulus().toByteArray()),
                        base64(key.getPublicExponent().toByteArray()));
    }

    /** It is so near the end of its life that the broker keeps asking, yet outlasts a slow start. */
    private String token() throws GeneralSecurityException {
        long now = Instant.now().getEpochSecond();
        String claims = "{\"sub\":\"broker\",\"aud\":\"kafka\",\"iss\":\"provider\",\"iat\":%d,\"exp\":%d}"
                .formatted(now - 70, now + 20);
        String signed =
                base64("{\"alg\":\"RS256\",\"kid\":\"1\"}".getBytes(UTF_8)) + "." + base64(claims.getBytes(UTF_8));
        Signature signature = Signature.getInstance("SHA256withRSA");
        signature.initSign(signer.key());
        signature.update(signed.getBytes(UTF_8));
        return "{\"access_token\":\"" + signed + "." + base64(signature.sign()) + "\"}";
    }

    private static String base64(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }
}
