package io.storewatch.kafka;

import java.nio.ByteBuffer;
import java.util.Optional;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;

/** A handshake between two engines, with no socket. */
final class MemoryHandshake {
    /** A round moves at least one record, and a handshake has about ten. */
    private static final int MOST_ROUNDS = 200;

    private MemoryHandshake() {}

    static Optional<String> failure(SSLEngine client, SSLEngine server) {
        try {
            run(new Side(client), new Side(server));
            return Optional.empty();
        } catch (SSLException | RuntimeException e) {
            // An engine passes on what a trust manager throws unchecked, as for an empty trust store.
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private static void run(Side client, Side server) throws SSLException {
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

    private static final class Side {
        private final SSLEngine engine;
        private final ByteBuffer sent;
        private final ByteBuffer plain;

        Side(SSLEngine engine) throws SSLException {
            this.engine = engine;
            // Room for a record that the peer has yet to read, and for the next.
            sent = ByteBuffer.allocate(2 * engine.getSession().getPacketBufferSize());
            plain = ByteBuffer.allocate(2 * engine.getSession().getApplicationBufferSize());
            engine.beginHandshake();
        }

        void step(Side peer) throws SSLException {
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
