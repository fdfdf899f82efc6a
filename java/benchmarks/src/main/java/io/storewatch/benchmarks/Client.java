package io.storewatch.benchmarks;

import io.storewatch.fixtures.Tls;
import java.io.EOFException;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;

/** Makes full handshakes over loopback. */
final class Client {
    private final SSLContext context;
    private int handshakes;

    Client(SSLContext context) {
        this.context = context;
    }

    /** It trusts what the folder's trust store does. */
    Client(Folder folder) throws GeneralSecurityException, IOException {
        this(SSLContext.getInstance("TLS"));
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(KeyStore.getInstance(folder.trustStore().toFile(), Folder.PASSWORD.toCharArray()));
        context.init(null, trust.getTrustManagers(), null);
    }

    /** Returns the serial that the server presented. */
    BigInteger handshake(int port) throws IOException {
        return exchange(port, new byte[0]);
    }

    /** The same, for a server that waits for a request. */
    BigInteger exchange(int port, byte[] request) throws IOException {
        // Sessions are kept by name, so a new one has none to resume.
        String host = "server-" + handshakes++;
        // Connected first, so that setting up TLS on this side does not delay the server's accept.
        try (Socket plain = new Socket(InetAddress.getLoopbackAddress(), port);
                SSLSocket socket = (SSLSocket) context.getSocketFactory().createSocket(plain, host, port, true)) {
            socket.setTcpNoDelay(true);
            socket.getOutputStream().write(request);
            if (socket.getInputStream().read() < 0) {
                throw new EOFException("the server did not answer");
            }
            return Tls.serial(socket.getSession());
        }
    }
}
