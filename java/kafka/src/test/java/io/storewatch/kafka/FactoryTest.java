package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.StoreFiles.PASSWORD;
import static io.storewatch.kafka.Factories.OURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Provider;
import java.security.Security;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.security.auth.SecurityProviderCreator;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** States that a broker cannot be brought into at will, reached by making Kafka's calls in Kafka's order. */
class FactoryTest {
    private final Authority authority = Authority.create("Authority");
    private final Authority next = Authority.create("Next");
    private final Identity first = authority.issue();
    private final List<ReloadingSslEngineFactory> opened = new ArrayList<>();
    private StoreFiles stores;

    @AutoClose
    private final Logs logs = Logs.capture();

    @TempDir
    Path folder;

    @BeforeEach
    void writeStores() throws IOException {
        stores = StoreFiles.create(folder.resolve("first"), first, authority);
    }

    @AfterEach
    void closingReleasesEverything() {
        opened.forEach(ReloadingSslEngineFactory::close);
        Wait.until(() -> assertThat(Footprint.local()).isEqualTo(Footprint.NONE));
    }

    @Test
    void aClosedFactoryStillGivesEngines() throws Exception {
        ReloadingSslEngineFactory factory = open(stores.settings());

        factory.close();

        assertThat(served(factory)).isEqualTo(first.serial());
    }

    @Test
    void closingOneTwiceLeavesTheOtherFollowing() {
        ReloadingSslEngineFactory closed = open(stores.settings());
        ReloadingSslEngineFactory other = open(stores.settings());

        closed.close();
        closed.close();

        rotate(other, authority.issue());
    }

    @Test
    void aNewClientGetsAChangeThatRaisedNoEvent() throws Exception {
        SilentKeyStore silent = new SilentKeyStore(folder.resolve("silent.pem"), first);
        Map<String, String> settings = Map.of(
                "ssl.keystore.type",
                "PEM",
                "ssl.keystore.location",
                silent.path().toString());
        open(settings);
        Identity renewed = authority.issue();

        silent.present(renewed);

        assertThat(served(open(settings))).isEqualTo(renewed.serial());
    }

    @Test
    void aNewClientIsWhoItsFileSaysThoughOpenOnesRefusedIt() throws Exception {
        ReloadingSslEngineFactory earlier = open(stores.settings());
        Identity other = authority.leaf().subject("CN=other").issue();
        stores.present(other);

        ReloadingSslEngineFactory later = open(stores.settings());
        open(stores.settings());

        assertThat(served(later)).isEqualTo(other.serial());
        assertThat(served(earlier)).isEqualTo(first.serial());
        assertThat(Footprint.local().beans()).as("one reloader and two bundles").isEqualTo(3);
        earlier.close();
        rotate(later, authority.leaf().subject("CN=other").issue());
    }

    @Test
    void aMissingStoreStopsANewClientButNotABrokersNewChannel() throws Exception {
        Map<String, Object> ofBroker = Factories.parse(OURS, stores.settings());
        ofBroker.put("node.id", 1);
        ReloadingSslEngineFactory listener = configure(ofBroker);

        Files.delete(stores.keyStore());

        assertThatThrownBy(() -> open(stores.settings()))
                .hasMessageContaining(stores.keyStore().toString());
        assertThat(served(configure(ofBroker))).isEqualTo(first.serial());
        rotate(listener, authority.issue());
    }

    @Test
    void aFileThatChangesAfterKafkaCheckedItIsCheckedAgain() throws Exception {
        ReloadingSslEngineFactory old = open(stores.settings());
        Identity checked = authority.issue();
        stores = StoreFiles.create(folder.resolve("second"), checked, authority);
        Map<String, Object> configs = Factories.parse(OURS, stores.settings());
        assertThat(old.shouldBeRebuilt(configs)).isTrue();
        ReloadingSslEngineFactory adopted = open(stores.settings());

        stores.present(authority.leaf().subject("CN=other").issue());
        old.close();

        assertThat(served(adopted)).isEqualTo(checked.serial());
        awaitRefusal("the subject would change");
        rotate(adopted, authority.issue());
    }

    @Test
    void anExpiredCertificateDoesNotBlockItsReplacement() {
        stores.present(authority.leaf().expired().issue());
        ReloadingSslEngineFactory factory = openInterBroker();

        stores.present(next.issue());
        awaitRefusal("inter-broker handshake");

        rotate(factory, authority.issue());
    }

    @Test
    void anExpiredCertificateDoesNotBlockTheTrustStore() {
        stores.present(authority.leaf().expired().issue());
        ReloadingSslEngineFactory factory = openInterBroker();

        stores.trust(authority, next);

        Wait.until(() -> assertThat(factory.truststore().size()).isEqualTo(2));
    }

    @Test
    void outgoingChannelsWaitWithTheInterBrokerListener() throws Exception {
        openInterBroker();
        // As on SASL_SSL, where only the listener's ssl.client.auth is overridden.
        ReloadingSslEngineFactory outgoing = open(stores.settings());

        stores.present(next.issue());

        awaitRefusal("inter-broker handshake");
        assertThat(served(outgoing)).isEqualTo(first.serial());
    }

