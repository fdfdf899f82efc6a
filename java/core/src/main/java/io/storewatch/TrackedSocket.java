package io.storewatch;

import java.io.Closeable;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.Socket;
import javax.net.ssl.HandshakeCompletedEvent;
import javax.net.ssl.HandshakeCompletedListener;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocket;

/**
 * Tracks one socket. The host gets the provider's own socket, since the JDK's HTTP client and others
 * look for that class.
 */
final class TrackedSocket implements HandshakeCompletedListener {
    private final Connection<SSLSocket> connection;
    /** The socket that it is layered on, or null. */
    private final Socket plain;

    private TrackedSocket(Connection<SSLSocket> connection, Socket plain) {
        this.connection = connection;
        this.plain = plain;
    }

    static void track(SSLSocket socket, Socket plain, Connections connections) {
        WeakReference<Socket> below = new WeakReference<>(plain);
        Connection.Kind<SSLSocket> kind =
                new Connection.Kind<>(tls -> isClosed(tls, below.get()), tls -> close(tls, below.get()), true);
        Connection<SSLSocket> connection = new Connection<>(connections, socket, kind);
        if (!(plain instanceof AcceptedSocket)) {
            socket.addHandshakeCompletedListener(new TrackedSocket(connection, plain));
            return;
        }
        // A server reads at least once more when it knows its client. A listener would cost a thread for each
        // handshake, and would hear too late of an expired peer that resumes.
        ((AcceptedSocket) plain).afterEachRead(() -> {
            SSLSession session = socket.getHandshakeSession();
            if (session != null) {
                connection.established(session);
            }
        });
    }

    /** JSSE calls it on a thread that it starts for the purpose, so closing holds up nobody. */
    @Override
    public void handshakeCompleted(HandshakeCompletedEvent event) {
        SSLSocket socket = event.getSocket();
        try {
            connection.established(event.getSession());
        } catch (SSLException refusal) {
            Log.LOG.debug("A connection is refused after its handshake.", refusal);
            close(socket, plain);
        }
    }

    private static boolean isClosed(SSLSocket socket, Socket plain) {
        return socket.isClosed() || (plain != null && plain.isClosed());
    }

    /**
     * A polite close waits for the host's own write, which a peer that does not read can hold up for ever. So the
     * socket below goes first, or else the input and the wait.
     */
    private static void close(SSLSocket socket, Socket plain) {
        if (plain == null) {
            attempt(() -> socket.setSoLinger(true, 0));
            attempt(socket::shutdownInput);
        } else {
            attempt(plain);
        }
        attempt(socket);
    }

    private static void attempt(Closeable step) {
        try {
            step.close();
        } catch (IOException | UnsupportedOperationException e) {
            Log.LOG.trace("A step of closing a socket failed.", e);
        }
    }
}
