package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.Broker.CONTROLLER;
import static io.storewatch.fixtures.kafka.Broker.INTERNAL;
import static io.storewatch.kafka.Channels.attribute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.management.JMException;
import javax.management.openmbean.TabularData;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A change of authority waits for the nodes that this one dials, and for nothing else. */
class PeerCheckTest {
    /** One name for both, as cert-manager keeps it. */
    private final Authority old = Authority.create("Cluster");

    private final Authority next = Authority.create("Cluster");
    private final Map<String, String> common = new HashMap<>(Map.of("ssl.client.auth", "required"));
    private final List<Member> members = new ArrayList<>();
    private String listenerName = INTERNAL;

    @TempDir
    Path folder;

    @AutoClose
    private final Channels channels = new Channels();

    @AfterEach
    void stop() {
        members.forEach(member -> member.listener.close());
    }

    @ParameterizedTest
    @CsvSource({"TLSv1.3, required", "TLSv1.2, required", "TLSv1.3, requested", "TLSv1.3, none", "TLSv1.2, none"})
    void aNewIssuerWaitsForTheNodeThatDoesNotTrustIt(String protocol, String clientAuth) throws Exception {
        common.putAll(Map.of("ssl.enabled.protocols", protocol, "ssl.client.auth", clientAuth));
        Member behind = new Member(old.issue(), old);
        Member ready = new Member(old.issue(), old, next);
        Member self = new Member(old.issue(), old, next).dials(behind, ready);
        Identity renewed = next.issue();

        self.stores.present(renewed);

        assertThat(self.awaitHold()).contains("not accepted by " + behind).doesNotContain(ready.toString());
        assertThat(self.get("Generation")).isEqualTo(1L);
        assertThat(self.get("InSync")).isEqualTo(false);

        behind.stores.trust(old, next);
        self.awaitAskingAgain(renewed);
        assertThat(self.get("FailureCount")).isEqualTo(0L);
        for (Member member : members) {
            assertThat(((TabularData) member.get("Peers")).values()).isEmpty();
            assertThat(member.get("DisconnectedCount")).isEqualTo(0L);
        }
    }

    @ParameterizedTest
    @CsvSource({"TLSv1.3, required", "TLSv1.3, requested", "TLSv1.2, required"})
    void aNodeWithoutStorewatchIsAskedToo(String protocol, String clientAuth) throws Exception {
        common.putAll(Map.of("ssl.enabled.protocols", protocol, "ssl.client.auth", clientAuth));
        common.put("ssl.engine.factory.class", Factories.STOCK);
        Member behind = new Member(old.issue(), old);
        Member ready = new Member(old.issue(), old, next);
        common.remove("ssl.engine.factory.class");
        Member self = new Member(old.issue(), old, next).dials(behind, ready);

        self.stores.present(next.issue());

        assertThat(self.awaitHold()).contains(behind.toString()).doesNotContain(ready.toString());
    }

    @Test
    void aRemovalWaitsForTheNodeThatStillUsesTheAuthorityAndThenGoesInByItself() throws Exception {
        Member behind = new Member(old.issue(), old, next);
        Member self = new Member(next.issue(), old, next).dials(behind);
        try (Logs logs = Logs.capture()) {
            self.stores.trust(next);
            assertThat(self.awaitHold()).contains("drops the authority of " + behind);

            behind.stores.present(next.issue());

            self.awaitInSync();
            assertThat(logs.warnings())
                    .filteredOn(line -> line.contains(behind.toString()))
                    .hasSize(1);
            assertThat(logs.warnings()).noneMatch(line -> line.contains("only with storewatch"));
            assertThat(logs.errors()).isEmpty();
        }
        assertThat(self.outgoing.sslEngineFactory().truststore().size()).isOne();
    }

    @Test
    void aBrokerAsksItsController() throws Exception {
        listenerName = CONTROLLER;
        common.put("process.roles", "controller");
        Member controller = new Member(old.issue(), old);
        common.put("process.roles", "broker");
        Member broker = new Member(old.issue(), old, next).dials(controller);

        broker.stores.present(next.issue());

        assertThat(broker.awaitHold()).contains(controller.toString());
    }

