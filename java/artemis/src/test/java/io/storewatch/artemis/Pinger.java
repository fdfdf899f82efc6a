package io.storewatch.artemis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;

/** A connection of the core protocol that stays open, and speaks only when it is told to. */
final class Pinger implements AutoCloseable {
    private static final byte[] GREETING = "ARTEMIS".getBytes(US_ASCII);
    /** Its length, its type, its channel, and how long the broker is to wait for the next. */
    private static final byte[] PING = ByteBuffer.allocate(21)
            .putInt(17)
            .put((byte) 10)
            .putLong(0)
            .putLong(600_000)
            .array();

    private final SSLSocket socket;

    /** Returns when the broker has answered a first ping. */
    Pinger(SSLContext client, int port, String... protocols) throws IOException {
        socket = (SSLSocket) client.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), port);
        if (protocols.length > 0) {
            socket.setEnabledProtocols(protocols);
        }
        socket.setSoTimeout(60_000);
        socket.getOutputStream().write(firstRequest());
        readAnswer();
    }

    static byte[] firstRequest() {
        return ByteBuffer.allocate(GREETING.length + PING.length)
                .put(GREETING)
                .put(PING)
                .array();
    }

    void ping() throws IOException {
        socket.getOutputStream().write(PING);
        readAnswer();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private void readAnswer() throws IOException {
        new DataInputStream(socket.getInputStream()).readFully(new byte[PING.length]);
    }
}
