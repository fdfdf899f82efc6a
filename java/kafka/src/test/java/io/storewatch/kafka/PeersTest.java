package io.storewatch.kafka;

import static io.storewatch.kafka.Channels.attribute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Link;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.OpenTypes;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import javax.management.JMException;
import javax.management.openmbean.TabularData;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import org.apache.kafka.common.network.ConnectionMode;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Listeners and clients record their peers, cut them off if told to, and take a handover. */
class PeersTest {
    private static final String EXTERNAL = "EXTERNAL";

    private final Authority authority = Authority.create("Authority");
    private final Identity leaked = authority.issue();
    private final StoreFiles stores;
    private final Path list;
    private final Map<String, String> settings;

    @AutoClose
    private final Channels channels = new Channels();

    PeersTest(@TempDir Path folder) throws IOException {
        stores = StoreFiles.create(folder, authority.issue(), authority);
        list = Files.write(folder.resolve("ca.crl"), authority.revoke());
        settings = stores.settings();
        settings.put("ssl.truststore.location", stores.trustStore() + "," + list);
        settings.put("ssl.client.auth", "required");
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void aRevokedClientIsCutOffAndItsNeighbourIsNot(String protocol) throws Exception {
        settings.put("listener.name.external." + StaticSettings.DISCONNECT, "true");
        try (Listener listener = new Listener(EXTERNAL, settings);
                Socket revoked = Probe.open(Tls.context(leaked, authority), listener.port(), protocol);
                Socket neighbour = Probe.open(Tls.context(authority.issue(), authority), listener.port(), protocol)) {
            assertThat(openConnections()).isEqualTo(2);

            Stores.replace(list, authority.revoke(leaked));

            Wait.until(() -> assertThat(get("DisconnectedCount")).isEqualTo(1L));
            assertThatIOException().isThrownBy(() -> Probe.ask(revoked));
            Probe.ask(neighbour);
            Wait.until(() -> assertThat(openConnections()).isOne());
        }
    }

    @Test
    void withoutTheSettingARevokedClientStaysAndIsCounted() throws Exception {
        try (Listener listener = new Listener(EXTERNAL, settings)) {
            SSLContext client = Tls.context(leaked, authority);
            Probe.open(client, listener.port(), "TLSv1.3").close();
            Wait.until(() -> assertThat(openConnections()).isZero());
            try (Socket resumed = Probe.open(client, listener.port(), "TLSv1.3")) {
                Stores.replace(list, authority.revoke(leaked));

                Wait.until(() -> assertThat(get("UnadmittedConnections")).isEqualTo(1L));
                Probe.ask(resumed);
            }
            Wait.until(() -> assertThat(get("UnadmittedConnections")).isEqualTo(0L));
        }
    }

    @Test
    void aClientEndsItsConnectionToARevokedBrokerWithoutAnException() throws Exception {
        settings.put(StaticSettings.DISCONNECT, "true");
        SSLEngine client = channels.client(settings).createSslEngine("localhost", 9093);
        SSLEngine broker = Tls.context(leaked, authority).createSSLEngine();
        broker.setUseClientMode(false);
        Tls.handshake(client, broker);
        assertThat(openConnections()).isOne();

        Stores.replace(list, authority.revoke(leaked));

        Wait.until(() -> assertThat(get("DisconnectedCount")).isEqualTo(1L));
        SSLEngineResult written = client.wrap(ByteBuffer.allocate(10), ByteBuffer.allocate(1 << 15));
        assertThat(written.getStatus()).isEqualTo(SSLEngineResult.Status.CLOSED);
        assertThat(written.bytesConsumed()).isZero();
    }

    @Test
    void aConnectionIsJudgedByTheStoresThatAlterConfigsNames() throws Exception {
        settings.put(StaticSettings.DISCONNECT, "true");
        SslFactory listener = channels.listener(EXTERNAL, settings);
        Link link = connect(leaked, listener);
        Path moved = Files.copy(list, list.resolveSibling("moved.crl"));
        Path keys = Files.copy(stores.keyStore(), list.resolveSibling("moved.p12"));
        settings.put("ssl.truststore.location", stores.trustStore() + "," + moved);
        settings.put("ssl.keystore.location", keys.toString());

        listener.reconfigure(Channels.ofListener(EXTERNAL, settings));

        Wait.until(() ->
                assertThat(OpenTypes.openConnections(attribute(keys, "Peers"))).containsEntry("CN=localhost", 1L));
        Stores.replace(moved, authority.revoke(leaked));
        Wait.until(() -> assertThat(link.reachesServer()).isFalse());
    }

    @Test
    void thePeersOfAnAuthorityThatAlterConfigsLeavesOutAreCutOffOneByOne() throws Exception {
        Authority partner = Authority.create("Partner");
        Path both = Files.write(list.resolveSibling("both.pem"), Stores.pem(authority, partner));
        Path ours = Files.write(list.resolveSibling("ours.pem"), Stores.pem(authority));
        settings.put(StaticSettings.DISCONNECT, "true");
        settings.put("ssl.truststore.type", "PEM");
        settings.remove("ssl.truststore.password");
        settings.put("ssl.truststore.location", both.toString());
        SslFactory listener = channels.listener(EXTERNAL, settings);
        List<Link> removed = List.of(connect(partner.issue(), listener), connect(partner.issue(), listener));
        Link neighbour = connect(authority.issue(), listener);
        settings.put("ssl.truststore.location", ours.toString());
        Instant start = Instant.now();

        listener.reconfigure(Channels.ofListener(EXTERNAL, settings));

        Wait.until(() -> assertThat(removed).noneMatch(Link::reachesServer));
        assertThat(Instant.now()).isAfter(start.plusSeconds(2));
        assertThat(neighbour.reachesServer()).isTrue();
    }

    @Test
    void kafkasTestOfTheInterBrokerListenerIsNoPeer() throws Exception {
        try (SslFactory listener = new SslFactory(ConnectionMode.SERVER, null, true)) {
            listener.configure(Channels.ofListener("INTERNAL", settings));

            assertThat(((TabularData) get("Peers")).values()).isEmpty();
        }
    }

    @Test
    void aClientTakesAHandoverAndANewOneJoinsIt() throws Exception {
        Authority next = Authority.create("Next");
        settings.put("ssl.truststore.location", stores.trustStore().toString());
        settings.put(StaticSettings.HANDOVER, " 3600000");
        SslFactory client = channels.client(settings);

        stores.trust(next);
        stores.present(next.issue());

        Wait.until(() -> assertThat(get("HandoverStep")).isEqualTo("serve_key"));
        for (SslFactory each : new SslFactory[] {client, channels.client(settings)}) {
            Channels.connect(each, Tls.context(authority.issue(), authority));
            Channels.connect(each, Tls.context(next.issue(), authority));
        }
        assertThat(get("ReadableByHost")).isEqualTo(true);
    }

    @ParameterizedTest
    @ValueSource(strings = {"10m", "-1", "9223372036854775807"})
    void aBadHandoverStopsAClientButNoBroker(String value) {
        settings.put(StaticSettings.HANDOVER, value);

        assertThatThrownBy(() -> channels.client(settings))
                .hasMessageContainingAll(StaticSettings.HANDOVER, value, "milliseconds");
        try (Logs logs = Logs.capture()) {
            channels.listener(EXTERNAL, settings);
            assertThat(logs.errors()).singleElement().asString().contains(StaticSettings.HANDOVER, "ignored");
        }
    }

    private Link connect(Identity client, SslFactory listener) throws IOException {
        SSLEngine server = listener.createSslEngine("127.0.0.1", 40_000);
        return Link.between(Tls.context(client, authority).createSSLEngine(), server);
    }

    private Object get(String attribute) throws JMException {
        return attribute(stores.keyStore(), attribute);
    }

    private long openConnections() throws JMException {
        return OpenTypes.openConnections(get("Peers")).getOrDefault("CN=localhost", 0L);
    }
}
