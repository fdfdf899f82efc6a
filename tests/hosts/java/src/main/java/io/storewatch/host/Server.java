package io.storewatch.host;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.Store;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ssl.SSLServerSocket;

/** The smallest TLS server on storewatch. tests/hosts/run describes its environment. */
public final class Server {
    private static final int BACKLOG = 128;
    private static final int TIMEOUT_MS = 10_000;

    private Server() {}

    public static void main(String[] arguments) throws IOException {
        Store keys = Store.at(setting("KEY_STORE").map(Path::of).orElseThrow(() -> new IOException("set KEY_STORE")))
                .keyFile(setting("KEY_FILE").map(Path::of).orElse(null))
                .password(setting("STORE_PASSWORD").map(String::toCharArray).orElse(null));
        Optional<Store> trust = setting("TRUST_STORE").map(Path::of).map(Store::at);

        try (Reloader reloader = Reloader.builder().build()) {
            Bundle bundle = reloader.bundle("server")
                    .keyStore(keys)
                    .trustStore(trust.orElse(null))
                    .register();
            SSLServerSocket server = (SSLServerSocket) bundle.sslContext()
                    .getServerSocketFactory()
                    .createServerSocket(0, BACKLOG, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
            server.setNeedClientAuth(trust.isPresent());
            System.out.println("PORT " + server.getLocalPort());

            ExecutorService workers = Executors.newCachedThreadPool();
            while (true) {
                Socket connection = server.accept();
                workers.execute(() -> greet(connection));
            }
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

    private static Optional<String> setting(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
    }
}
