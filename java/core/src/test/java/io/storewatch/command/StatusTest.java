package io.storewatch.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.storewatch.StoreKind;
import io.storewatch.command.Node.Listener;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.internal.Hold;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands against real bundles, over real JMX. */
class StatusTest {
    private static final String INTERNAL = "INTERNAL";
    private static final int STATE = 2;
    private static final int ISSUER = 6;
    private static final int TRUSTS = 7;
    private static final int CONNECTIONS = 8;

    /** The two have one name, as they do after cert-manager has made a new key. The older gets the letter A. */
    private final Authority old = root(Duration.ofDays(300));

    private final Authority next = root(Duration.ofDays(2));

    @TempDir
    Path folder;

    private Node a;
    private Node b;

    @BeforeEach
    void start() throws IOException {
        a = new Node(folder);
        b = new Node(folder);
    }

    @AfterEach
    void stop() throws IOException {
        a.close();
        b.close();
    }

    @Test
    void itShowsWhichNodeLacksAnAuthority() {
        a.listener(INTERNAL, old.issue(), old, next);
        Listener behind = b.listener(INTERNAL, old.issue(), old);

        Run run = status("--all-trust", file(next));
        assertThat(run.exitedWith(1))
                .contains("INTERNAL on " + b.address + ": The trust store lacks it.")
                .doesNotContain("INTERNAL on " + a.address);
        assertThat(run.row(INTERNAL, a).get(TRUSTS)).isEqualTo("A B *");
        assertThat(run.row(INTERNAL, b).get(TRUSTS)).isEqualTo("A *");
        assertThat(status().exitedWith(0)).contains(b.address + ": It does not trust B (CN=Example)");

        behind.trust(next, old);
        assertThat(status("--all-trust", file(next)).exitedWith(0))
                .contains("--all-trust holds for B (CN=Example).", "no two differ")
                .doesNotContain("*");
    }

    @Test
    void everyAuthorityOfTheFileMustBeTrusted() {
        a.listener(INTERNAL, old.issue(), old);
        b.listener(INTERNAL, old.issue(), old);

        status("--all-trust", file(old)).exitedWith(0);
        status("--all-trust", file(old, next)).exitedWith(1);
    }

    @Test
    void oneListenerCanBeChosen() {
        for (Node node : List.of(a, b)) {
            node.listener("acceptor:amqp", old.issue(), old, next);
            node.listener("EXTERNAL", old.issue(), old);
        }

        status("--all-trust", file(next)).exitedWith(1);
        assertThat(status("--listener", "AMQP", "--all-trust", file(next)).exitedWith(0))
                .doesNotContain("EXTERNAL");
        assertThat(status("--listener", "typo", "--all-trust", file(next)).exitedWith(1))
                .contains("no listener \"typo\"", "EXTERNAL");
    }

    @Test
    void aServedLeafUsesItsAuthorityThoughItsIssuerIsNotSent() {
        a.listener(INTERNAL, next.issue(), old, next);
        Identity leaf = old.issue();
        Listener behind = b.listener(INTERNAL, new Identity(leaf.key(), List.of(leaf.certificate())), old, next);

        Run run = status("--none-uses", file(old));
        assertThat(run.exitedWith(1))
                .contains(b.address + ": It serves CN=localhost")
                .doesNotContain(a.address + ": It serves");
        assertThat(run.row(INTERNAL, a).get(ISSUER)).isEqualTo("B *");
        assertThat(run.row(INTERNAL, b).get(ISSUER)).isEqualTo("A *");

        behind.present(next.issue());
        assertThat(status("--none-uses", file(old)).exitedWith(0))
                .contains("--none-uses holds for A", "began to watch", "less than a day");
    }