    @Test
    void aBrokerDoesNotWaitForAControllerThatNeverSeesItsCertificate() throws Exception {
        listenerName = CONTROLLER;
        common.putAll(Map.of("process.roles", "controller", "ssl.client.auth", "none"));
        Member controller = new Member(old.issue(), old);
        common.put("process.roles", "broker");
        Member broker = new Member(old.issue(), old, next).dials(controller);

        broker.awaitServing(broker.present(next.issue()));
    }

    @Test
    void aRenewalAndAnAddedAuthorityDialNobody() throws Exception {
        Member other = new Member(old.issue(), old);
        Member self = new Member(old.issue(), old).dials(other);
        Identity withRoot = old.issue();

        self.awaitServing(self.present(old.issue()));
        self.awaitServing(self.present(new Identity(withRoot.key(), List.of(withRoot.certificate()))));
        self.stores.trust(old, next);
        Wait.until(() -> assertThat(self.get("Generation")).isEqualTo(4L));

        assertThat(other.listener.accepted()).isZero();
    }

    @Test
    void aNodeThatIsDownOrFailsAlreadyHoldsNothingUp() throws Exception {
        Authority stranger = Authority.create("Stranger");
        Member down = new Member(old.issue(), old);
        Member broken = new Member(old.issue(), stranger);
        Member self = new Member(old.issue(), old, next).dials(down, broken);
        down.listener.close();

        self.awaitServing(self.present(next.issue()));

        assertThat(broken.listener.accepted()).isPositive();
    }

    @Test
    @Tag("deployment")
    void aNodeThatHangsDelaysNeitherOtherReloadsNorTheChangeForLong() throws Exception {
        Member hung = new Member(old.issue(), old);
        Member unrelated = new Member(old.issue(), old);
        Member self = new Member(old.issue(), old, next).dials(hung);
        hung.listener.hang();

        Identity renewed = self.present(next.issue());
        Wait.until(() -> assertThat(hung.listener.accepted()).isOne());
        unrelated.awaitServing(unrelated.present(old.issue()));

        assertThat(self.get("Generation")).isEqualTo(1L);
        assertThat(self.get("LastError")).isNull();
        self.awaitServing(renewed);
    }

    @Test
    void aForcedReloadLiftsTheHold() throws Exception {
        Member self = new Member(old.issue(), old, next).dials(new Member(old.issue(), old));
        Identity renewed = self.present(next.issue());
        self.awaitHold();

        Channels.invoke(self.stores.keyStore(), "forceReload");

        assertThat(self.serves(renewed)).isTrue();
    }

    @Test
    void withTheCheckOffOrAnExpiredLeafNobodyIsAsked() throws Exception {
        Member behind = new Member(old.issue(), old);
        Member expired = new Member(old.leaf().expired().issue(), old, next).dials(behind);
        common.put(DynamicSettings.HANDSHAKE_CHECK, "false");
        Member unchecked = new Member(old.issue(), old, next).dials(behind);

        expired.awaitServing(expired.present(next.issue()));
        unchecked.awaitServing(unchecked.present(next.issue()));

        assertThat(behind.listener.accepted()).isZero();
    }

    @Test
    void twoNodesThatWaitForEachOtherBothFinish() throws Exception {
        Authority other = Authority.create("Other");
        Member first = new Member(old.issue(), old, other);
        Member second = new Member(other.issue(), old, other, next).dials(first);
        first.dials(second);
        Identity renewed = second.present(next.issue());
        second.awaitHold();

        // The authority that the second waits for comes in one file with a removal that waits for the second.
        first.stores.trust(old, next);

        second.awaitAskingAgain(renewed);
        Wait.until(() -> assertThat(first.get("Generation")).isNotEqualTo(1L));
        first.awaitInSync();
    }

