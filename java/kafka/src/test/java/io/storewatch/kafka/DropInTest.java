package io.storewatch.kafka;

import static io.storewatch.kafka.Factories.OURS;
import static io.storewatch.kafka.Factories.STOCK;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.Broker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.network.ConnectionMode;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Gives Kafka's factory and ours the same settings, on listeners of one broker and as clients, and compares. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DropInTest {
    private static final String REFUSED = "refused";
    private static final String SECRET = "secret";
    private static final List<String> PROTOCOLS = List.of("SSL", "SASL_SSL");

    private final Authority authority = Authority.create("Authority");
    private final Authority unknown = Authority.create("Unknown");
    private final Identity identity = authority.issue();
    private final Identity trustedPeer = authority.issue();
    private final Identity unknownPeer = unknown.issue();
    private final List<Row> rows = new ArrayList<>();
    private Path folder;
    private Broker broker;

    /** {@code admits} has a + or a - for each client of {@link #asServer}, so that failing alike is not enough. */
    private record Row(int number, String name, String admits, Map<String, String> settings) {
        String listener(String protocol, String factory) {
            return protocol + "_" + number + (factory.equals(OURS) ? "_OURS" : "_STOCK");
        }

        @Override
        public String toString() {
            return name;
        }
    }

    private void fillTable() throws Exception {
        String key = new String(identity.keyPem(), US_ASCII);
        String chain = new String(identity.chainPem(), US_ASCII);
        String trusted = new String(Stores.pem(authority), US_ASCII);
        Map<String, String> keys = file("keystore", "PKCS12", identity.pkcs12(SECRET), SECRET);
        Map<String, String> trust =
                file("truststore", "PKCS12", Stores.trustStore("PKCS12", SECRET, authority), SECRET);
        Map<String, String> usual = join(keys, trust);
        Map<String, Identity> several = Map.of(
                "one", identity,
                "two", authority.issue(),
                "three", authority.leaf().keyAlgorithm("RSA").issue());
        Map<String, String> severalKeys =
                file("keystore", "PKCS12", Stores.keyStore("PKCS12", SECRET, SECRET, several), SECRET);

        row("PKCS12", "++--", usual);
        row("client certificate requested", "++++", usual, Map.of("ssl.client.auth", "requested"));
        row("no client certificate", "++++", usual, Map.of("ssl.client.auth", "none"));
        row("no trust store", "----", keys);
        row("no trust store, no client certificate", "++++", keys, Map.of("ssl.client.auth", "none"));
        row("no stores", "----");
        row(
                "JKS with a key password, trust store without a password",
                "++--",
                file("keystore", "JKS", Stores.keyStore("JKS", SECRET, "other", Map.of("key", identity)), SECRET),
                Map.of("ssl.key.password", "other"),
                file("truststore", "JKS", Stores.trustStore("JKS", SECRET, authority), null));
        row("PKCS12 declared as JKS", "++--", usual, Map.of("ssl.keystore.type", "JKS", "ssl.truststore.type", "JKS"));
        row(
                "JCEKS",
                "++--",
                file("keystore", "JCEKS", Stores.keyStore("JCEKS", SECRET, SECRET, Map.of("key", identity)), SECRET),
                file("truststore", "JCEKS", Stores.trustStore("JCEKS", SECRET, authority), SECRET));
        row(
                "PEM files",
                "++--",
                file("keystore", "PEM", identity.pem(), null),
                file("truststore", "PEM", Stores.pem(authority), null));
        // Of several certificates on one line Kafka reads only the last, so this chain is the leaf alone.
        String leaf = new String(Stores.pem(List.of(identity.certificate())), US_ASCII);
        row("inline PEM on one line", "++--", inline(oneLine(key), oneLine(leaf), oneLine(trusted)));
        row("inline PEM, the whole file twice", "++--", inline(key + chain, key + chain, trusted));
        row(
                "inline PEM, encrypted",
                "++--",
                inline(encryptedKey(), chain, trusted),
                Map.of("ssl.key.password", SECRET));
        row("several keys", "++--", severalKeys, trust);
        row(
                "several keys, of which the cipher suite picks one",
                "-+--",
                severalKeys,
                trust,
                Map.of("ssl.cipher.suites", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"));
        row("TLS 1.3 alone", "+---", usual, Map.of("ssl.enabled.protocols", "TLSv1.3"));
        row("TLS 1.2 context", "-+--", usual, Map.of("ssl.protocol", "TLSv1.2", "ssl.enabled.protocols", "TLSv1.2"));
        row(
                "named provider, algorithms and randomness",
                "++--",
                usual,
                Map.of(
                        "ssl.provider", "SunJSSE",
                        "ssl.keymanager.algorithm", "PKIX",
                        "ssl.trustmanager.algorithm", "SunX509",
                        "ssl.secure.random.implementation", "SHA1PRNG"));
        row("no host name check", "++--", usual, Map.of("ssl.endpoint.identification.algorithm", ""));
        row(
                "a key that does not match still starts",
                "----",
                file("keystore", "JKS", identity.withKeyOf(trustedPeer).jks(SECRET), SECRET),
                trust);
        row(
                "an expired certificate still starts",
                "----",
                file("keystore", "JKS", authority.leaf().expired().issue().jks(SECRET), SECRET),
                trust);
        row(
                "an empty trust store still starts",
                "++++",
                keys,
                file("truststore", "JKS", Stores.trustStore("JKS", SECRET), SECRET),
                Map.of("ssl.client.auth", "none"));
    }

    @BeforeAll
    void startBroker(@TempDir Path folder) throws Exception {
        this.folder = folder;
        fillTable();
        broker = new Broker(1)
                .listener(Broker.CONTROLLER, "PLAINTEXT", Map.of())
                .listener(Broker.INTERNAL, "PLAINTEXT", Map.of())
                .set("num.network.threads", 1)
                .set("sasl.enabled.mechanisms", "PLAIN");
        for (Row row : rows) {
            for (String protocol : PROTOCOLS) {
                for (String factory : List.of(STOCK, OURS)) {
                    Map<String, String> own = Map.of(
                            "ssl.engine.factory.class",
                            factory,
                            "plain.sasl.jaas.config",
                            "org.apache.kafka.common.security.plain.PlainLoginModule required;");
                    broker.listener(row.listener(protocol, factory), protocol, join(row.settings(), own));
                }
            }
        }
        broker.start();
    }

    @AfterAll
    void stopBroker() throws IOException {
        broker.close();
    }

    List<Row> rows() {
        return rows;
    }

    @ParameterizedTest
    @MethodSource("rows")
    void handshakesAreTheSame(Row row) {
        for (String protocol : PROTOCOLS) {
            List<String> ours = asServer(broker.port(row.listener(protocol, OURS)));
            assertThat(ours).as(protocol).isEqualTo(asServer(broker.port(row.listener(protocol, STOCK))));
            assertThat(ours.stream().map(outcome -> outcome.equals(REFUSED) ? "-" : "+"))
                    .as(protocol)
                    .containsExactly(row.admits().split("", 0));
        }
        assertThat(asClient(OURS, row)).isEqualTo(asClient(STOCK, row));
    }

    Stream<Map<String, String>> badSettings() {
        Map<String, String> usual = rows.get(0).settings();
        Map<String, String> inline = inline(
                new String(identity.keyPem(), US_ASCII),
                new String(identity.chainPem(), US_ASCII),
                new String(Stores.pem(authority), US_ASCII));
        return Stream.of(
                without(usual, "ssl.keystore.password"),
                without(usual, "ssl.keystore.location"),
                without(usual, "ssl.truststore.location"),
                without(inline, "ssl.keystore.key"),
                without(inline, "ssl.keystore.certificate.chain"),
                without(inline, "ssl.keystore.type"),
                without(inline, "ssl.truststore.type"),
                join(inline, Map.of("ssl.keystore.password", SECRET)),
                join(inline, Map.of("ssl.truststore.password", SECRET)),
                join(inline, Map.of("ssl.keystore.location", usual.get("ssl.keystore.location"))),
                join(inline, Map.of("ssl.truststore.location", usual.get("ssl.truststore.location"))),
                join(inline, Map.of("ssl.keystore.key", "no key")),
                join(inline, Map.of("ssl.truststore.certificates", "no certificate")),
                join(usual, Map.of("ssl.keystore.password", "wrong")),
                join(usual, Map.of("ssl.key.password", "wrong")),
                join(usual, Map.of("ssl.truststore.password", "wrong")),
                join(usual, Map.of("ssl.keystore.type", "Unknown")),
                join(usual, Map.of("ssl.provider", "Unknown")),
                join(usual, Map.of("ssl.protocol", "Unknown")),
                join(usual, Map.of("ssl.keymanager.algorithm", "Unknown")),
                join(usual, Map.of("ssl.trustmanager.algorithm", "Unknown")),
                join(usual, Map.of("ssl.secure.random.implementation", "Unknown")));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("badSettings")
    void bothRefuse(Map<String, String> settings) {
        for (String factory : List.of(STOCK, OURS)) {
            assertThatExceptionOfType(KafkaException.class)
                    .as("%s with %s", factory, settings)
                    .isThrownBy(() -> Factories.open(ConnectionMode.SERVER, factory, settings)
                            .close());
        }
    }

    /** What four clients find: a trusted one on TLS 1.3 and on 1.2, one of an unknown authority, one with no key. */
    private List<String> asServer(int port) {
        return List.of(
                connect(port, trustedPeer, "TLSv1.3"),
                connect(port, trustedPeer, "TLSv1.2"),
                connect(port, unknownPeer, "TLSv1.3"),
                connect(port, null, "TLSv1.3"));
    }

    private String connect(int port, Identity client, String protocol) {
        try {
            return describe(Probe.connect(Tls.context(client, authority), port, protocol));
        } catch (IOException e) {
            return REFUSED;
        }
    }

    /** What a client finds at a trusted server, at that server under another name, and at an unknown one. */
    private List<String> asClient(String factory, Row row) {
        try (SslFactory client = Factories.open(ConnectionMode.CLIENT, factory, row.settings())) {
            return List.of(
                    handshake(client.createSslEngine("localhost", 1), trustedPeer),
                    handshake(client.createSslEngine("elsewhere", 2), trustedPeer),
                    handshake(client.createSslEngine("localhost", 3), unknownPeer));
        }
    }

    private String handshake(SSLEngine client, Identity serverIdentity) {
        SSLEngine server = Tls.context(serverIdentity, authority).createSSLEngine();
        server.setUseClientMode(false);
        server.setWantClientAuth(true);
        try {
            return describe(Tls.handshake(client, server));
        } catch (SSLException e) {
            return REFUSED;
        } catch (RuntimeException e) {
            // How the JVM reports an empty trust store.
            return e.getMessage();
        }
    }

    private static String describe(Tls.Handshake handshake) throws SSLException {
        SSLSession session = handshake.session();
        return String.join(
                " ",
                session.getProtocol(),
                session.getCipherSuite(),
                "serial " + handshake.serial(),
                "peer's chain " + Arrays.hashCode(session.getPeerCertificates()),
                "own chain " + Arrays.hashCode(session.getLocalCertificates()));
    }

    @SafeVarargs
    private void row(String name, String admits, Map<String, String>... parts) {
        Map<String, String> settings = Map.of("ssl.client.auth", "required");
        for (Map<String, String> part : parts) {
            settings = join(settings, part);
        }
        rows.add(new Row(rows.size(), name, admits, settings));
    }

    private Map<String, String> file(String store, String type, byte[] content, String password) throws IOException {
        Path path = Files.write(Files.createTempFile(folder, store, ""), content);
        Map<String, String> settings =
                Map.of("ssl." + store + ".type", type, "ssl." + store + ".location", path.toString());
        return password == null ? settings : join(settings, Map.of("ssl." + store + ".password", password));
    }

    private static Map<String, String> inline(String key, String chain, String trusted) {
        return Map.of(
                "ssl.keystore.type", "PEM",
                "ssl.keystore.key", key,
                "ssl.keystore.certificate.chain", chain,
                "ssl.truststore.type", "PEM",
                "ssl.truststore.certificates", trusted);
    }

    /** What continuation lines in a properties file leave of PEM. */
    private static String oneLine(String pem) {
        return pem.replace('\n', ' ');
    }

    private String encryptedKey() throws GeneralSecurityException, IOException {
        String algorithm = "PBEWithSHA1AndDESede";
        Cipher cipher = Cipher.getInstance(algorithm);
        cipher.init(
                Cipher.ENCRYPT_MODE,
                SecretKeyFactory.getInstance(algorithm).generateSecret(new PBEKeySpec(SECRET.toCharArray())));
        byte[] encrypted = cipher.doFinal(identity.key().getEncoded());
        byte[] der = new EncryptedPrivateKeyInfo(cipher.getParameters(), encrypted).getEncoded();
        return new String(Stores.pemBlock("ENCRYPTED PRIVATE KEY", der), US_ASCII);
    }

    private static Map<String, String> join(Map<String, String> first, Map<String, String> second) {
        Map<String, String> joined = new HashMap<>(first);
        joined.putAll(second);
        return joined;
    }

    private static Map<String, String> without(Map<String, String> settings, String key) {
        Map<String, String> rest = new HashMap<>(settings);
        rest.remove(key);
        return rest;
    }
}
