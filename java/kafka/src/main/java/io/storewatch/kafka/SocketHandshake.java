package io.storewatch.kafka;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A client's handshake with a node. It sends no data, and so needs no SASL login. It drives an engine because an
 * {@code SSLSocket} does not tell a broken connection from one that the node has closed in good order.
 */
final class SocketHandshake {
    private static final Logger LOG = LoggerFactory.getLogger(SocketHandshake.class);
    private static final int CONNECT_MS = 3000;

    private final SSLEngine engine;
    private final Socket socket;
    private final long deadline;
    private final ByteBuffer received;
    private final ByteBuffer scratch;

    private SocketHandshake(SSLEngine engine, Socket socket, long deadline) {
        this.engine = engine;
        this.socket = socket;
        this.deadline = deadline;
        int record = 2 * engine.getSession().getPacketBufferSize();
        received = ByteBuffer.allocate(record);
        scratch = ByteBuffer.allocate(record);
    }

    /**
     * Returns false if the node is down or does not answer by the deadline, which is a {@link System#nanoTime}. Throws
     * {@link SSLException} if either side refuses the other, and another exception if the connection breaks.
     */
    static boolean run(SSLEngine client, Node node, long deadline) throws IOException {
        try (Socket socket = new Socket()) {
            try {
                socket.connect(new InetSocketAddress(node.host(), node.port()), CONNECT_MS);
            } catch (IOException e) {
                LOG.debug("{} is down.", node, e);
                return false;
            }
            socket.setTcpNoDelay(true);
            new SocketHandshake(client, socket, deadline).complete();
            return true;
        } catch (SocketTimeoutException e) {
            LOG.debug("{} does not answer.", node, e);
            return false;
        }
    }

    private void complete() throws IOException {
        engine.beginHandshake();
        while (engine.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING) {
            if (engine.getHandshakeStatus() == HandshakeStatus.NEED_TASK) {
                engine.getDelegatedTask().run();
            } else if ((engine.getHandshakeStatus() == HandshakeStatus.NEED_WRAP ? send() : receive())
                    == SSLEngineResult.Status.CLOSED) {
                throw new EOFException("the node closed the connection during the handshake");
            }
        }
        engine.closeOutbound();
        try {
            send();
        } catch (IOException e) {
            LOG.debug("The node has hung up first. What it sent before that says why.", e);
        }
        // In TLS 1.3 the node has yet to look at our certificate. Its next record is an alert if it refuses that, and
        // otherwise a session ticket or the answer to our close.
        if (engine.getSession().getProtocol().equals("TLSv1.3")) {
            receive();
        }
    }

    private SSLEngineResult.Status send() throws IOException {
        SSLEngineResult result = engine.wrap(ByteBuffer.allocate(0), scratch.clear());
        socket.getOutputStream().write(scratch.array(), 0, scratch.position());
        return result.getStatus();
    }

    /** Takes one record. */
    private SSLEngineResult.Status receive() throws IOException {
        while (true) {
            long millis = TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime());
            if (millis <= 0) {
                throw new SocketTimeoutException();
            }
            SSLEngineResult result = engine.unwrap(received.flip(), scratch.clear());
            received.compact();
            if (result.getStatus() != SSLEngineResult.Status.BUFFER_UNDERFLOW) {
                return result.getStatus();
            }
            socket.setSoTimeout((int) millis);
            int count = socket.getInputStream().read(received.array(), received.position(), received.remaining());
            if (count <= 0) {
                throw new EOFException("the connection broke");
            }
            received.position(received.position() + count);
        }
    }
}