    @Test
    void aHeldRemovalDelaysNoRevocation() throws Exception {
        Member behind = new Member(old.issue(), old, next);
        Path trust = Files.createDirectory(folder.resolve("trust"));
        Files.write(trust.resolve("ca.crt"), Stores.pem(old, next));
        common.put("ssl.truststore.location", trust.toString());
        Member self = new Member(next.issue()).dials(behind);
        Identity leaked = next.issue();
        SslFactory listener = channels.listener(INTERNAL, self.settings);
        Channels.served(listener, leaked, next);
        Stores.replace(trust.resolve("ca.crt"), Stores.pem(next));
        self.awaitHold();

        Stores.replace(trust.resolve("next.crl"), next.revoke(leaked));

        Wait.until(() -> assertThatThrownBy(() -> Channels.served(listener, leaked, next))
                .isInstanceOf(SSLException.class));
        Channels.served(listener, old.issue(), next);
        assertThat(self.awaitHold()).contains(behind.toString());
    }

    @Test
    void aRevokedNodeHoldsNothingUp() throws Exception {
        Identity leaked = old.issue();
        Member revoked = new Member(leaked, old);
        Path list = Files.write(folder.resolve("old.crl"), old.revoke(leaked));
        Path trust = Files.write(folder.resolve("ca.crt"), Stores.pem(old, next));
        common.put("ssl.truststore.location", trust + "," + list);
        Member self = new Member(old.issue()).dials(revoked);

        self.awaitServing(self.present(next.issue()));
    }

    @Test
    void aClientThatCallsItselfAProbeGetsNoAnswer() throws Exception {
        Member node = new Member(old.issue(), old);

        assertThat(echo(node, "h2")).isZero();
        assertThatIOException().isThrownBy(() -> echo(node, "storewatch-probe"));
    }

    /** The first byte of the answer to a request of one byte. */
    private int echo(Member node, String applicationProtocol) throws IOException {
        try (SSLSocket socket = (SSLSocket)
                Tls.context(old.issue(), old).getSocketFactory().createSocket("localhost", node.listener.port())) {
            SSLParameters parameters = socket.getSSLParameters();
            parameters.setApplicationProtocols(new String[] {applicationProtocol});
            socket.setSSLParameters(parameters);
            socket.getOutputStream().write(new byte[] {0, 0, 0, 1, 42});
            return new DataInputStream(socket.getInputStream()).readByte();
        }
    }

    /** A node's listener, and an outgoing channel with the same settings. */
    private final class Member {
        final StoreFiles stores;
        final Map<String, String> settings;
        final Listener listener;
        final SslFactory outgoing;

        Member(Identity identity, Authority... trusted) throws IOException {
            String id = Integer.toString(100 + members.size());
            stores = StoreFiles.create(folder.resolve(id), identity, trusted);
            settings = stores.settings();
            settings.putAll(common);
            settings.put("node.id", id);
            listener = new Listener(listenerName, settings);
            outgoing = channels.outgoing(listenerName, settings);
            members.add(this);
        }

        /** Kafka asks for the engine as it begins to connect. */
        Member dials(Member... others) {
            for (Member other : others) {
                outgoing.createSslEngine("localhost", other.listener.port());
            }
            return this;
        }

        Identity present(Identity identity) {
            stores.present(identity);
            return identity;
        }

        Object get(String attribute) throws JMException {
            return attribute(stores.keyStore(), attribute);
        }

        boolean serves(Identity identity) throws Exception {
            return identity.certificate()
                    .equals(outgoing.sslEngineFactory().keystore().getCertificate(Identity.ALIAS));
        }

        String awaitHold() throws JMException {
            Wait.until(() -> assertThat(get("Held")).isEqualTo(true));
            return (String) get("LastError");
        }

        void awaitServing(Identity identity) {
            Wait.until(() -> assertThat(serves(identity)).isTrue());
        }

        void awaitInSync() {
            Wait.until(() -> assertThat(get("InSync")).isEqualTo(true));
        }

        /** Saves the wait for the next time that it would ask by itself. */
        void awaitAskingAgain(Identity identity) {
            Wait.until(() -> {
                Channels.invoke(stores.keyStore(), "reload");
                assertThat(serves(identity)).isTrue();
            });
        }

        @Override
        public String toString() {
            return "localhost:" + listener.port();
        }
    }
}
