package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Link;
import io.storewatch.fixtures.ListServer;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.internal.Tracker;
import io.storewatch.jetty.util.ssl.SslContextFactory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Cutting peers off, and peers that expire. */
class DisconnectTest extends WithPeers {
    private final Identity mallory = named("mallory", authority);

    @ParameterizedTest
    @MethodSource("ways")
    void aRevokedPeerIsCutOffAndItsNeighbourIsNot(Way way) throws Exception {
        Bundle bundle = bundle("a", authority).disconnect(true).register();
        Remote revoked = new Remote(bundle, mallory, way);
        List<Link> links = List.of(revoked.connect(), revoked.connect());
        Link neighbour = new Remote(bundle, named("alice", authority), way).connect();
        assertThat(links).allMatch(Link::reachesServer);

        revokeMallory(bundle, 2);

        // Either direction may be the first that an idle connection is used in.
        await(() -> !links.get(0).reachesServer() && !links.get(1).reachesClient());
        assertThat(links).noneMatch(Link::passesData);
        assertThat(neighbour).matches(Link::reachesServer).matches(Link::reachesClient);
        await(() -> open(bundle).equals(Map.of("CN=alice", 1L, "CN=mallory", 0L)));
        await(() -> cutOffLines("CN=mallory") == 2);
        assertThat(bundle.status().peers().unadmittedConnections()).isZero();
        assertThatThrownBy(revoked::connect).isInstanceOf(IOException.class);
    }

    @Test
    void threadsThatAreBlockedOnASocketAreWoken() throws Exception {
        Bundle bundle = bundle("a", authority).disconnect(true).register();
        List<FutureTask<Object>> blocked = new ArrayList<>();
        for (Way way :
                ways().stream().filter(it -> it.kind() == Link.Kind.SOCKETS).toList()) {
            Remote remote = new Remote(bundle, mallory, way);
            SSLSocket reading = (SSLSocket) remote.ownEnd(remote.connect());
            SSLSocket writing = (SSLSocket) remote.ownEnd(remote.connect());
            AtomicLong lastWrite = new AtomicLong(Long.MAX_VALUE);
            writing.setSendBufferSize(4096);
            blocked.add(start(() -> reading.getInputStream().read()));
            blocked.add(start(() -> {
                while (true) {
                    lastWrite.set(System.currentTimeMillis());
                    writing.getOutputStream().write(new byte[1 << 14]);
                }
            }));
            await(() -> lastWrite.get() < System.currentTimeMillis() - 100);
        }

        revokeMallory(bundle, blocked.size());

        await(() -> blocked.stream().allMatch(FutureTask::isDone));
    }

    @Test
    void aHandshakeThatEndsAfterTheRevocationGetsNoConnection() throws Exception {
        Bundle bundle = bundle("a", authority).disconnect(true).register();
        Link.Unstarted late = new Remote(bundle, mallory, ways().get(1)).prepare();
        put("list", authority.revoke(mallory));
        bundle.reload();

        assertThatThrownBy(late::shakeHands).isInstanceOf(IOException.class).hasMessageContaining("revoked");
    }

    @Test
    void jettyKeepsTheJdksEngineAndIsCutOffAllTheSame() throws Exception {
        Bundle bundle = bundle("a", authority).disconnect(true).register();
        SSLEngine client = Tls.context(mallory, authority).createSSLEngine();
        Link link = Link.between(client, SslContextFactory.newEngine(bundle.sslContext()));
        assertThat(link.server()).hasSameClassAs(client);

        revokeMallory(bundle, 1);

        await(() -> ((SSLEngine) link.server()).isInboundDone());
        assertThat(link.passesData()).isFalse();
    }

    @Test
    void aPeerWhoseListTheJvmFetchesIsKeptUnderStrictRevocation() throws Exception {
        Authority remote = authority.intermediate("remote");
        try (ListServer lists = new ListServer()) {
            Identity peer = remote.leaf()
                    .distributionPoint(lists.publish(remote::revoke))
                    .issue();
            Bundle bundle = bundle("a", authority)
                    .strictRevocation(true)
                    .disconnect(true)
                    .register();

            SystemProperty.with("com.sun.security.enableCRLDP", true, () -> {
                Link link = new Remote(bundle, peer, ways().get(0)).connect();
                rotate(bundle, "list", authority.revoke(mallory));

                assertThat(link.reachesServer()).isTrue();
                assertThat(bundle.status().peers().unadmittedConnections()).isZero();
            });
        }
    }

    @Test
    void anAdapterCanHaveItsEnginesEndWithoutAnException() throws Exception {
        Bundle bundle = bundle("a", authority).disconnect(true).register();
        SSLContext server = Tracker.of(bundle.current())
                .context(() -> Tls.context(authority.issue(), authority), Tracker.Ending.CLOSED);
        SSLEngine engine = server.createSSLEngine();
        Link link = Link.between(Tls.context(mallory, authority).createSSLEngine(), engine);

        revokeMallory(bundle, 1);

        await(engine::isInboundDone);
        assertThat(link.reachesServer()).isFalse();
        SSLEngineResult result = engine.wrap(ByteBuffer.allocate(1), ByteBuffer.allocate(1 << 15));
        assertThat(result.getStatus()).isEqualTo(SSLEngineResult.Status.CLOSED);
        assertThat(result.bytesConsumed()).isZero();
    }

