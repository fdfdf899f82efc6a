package io.storewatch.kafka;

import io.storewatch.fixtures.Tls;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;

/** A new connection to a listener. Only an answer shows that the broker accepted the client. */
final class Probe {
    /** Size, ApiVersions, version 0, correlation id, empty client id. SASL listeners answer it before a login. */
    private static final byte[] REQUEST = ByteBuffer.allocate(14)
            .putInt(10)
            .putShort((short) 18)
            .putShort((short) 0)
            .putInt(1)
            .putShort((short) 0)
            .array();

    private Probe() {}

    static Tls.Handshake connect(SSLContext client, int port, String... protocols) throws IOException {
        return Tls.exchange(client, port, REQUEST, protocols);
    }

    /** A connection that stays open, and has had one answer. */
    static Socket open(SSLContext client, int port, String protocol) throws IOException {
        SSLSocket socket = (SSLSocket) client.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), port);
        socket.setEnabledProtocols(new String[] {protocol});
        socket.setTcpNoDelay(true);
        ask(socket);
        return socket;
    }

    static void ask(Socket socket) throws IOException {
        socket.getOutputStream().write(REQUEST);
        DataInputStream answer = new DataInputStream(socket.getInputStream());
        answer.readFully(new byte[answer.readInt()]);
    }
}
