package io.storewatch.kafka;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.network.ByteBufferSend;
import org.apache.kafka.common.network.ConnectionMode;
import org.apache.kafka.common.network.ListenerName;
import org.apache.kafka.common.network.NetworkReceive;
import org.apache.kafka.common.network.NetworkSend;
import org.apache.kafka.common.network.Selector;
import org.apache.kafka.common.network.SslChannelBuilder;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;

/** Kafka's own network layer on a loopback port, in this JVM and with no broker behind it. It echoes each request. */
final class Listener implements AutoCloseable {
    private final ServerSocketChannel socket = ServerSocketChannel.open();
    private final Metrics metrics = new Metrics();
    private final AtomicInteger accepted = new AtomicInteger();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final Selector selector;
    private final int port;
    private volatile boolean hanging;
    private volatile boolean closed;

    /** The settings are those of {@link Channels#listener}. */
    Listener(String name, Map<String, String> settings) throws IOException {
        SslChannelBuilder builder = new SslChannelBuilder(ConnectionMode.SERVER, new ListenerName(name), false);
        builder.configure(Channels.ofListener(name, settings));
        selector = new Selector(-1, metrics, Time.SYSTEM, name, builder, new LogContext());
        socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0)).configureBlocking(false);
        port = socket.socket().getLocalPort();
        new Thread(this::serve, "listener-" + port).start();
    }

    int port() {
        return port;
    }

    /** How many connections it has had. */
    int accepted() {
        return accepted.get();
    }

    /** From now on it takes connections and never answers. */
    void hang() {
        hanging = true;
    }

    @Override
    public void close() {
        closed = true;
        ended.join();
    }

    private void serve() {
        try (socket;
                metrics;
                selector) {
            while (!closed) {
                SocketChannel connection = socket.accept();
                if (connection != null) {
                    connection.configureBlocking(false);
                    connection.socket().setTcpNoDelay(true);
                    String id = "connection-" + accepted.incrementAndGet();
                    selector.register(id, connection);
                    if (hanging) {
                        selector.channel(id).selectionKey().interestOps(0);
                    }
                }
                selector.poll(5);
                for (NetworkReceive request : selector.completedReceives()) {
                    selector.send(new NetworkSend(request.source(), ByteBufferSend.sizePrefixed(request.payload())));
                }
            }
        } catch (IOException | RuntimeException e) {
            ended.completeExceptionally(e);
        }
        ended.complete(null);
    }
}