    @Test
    void theHandshakeCheckCopesWithMessagesOfSeveralRecords() {
        String[] names = IntStream.range(0, 750)
                .mapToObj(number -> "broker-" + number + ".example.com")
                .toArray(String[]::new);
        stores.present(authority.leaf().names(names).issue());
        // With a client certificate as well, the session ticket would pass the JVM's limit for a message.
        ReloadingSslEngineFactory factory = open(stores.settings());
        factory.createServerSslEngine("", 0);

        rotate(factory, authority.leaf().names(names).issue());
    }

    @Test
    void aSubjectInOtherCaseAndMoreNamesPass() {
        ReloadingSslEngineFactory factory = open(stores.settings());

        rotate(
                factory,
                authority
                        .leaf()
                        .subject("cn=LOCALHOST")
                        .names("more.example.com", "127.0.0.1", "localhost")
                        .issue());
    }

    @Test
    void eachOfSeveralKeysKeepsItsSubject() throws Exception {
        Identity second = authority.leaf().subject("CN=second").issue();
        presentKeys(Map.entry("a", first), Map.entry("b", second));
        ReloadingSslEngineFactory factory = open(stores.settings());

        // As in Kafka, the order counts and the aliases do not: it is the order that decides which key is served.
        presentKeys(Map.entry("b", second), Map.entry("a", first));
        awaitRefusal("the subject would change");
        presentKeys(Map.entry("a", first));
        awaitRefusal("from 2 to 1");

        Identity renewed = authority.leaf().subject("CN=second").issue();
        presentKeys(Map.entry("c", first), Map.entry("b", renewed));
        Wait.until(() -> assertThat(factory.keystore().getCertificate("b")).isEqualTo(renewed.certificate()));
        assertThat(Collections.list(factory.keystore().aliases())).containsExactly("c", "b");
    }

    @Test
    void aClientMayAllowAnotherSubject() {
        Map<String, String> settings = stores.settings();
        settings.put("ssl.allow.dn.changes", "TRUE");

        rotate(open(settings), authority.leaf().subject("CN=other").issue());
    }

    @Test
    void aBrokerStartsWithABadWindow() throws Exception {
        Map<String, Object> configs = Factories.parse(OURS, stores.settings());
        configs.putAll(Map.of("node.id", 1, "security.store.refresh.window.ms", "soon"));

        assertThat(served(configure(configs))).isEqualTo(first.serial());
        assertThat(logs.errors()).anyMatch(line -> line.contains("soon") && line.contains("ignored"));
    }

    @Test
    void aStoreOfAConfiguredProviderIsReloaded() {
        Map<String, String> settings = stores.settings();
        settings.put("security.providers", BouncyCastleCreator.class.getName());
        try {
            // The provider is needed to write the store, and must then come back through the setting alone.
            Security.addProvider(new BouncyCastleProvider());
            Identity renewed = authority.issue();
            byte[] renewal = Stores.keyStore("BCFKS", PASSWORD, PASSWORD, Map.of("key", renewed));
            Stores.replace(stores.keyStore(), Stores.keyStore("BCFKS", PASSWORD, PASSWORD, Map.of("key", first)));
            Security.removeProvider(BouncyCastleProvider.PROVIDER_NAME);
            settings.put("ssl.keystore.type", "BCFKS");
            ReloadingSslEngineFactory factory = open(settings);

            Stores.replace(stores.keyStore(), renewal);

            Wait.until(() -> assertThat((X509Certificate) factory.keystore().getCertificate("key"))
                    .isEqualTo(renewed.certificate()));
        } finally {
            Security.removeProvider(BouncyCastleProvider.PROVIDER_NAME);
        }
    }

    /** Public, as Kafka requires. */
    public static final class BouncyCastleCreator implements SecurityProviderCreator {
        @Override
        public Provider getProvider() {
            return new BouncyCastleProvider();
        }
    }

    private ReloadingSslEngineFactory open(Map<String, String> settings) {
        return configure(Factories.parse(OURS, settings));
    }

    private ReloadingSslEngineFactory configure(Map<String, Object> configs) {
        ReloadingSslEngineFactory factory = new ReloadingSslEngineFactory();
        opened.add(factory);
        factory.configure(configs);
        return factory;
    }

    private ReloadingSslEngineFactory openInterBroker() {
        Map<String, String> settings = stores.settings();
        settings.put("ssl.client.auth", "required");
        ReloadingSslEngineFactory factory = open(settings);
        factory.createServerSslEngine("", 0);
        return factory;
    }

    @SafeVarargs
    private void presentKeys(Map.Entry<String, Identity>... inOrder) {
        Map<String, Identity> keys = new LinkedHashMap<>();
        for (Map.Entry<String, Identity> key : inOrder) {
            keys.put(key.getKey(), key.getValue());
        }
        Stores.replace(stores.keyStore(), Stores.keyStore("PKCS12", PASSWORD, PASSWORD, keys));
    }

    private void rotate(ReloadingSslEngineFactory factory, Identity identity) {
        stores.present(identity);
        Wait.until(() -> assertThat(served(factory)).isEqualTo(identity.serial()));
    }

    private void awaitRefusal(String words) {
        Wait.until(() -> assertThat(logs.errors()).anyMatch(line -> line.contains(words)));
    }

    private BigInteger served(ReloadingSslEngineFactory factory) throws SSLException {
        SSLEngine client = Tls.context(authority.issue(), authority, next).createSSLEngine();
        client.setUseClientMode(true);
        return Tls.handshake(client, factory.createServerSslEngine("localhost", 1))
                .serial();
    }
}
