package io.storewatch.host;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLServerSocket;

/** Completes each handshake, sends one byte and closes. */
final class Greeter {
    private static final int BACKLOG = 128;
    private static final int TIMEOUT_MS = 10_000;

    private Greeter() {}

    static void serve(SSLContext context, boolean needClientAuth) throws IOException {
        SSLServerSocket server = (SSLServerSocket) context.getServerSocketFactory()
                .createServerSocket(0, BACKLOG, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
        server.setNeedClientAuth(needClientAuth);
        System.out.println("PORT " + server.getLocalPort());

        ExecutorService workers = Executors.newCachedThreadPool();
        while (true) {
            Socket connection = server.accept();
            workers.execute(() -> greet(connection));
        }
    }

    private static void greet(Socket connection) {
        try (connection) {
            connection.setSoTimeout(TIMEOUT_MS);
            connection.setTcpNoDelay(true);
            connection.getOutputStream().write('.');
        } catch (IOException e) {
            System.err.println("handshake failed: " + e.getMessage());
        }
    }
}