    /** One test, since each of these has to wait for the clock. */
    @Test
    void removedAndExpiredPeersGoOneByOneAndAnExpiredOneCannotResume() throws Exception {
        Authority old = Authority.create("old");
        Bundle cutting = bundle("cutting", authority, old).disconnect(true).register();
        Bundle keeping = bundle("keeping", authority, old).register();
        List<Link> removed = new ArrayList<>();
        List<Link> neighbours = new ArrayList<>();
        for (Way way : ways()) {
            removed.add(new Remote(cutting, named("bob", old), way).connect());
            neighbours.add(new Remote(cutting, named("alice", authority), way).connect());
        }
        rotate(cutting, "trust", Stores.pem(authority));
        keeping.reload();
        ShortLived expiring = shortLived(cutting, keeping);

        Set<Long> counts = new HashSet<>();
        await(() -> {
            counts.add(cutting.status().peers().disconnected());
            return Instant.now().isAfter(expiring.end);
        });
        for (Link.Unstarted early : expiring.unstarted) {
            assertThatThrownBy(early::shakeHands).isInstanceOf(IOException.class);
        }
        for (Remote remote : expiring.remotes) {
            assertThatThrownBy(remote::connect, "%s", remote.way).isInstanceOf(IOException.class);
        }
        await(() -> {
            counts.add(cutting.status().peers().disconnected());
            return cutOffLines("CN=bob") == removed.size() && cutOffLines(expiring.subject) == expiring.cut.size();
        });

        await(() -> removed.stream().noneMatch(Link::passesData)
                && expiring.cut.stream().noneMatch(Link::passesData));
        assertThat(counts).hasSizeGreaterThan(4);
        assertThat(neighbours).allMatch(Link::reachesServer).allMatch(Link::reachesClient);
        assertThat(expiring.kept).allMatch(Link::reachesServer);
        assertThat(open(keeping)).containsEntry(expiring.subject, (long) expiring.kept.size());
        assertThat(keeping.status().peers().unadmittedConnections()).isGreaterThanOrEqualTo(expiring.kept.size());
        assertThat(keeping.status().peers().disconnected()).isZero();
    }

    /** A slow machine needs a longer life to make all the connections in. */
    private ShortLived shortLived(Bundle cutting, Bundle keeping) throws IOException {
        for (int seconds = 3; ; seconds *= 2) {
            ShortLived peer = new ShortLived(seconds);
            try {
                peer.connect(cutting, keeping);
                if (Instant.now().isBefore(peer.end.minusMillis(500))) {
                    return peer;
                }
            } catch (IOException e) {
                if (Instant.now().isBefore(peer.end)) {
                    throw e;
                }
            }
            // Its end drops every session, which must not hit the next one's.
            await(() -> Instant.now().isAfter(peer.end));
        }
    }

    /** A peer that is about to expire, with sessions that it has shown it can resume. */
    private final class ShortLived {
        final List<Remote> remotes = new ArrayList<>();
        final List<Link> cut = new ArrayList<>();
        final List<Link> kept = new ArrayList<>();
        /** Begun in time, and then left waiting. */
        final List<Link.Unstarted> unstarted = new ArrayList<>();

        final String subject;
        final Identity identity;
        final Instant end;

        @SuppressWarnings("JavaUtilDate") // Certificates give nothing else.
        ShortLived(int seconds) {
            Instant now = Instant.now();
            subject = "CN=lives-" + seconds + "-s";
            identity = authority
                    .leaf()
                    .subject(subject)
                    .valid(now.minusSeconds(60), now.plusSeconds(seconds))
                    .issue();
            end = identity.certificate().getNotAfter().toInstant().plusMillis(1);
        }

        void connect(Bundle cutting, Bundle keeping) throws IOException {
            for (Way way : ways()) {
                remotes.add(resumable(cutting, way, cut));
                remotes.add(resumable(keeping, way, kept));
                if (way.plays() == Usage.SERVER) {
                    unstarted.add(resumable(cutting, way, cut).prepare());
                }
            }
        }

        private Remote resumable(Bundle bundle, Way way, List<Link> links) throws IOException {
            Remote remote = new Remote(bundle, identity, way);
            links.add(remote.connect());
            Link again = remote.connect();
            links.add(again);
            if (!again.resumed()) {
                throw new IOException("it did not resume: " + way);
            }
            return remote;
        }
    }

    private void revokeMallory(Bundle bundle, int connections) {
        await(() -> open(bundle).get("CN=mallory") == connections);
        put("list", authority.revoke(mallory));
        await(() -> bundle.status().peers().disconnected() == connections);
    }

    private long cutOffLines(String subject) {
        return logs.warnings().stream()
                .filter(line -> line.contains("cut off") && line.contains(subject))
                .count();
    }

    private static FutureTask<Object> start(Callable<Object> call) {
        FutureTask<Object> task = new FutureTask<>(call);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }
}
