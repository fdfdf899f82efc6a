package io.storewatch.recipes;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsExchange;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;

/** An HTTPS server on loopback that answers with the serial of the client's certificate. */
final class SerialServer implements AutoCloseable {
    private final HttpsServer server;

    SerialServer(SSLContext context, boolean keepAlive) throws IOException {
        server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(context) {
            @Override
            public void configure(HttpsParameters connection) {
                SSLParameters parameters = context.getDefaultSSLParameters();
                parameters.setNeedClientAuth(true);
                connection.setSSLParameters(parameters);
            }
        });
        server.createContext("/", exchange -> {
            try (exchange) {
                byte[] serial = Tls.serial(((HttpsExchange) exchange).getSSLSession())
                        .toString()
                        .getBytes(US_ASCII);
                if (!keepAlive) {
                    exchange.getResponseHeaders().set("Connection", "close");
                }
                exchange.sendResponseHeaders(200, serial.length);
                exchange.getResponseBody().write(serial);
            }
        });
        server.start();
    }

    static String url(int port) {
        return "https://127.0.0.1:" + port + "/";
    }

    int port() {
        return server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
