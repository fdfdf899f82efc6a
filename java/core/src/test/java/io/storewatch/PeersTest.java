package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Link;
import io.storewatch.fixtures.OpenTypes;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.security.AlgorithmConstraints;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the status says of peers, and what tracking them must not change. */
class PeersTest extends WithPeers {
    private static final Way ENGINES = new Way(Usage.SERVER, Link.Kind.ENGINES, "TLSv1.3");
    private static final Way SOCKETS = new Way(Usage.SERVER, Link.Kind.SOCKETS, "TLSv1.3");

    private final Authority other = Authority.create("other");

    @ParameterizedTest
    @MethodSource("ways")
    void aConnectionCountsUntilItIsClosedAlsoIfItResumed(Way way) throws Exception {
        for (boolean disconnect : new boolean[] {false, true}) {
            try (Bundle bundle = bundle("a", authority).disconnect(disconnect).register()) {
                Remote alice = new Remote(bundle, named("alice", authority), way);
                Link first = alice.connect();
                Link second = alice.connect();
                assertThat(second.resumed()).isTrue();
                await(() -> open(bundle).equals(Map.of("CN=alice", 2L)));

                first.close();
                await(() -> open(bundle).equals(Map.of("CN=alice", 1L)));
                Instant stillOpen = Instant.now().minusMillis(1);
                second.close();
                await(() -> open(bundle).equals(Map.of("CN=alice", 0L)));

                assertThat(bundle.status().peers().byAuthority())
                        .singleElement()
                        .satisfies(peers -> assertThat(peers.lastSeen()).isAfterOrEqualTo(stillOpen));
            }
        }
    }

    @Test
    void aServerThatIsAskedBeforeItsClientHasShownACertificateCountsItLater() throws Exception {
        Bundle bundle = bundle("a", authority).register();
        SSLEngine server = bundle.sslContext().createSSLEngine();
        SSLEngine client = Tls.context(named("alice", authority), authority).createSSLEngine();
        SSLParameters parameters = client.getSSLParameters();
        // The client consults its constraints all through the handshake.
        parameters.setAlgorithmConstraints((AlgorithmConstraints) Proxy.newProxyInstance(
                null, new Class<?>[] {AlgorithmConstraints.class}, (proxy, method, arguments) -> open(bundle) != null));
        client.setSSLParameters(parameters);

        try (Link link = Link.between(client, server)) {
            assertThat(link.reachesServer()).isTrue();
            assertThat(open(bundle)).isEqualTo(Map.of("CN=alice", 1L));
        }
    }

