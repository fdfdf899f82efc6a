package io.storewatch.kafka;

import io.storewatch.Generation;
import java.nio.ByteBuffer;
import java.util.Optional;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;

/**
 * Kafka's rule for the inter-broker listener: the old stores and the new complete a handshake, both ways. Brokers are
 * updated one at a time, so the old stores stand for the rest of the cluster.
 */
final class HandshakeCheck {
    /** A round moves at least one record, and a handshake has about ten. */
    private static final int MOST_ROUNDS = 200;

    private HandshakeCheck() {}

    static void require(Change change, EngineSettings engines) {
        if (!change.keysChanged() && !change.trustChanged()) {
            return;
        }
        Generation before = change.before();
        Generation after = change.after();
        Optional<String> failure = failure(engines, before, after).or(() -> failure(engines, after, before));
        if (failure.isEmpty() && change.keysChanged() && change.trustChanged()) {
            // Only then do the two handshakes leave open whether the new trust store takes the new key.
            failure = failure(engines, after, after);
        } else if (failure.isPresent() && failure(engines, before, before).isPresent()) {
            // What is in service is broken already (expired, say), and must not stand in the way of its repair.
            failure = change.keysChanged() ? failure(engines, after, after) : Optional.empty();
        }
        if (failure.isPresent()) {
            throw new Refusal("it would cut this broker off from the others, since the inter-broker handshake fails ("
                    + failure.get() + "). Add a new authority to the trust store before its keys, and remove an old one"
                    + " after its keys. In an emergency, set " + Tuning.HANDSHAKE_CHECK + "=false.");
        }
    }

    private static Optional<String> failure(EngineSettings engines, Generation client, Generation server) {
        try {
            // With no peer named, no host name is checked and no session is resumed.
            handshake(
                    new End(engines.asClient(client.sslContext().createSSLEngine(), null)),
                    new End(engines.asServer(server.sslContext().createSSLEngine())));
            return Optional.empty();
        } catch (SSLException | RuntimeException e) {
            // An engine passes on what a trust manager throws unchecked, as for an empty trust store.
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private static void handshake(End client, End server) throws SSLException {
        for (int round = 0; round < MOST_ROUNDS; round++) {
            client.step(server);
            server.step(client);
            // In TLS 1.3 the client is done before the server has looked at its certificate.
            if (client.isDone() && server.isDone()) {
                return;
            }
        }
        throw new SSLException("it does not finish");
    }

    private static final class End {
        private final SSLEngine engine;
        private final ByteBuffer sent;
        private final ByteBuffer plain;

        End(SSLEngine engine) throws SSLException {
            this.engine = engine;
            // Room for a record that the peer has yet to read, and for the next.
            sent = ByteBuffer.allocate(2 * engine.getSession().getPacketBufferSize());
            plain = ByteBuffer.allocate(2 * engine.getSession().getApplicationBufferSize());
            engine.beginHandshake();
        }

        void step(End peer) throws SSLException {
            Status status = Status.OK;
            if (engine.getHandshakeStatus() == HandshakeStatus.NEED_WRAP) {
                status = engine.wrap(ByteBuffer.allocate(0), sent).getStatus();
            } else if (peer.sent.position() > 0) {
                status = engine.unwrap(peer.sent.flip(), plain).getStatus();
                peer.sent.compact();
            }
            if (status == Status.CLOSED) {
                throw new SSLException("one side closed the connection");
            }
            for (Runnable task = engine.getDelegatedTask(); task != null; task = engine.getDelegatedTask()) {
                task.run();
            }
        }

        boolean isDone() {
            return engine.getHandshakeStatus() == HandshakeStatus.NOT_HANDSHAKING;
        }
    }
}