    @Test
    void aPeerIsNamedWhileConnectedAndAfterwards() throws IOException {
        Listener listener = a.listener(INTERNAL, next.issue(), old, next);
        b.listener(INTERNAL, next.issue(), old, next).accept(peer(next, "moved"), next);
        SSLEngine engine = listener.accept(peer(old, "billing"), next);

        Run run = status("--none-uses", file(old));
        assertThat(run.exitedWith(1))
                .containsPattern(a.address + ": The peer CN=billing .* has 1 open connection")
                .doesNotContain("CN=moved");
        assertThat(run.row(INTERNAL, a).get(CONNECTIONS)).isEqualTo("A:1");

        listener.trust(next);
        assertThat(status("--none-uses", file(old)).exitedWith(1))
                .contains("CN=billing", "1 open connection would no longer be admitted");

        engine.closeOutbound();
        engine.wrap(ByteBuffer.allocate(0), ByteBuffer.allocate(1 << 16));
        assertThat(status("--none-uses", file(old)).exitedWith(1)).containsPattern("CN=billing .* was seen .* ago");
    }

    @Test
    void anIntermediateHasOnlyItsOwnPeers() throws IOException {
        Authority retired = old.intermediate("Retired");
        Authority unused = old.intermediate("Unused");
        Listener listener = a.listener(INTERNAL, old.issue(), old);
        b.listener(INTERNAL, old.issue(), old);
        listener.accept(peer(retired, "billing"), old);
        listener.accept(peer(old.intermediate("Current"), "moved"), old);

        assertThat(status("--none-uses", file(retired)).exitedWith(1))
                .contains("CN=billing")
                .doesNotContain("CN=moved");
        assertThat(status("--none-uses", file(unused)).exitedWith(0)).contains("check that it is the right file");
    }

    @Test
    void everyPeerIsNamedButToAReadOnlyUser() throws IOException {
        Listener listener = a.listener(INTERNAL, next.issue(), old, next);
        b.listener(INTERNAL, next.issue(), old, next);
        for (int number = 0; number < 23; number++) {
            listener.accept(peer(old, "client-" + number), next);
        }

        assertThat(status("--none-uses", file(old)).exitedWith(1).lines())
                .filteredOn(line -> line.contains("CN=client-"))
                .hasSize(23);
        a.readOnly = true;
        assertThat(status("--none-uses", file(old)).exitedWith(1)).contains("3 more peers can be named only");
        assertThat(Run.of("reload", "--brokers", a.address).exitedWith(1)).contains("\tACCESS_DENIED\t");
    }

    @Test
    void whatCannotBeKnownDoesNotHold() {
        Listener listener = a.listener(INTERNAL, next.issue(), next);
        b.listener(INTERNAL, next.issue(), next);
        status("--none-uses", file(old), "--all-trust", file(next)).exitedWith(0);

        listener.bundle().notes().setPeersNotTracked("It uses OpenSSL.");
        assertThat(status("--none-uses", file(old)).exitedWith(1)).contains("It uses OpenSSL.");
        listener.bundle().notes().setPeersNotTracked(null);

        listener.bundle().notes().setNotFollowed(StoreKind.TRUST_STORE, "It is at a URL.");
        assertThat(status("--all-trust", file(next)).exitedWith(1)).contains("not followed");
        listener.bundle().notes().setNotFollowed(StoreKind.TRUST_STORE, null);

        b.unknownAttribute = "Peers";
        assertThat(status("--none-uses", file(old)).exitedWith(1)).contains("Upgrade its storewatch jar");
        b.unknownAttribute = null;

        Stores.replace(listener.trust(), "no store".getBytes(UTF_8));
        assertThat(reload().exitedWith(1)).contains(a.address + "\ttrust_store\t" + listener.trust() + "\tMALFORMED\t");
        Run run = status("--all-trust", file(next));
        assertThat(run.exitedWith(1)).contains("A change failed", "a restart could change the answer");
        assertThat(run.row(INTERNAL, a).get(STATE)).isEqualTo("failed");
    }

    @Test
    void aNodeThatDoesNotAnswerFailsAndHidesNoOther() throws IOException {
        a.listener(INTERNAL, old.issue(), old);
        try (ServerSocket mute = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String others = b.address + ",127.0.0.1:" + Ports.free();
            Run run = Run.of("status", "--brokers", others, "--brokers", a.address);
            assertThat(run.exitedWith(1)).contains("NOT_INSTALLED", "UNREACHABLE");
            assertThat(run.row(INTERNAL, a).get(STATE)).isEqualTo("in sync");

            assertThat(Run.of("status", "--timeout-ms=50", "--brokers", "127.0.0.1:" + mute.getLocalPort())
                            .exitedWith(1))
                    .contains("TIMED_OUT");
        }
    }