    @Test
    void withoutTheOptionARemovedPeerStaysAndIsCountedAndNamed() throws Exception {
        Bundle bundle = bundle("a", authority, other).register();
        Identity revoked = named("mallory", authority);
        List<Link> links = List.of(
                new Remote(bundle, named("alice", authority), ENGINES).connect(),
                new Remote(bundle, named("bob", other.intermediate("middle")), ENGINES).connect(),
                new Remote(bundle, revoked, SOCKETS).connect());
        await(() -> open(bundle).equals(Map.of("CN=alice", 1L, "CN=bob", 1L, "CN=mallory", 1L)));

        put("trust", Stores.pem(authority));
        put("list", authority.revoke(revoked));
        bundle.reload();

        Peers peers = bundle.status().peers();
        assertThat(peers.unadmittedConnections()).isEqualTo(2);
        assertThat(peers.disconnected()).isZero();
        assertThat(peers.byAuthority())
                .map(it -> it.subject() + " " + it.isTrusted() + " " + it.openConnections())
                .containsExactly("CN=other false 1", "CN=root true 2");
        assertThat(peers.byAuthority().get(0).certificates().get(0).intermediates())
                .map(CertificateInfo::subject)
                .containsExactly("CN=middle");
        assertThat(links).allMatch(Link::reachesServer).allMatch(Link::reachesClient);
        await(() -> logs.warnings().stream().anyMatch(it -> it.contains("CN=other") && it.contains("CN=bob")));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void trackingKeepsNoConnectionAliveAndFindsAnAbandonedOne(boolean disconnect) throws Exception {
        Bundle bundle = bundle("a", authority).disconnect(disconnect).register();
        List<WeakReference<Object>> ends = new ArrayList<>();
        for (Way way : List.of(ENGINES, SOCKETS)) {
            Remote alice = new Remote(bundle, named("alice", authority), way);
            ends.add(endOf(alice.prepare().shakeHands(), true));
            ends.add(endOf(alice.prepare().shakeHands(), false));
        }

        await(() -> {
            System.gc();
            return ends.stream().allMatch(end -> end.get() == null)
                    && open(bundle).equals(Map.of("CN=alice", 0L));
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSelfCheckInACallbackIsNoPeerButAnEngineThatItLeavesIs(boolean disconnect) throws Exception {
        Bundle bundle = bundle("a", authority).disconnect(disconnect).register();
        SSLContext checker = Tls.context(named("checker", authority), authority);
        List<Object> made = new ArrayList<>();
        bundle.onReload(generation -> {
            made.add(generation.sslContext().createSSLEngine());
            made.add(Link.between(
                    checker.createSSLEngine(), generation.sslContext().createSSLEngine()));
        });

        SSLContext alice = Tls.context(named("alice", authority), authority);
        try (Link link = Link.between(alice.createSSLEngine(), (SSLEngine) made.get(0))) {
            assertThat(link.reachesServer()).isTrue();
            assertThat(open(bundle)).isEqualTo(Map.of("CN=alice", 1L));
        }
    }

    @Test
    void aProgramThatCutsNobodyOffGetsTheProvidersOwnClasses() throws Exception {
        Bundle bundle = serving(authority.issue());
        for (Way way : ways()) {
            Link link = new Remote(bundle, authority.issue(), way).connect();

            assertThat(link.client()).hasSameClassAs(link.server());
        }
        assertThat(bundle.current().sslContext().createSSLEngine())
                .hasSameClassAs(Tls.context(null).createSSLEngine());
    }

    /** Netty asserts that its selector is given the engine that it knows. */
    @Test
    void aWrappedEngineNegotiatesAnApplicationProtocol() throws Exception {
        SSLEngine server =
                bundle("a", authority).disconnect(true).register().sslContext().createSSLEngine();
        server.setHandshakeApplicationProtocolSelector(
                (engine, offered) -> engine.equals(server) ? offered.get(1) : null);
        SSLEngine client = Tls.context(authority.issue(), authority).createSSLEngine();
        SSLParameters parameters = client.getSSLParameters();
        parameters.setApplicationProtocols(new String[] {"http/1.1", "h2"});
        client.setSSLParameters(parameters);

        Link.between(client, server);

        assertThat(server.getApplicationProtocol()).isEqualTo("h2");
    }

    @Test
    void theBeanListsAFewPeersOfEachAuthorityAndAnOperationListsAll() throws Exception {
        Bundle bundle = bundle("a", authority, other).register();
        int count = BundleBeans.MOST_PEERS_SHOWN + 1;
        for (int i = 0; i < count; i++) {
            new Remote(bundle, named("peer-" + i, other), ENGINES).connect();
        }
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ObjectName bean = new ObjectName("io.storewatch:type=Bundle,reloader=\"test\",name=\"a\"");

        List<CompositeData> rows = OpenTypes.values(server.getAttribute(bean, "Peers"));

        assertThat(rows).hasSize(1);
        String der = Base64.getEncoder().encodeToString(other.certificate().getEncoded());
        assertThat(rows.get(0).getAll(new String[] {"subject", "der", "openConnections", "certificateCount"}))
                .containsExactly("CN=other", der, (long) count, (long) count);
        assertThat((CompositeData[]) rows.get(0).get("certificates")).hasSize(count - 1);
        Object[] fingerprint = {bundle.status().peers().byAuthority().get(0).fingerprint()};
        assertThat((CompositeData[])
                        server.invoke(bean, "peerCertificates", fingerprint, new String[] {"java.lang.String"}))
                .hasSize(count);
    }

    private static WeakReference<Object> endOf(Link link, boolean closed) {
        if (closed) {
            link.close();
        }
        return new WeakReference<>(link.server());
    }
}
