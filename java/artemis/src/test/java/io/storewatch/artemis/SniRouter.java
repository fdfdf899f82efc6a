package io.storewatch.artemis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Passes each connection on to the loopback port of the server name in its first TLS record. */
final class SniRouter implements AutoCloseable {
    private static final int RECORD_HEADER = 5;

    final List<String> routed = new CopyOnWriteArrayList<>();

    private final ServerSocket socket = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final Map<String, Integer> ports;

    private interface Work {
        void run() throws IOException;
    }

    SniRouter(Map<String, Integer> ports) throws IOException {
        this.ports = ports;
        inBackground(() -> {
            while (!socket.isClosed()) {
                Socket client = socket.accept();
                inBackground(() -> route(client));
            }
        });
    }

    int port() {
        return socket.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private void route(Socket client) throws IOException {
        DataInputStream in = new DataInputStream(client.getInputStream());
        byte[] header = in.readNBytes(RECORD_HEADER);
        byte[] hello = in.readNBytes(ByteBuffer.wrap(header).getShort(3));
        String name = ports.keySet().stream()
                .filter(new String(hello, ISO_8859_1)::contains)
                .findFirst()
                .orElseThrow();
        routed.add(name);
        try (client;
                Socket server = new Socket(InetAddress.getLoopbackAddress(), ports.get(name))) {
            server.getOutputStream().write(header);
            server.getOutputStream().write(hello);
            inBackground(() -> server.getInputStream().transferTo(client.getOutputStream()));
            in.transferTo(server.getOutputStream());
        }
    }

    private static void inBackground(Work work) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (IOException e) {
                        Logger.getLogger("router").log(Level.FINE, "a connection ended", e);
                    }
                },
                "router");
        thread.setDaemon(true);
        thread.start();
    }
}