    @Test
    void aHandoverShowsWhatWaitsAndForceEndsIt() {
        Listener listener = a.listener(INTERNAL, bundle -> bundle.handover(Duration.ofHours(10)), old.issue(), old);
        b.listener(INTERNAL, next.issue(), next);
        listener.trust(next);
        listener.present(next.issue());

        Run run = status("--all-trust", file(next));
        assertThat(run.exitedWith(0)).contains("(on disk)", "the new key is served in 4 hours");
        assertThat(run.row(INTERNAL, a).get(STATE)).isEqualTo("handover");
        assertThat(reload().exitedWith(1))
                .contains(listener.keys() + "\tHANDOVER\t", listener.trust() + "\tHANDOVER\t");

        reload("--force").exitedWith(0);
        status("--none-uses", file(old)).exitedWith(0);
    }

    @Test
    void aHeldChangeShowsItsReasonAndWhatIsOnDisk() {
        Listener listener = a.listener(INTERNAL, next.issue(), old, next);
        b.listener(INTERNAL, next.issue(), old, next);
        listener.bundle().validate(candidate -> {
            throw Hold.because("node 2 would not work with it.");
        });
        listener.present(old.issue());

        Run run = status("--none-uses", file(old));
        assertThat(run.exitedWith(1))
                .contains("A change is held", "node 2 would not")
                .containsPattern("It has .* on disk");
        assertThat(run.row(INTERNAL, a).get(STATE)).isEqualTo("held");
    }

    @Test
    void jsonHasTheSameFacts() throws IOException {
        Identity leaf = old.issue();
        Listener listener = a.listener(INTERNAL, leaf, old, next);
        listener.accept(peer(old, "billing"), old);
        b.listener(INTERNAL, old.issue(), old);

        JsonNode json = status("--json", "--all-trust", file(next)).json(1);

        assertThat(json.at("/ok").asText()).isEqualTo("false");
        assertThat(json.at("/listeners/0/trust_differs").asBoolean()).isTrue();
        assertThat(json.at("/conditions/0/objections/0/node").asText()).isEqualTo(b.address);
        JsonNode bundle = json.at("/nodes/0/bundles/0");
        assertThat(bundle.at("/state").asText()).isEqualTo("in_sync");
        assertThat(Instant.parse(bundle.at("/served/leaves/0/expiry").asText()))
                .isEqualTo(leaf.certificate().getNotAfter().toInstant());
        assertThat(bundle.at("/served/authorities").findValuesAsText("fingerprint"))
                .hasSize(2)
                .contains(json.at("/conditions/0/fingerprint").asText());
        assertThat(bundle.at("/peers/authorities/0/certificates/0/subject").asText())
                .isEqualTo("CN=billing");
    }

    @Test
    void namesStayText() {
        String name = "one\ntwo \u001b[31m \"caf\u00e9\\";
        a.listener(INTERNAL, old.issue(), old).bundle().notes().setListeners(List.of(name));
        b.listener(INTERNAL, old.issue(), old);

        assertThat(status().exitedWith(0)).contains("one\\u{a}two \\u{1b}[31m");
        assertThat(status("--json").json(0).at("/nodes/0/bundles/0/listeners/0").asText())
                .isEqualTo(name);
    }

    private Run status(Object... options) {
        return run("status", options);
    }

    private Run reload(Object... options) {
        return run("reload", options);
    }

    private Run run(String command, Object[] options) {
        return Run.of(Stream.concat(Stream.of(command, "--brokers", a.address + "," + b.address), Stream.of(options))
                .toArray());
    }

    private Path file(Authority... authorities) {
        List<X509Certificate> certificates =
                Stream.of(authorities).map(Authority::certificate).toList();
        return Stores.replace(folder.resolve(certificates.hashCode() + ".pem"), Stores.pem(certificates));
    }

    private static Identity peer(Authority authority, String name) {
        return authority.leaf().subject("CN=" + name).issue();
    }

    private static Authority root(Duration age) {
        return Authority.selfSigned()
                .subject("CN=Example")
                .valid(Instant.now().minus(age), Instant.now().plus(Duration.ofDays(1000)))
                .authority();
    }
}
