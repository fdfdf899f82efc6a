package io.storewatch.recipes;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.CallOptions;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCredentials;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.NettySslContextChannelCredentials;
import io.grpc.netty.NettySslContextServerCredentials;
import io.grpc.stub.ClientCalls;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolConfig.Protocol;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectedListenerFailureBehavior;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectorFailureBehavior;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.IdentityCipherSuiteFilter;
import io.netty.handler.ssl.JdkSslContext;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.Unchecked;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocket;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Nested;

class GrpcTest {
    private static final MethodDescriptor<BigInteger, BigInteger> SERIAL = MethodDescriptor.newBuilder(
                    new Numbers(), new Numbers())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("test/serial")
            .build();

    @Nested
    class AsServer extends ServerContract {
        @Override
        int start() throws IOException {
            return listen(this, GrpcRecipe.serverCredentials(register()));
        }

        @Override
        Callable<?> pooledClient(SSLContext context) {
            ManagedChannel channel = open(this, port, NettySslContextChannelCredentials.create(http2(context, true)));
            return () -> call(channel);
        }

        /** Over HTTP/2 the server speaks first. */
        @Override
        Tls.Handshake connect(SSLContext client, String protocol) throws IOException {
            long earlier = Instant.now().toEpochMilli();
            Awaitility.await()
                    .pollDelay(Duration.ofMillis(1))
                    .until(() -> Instant.now().toEpochMilli() > earlier);
            try (SSLSocket socket = (SSLSocket) client.getSocketFactory().createSocket("127.0.0.1", port)) {
                SSLParameters parameters = socket.getSSLParameters();
                parameters.setProtocols(new String[] {protocol});
                parameters.setApplicationProtocols(new String[] {"h2"});
                socket.setSSLParameters(parameters);
                socket.setTcpNoDelay(true);
                socket.startHandshake();
                SSLSession session = socket.getSession();
                if (socket.getInputStream().read() < 0) {
                    throw new EOFException("the server closed the connection without its settings");
                }
                return new Tls.Handshake(Tls.serial(session), session.getCreationTime() <= earlier, session);
            }
        }
    }

    @Nested
    class AsClient extends ClientContract {
        /** A gRPC server does not hang up, so a new channel stands for that. */
        private final Set<Integer> keptAlive = new HashSet<>();

        @Override
        Client client() {
            ChannelCredentials credentials = GrpcRecipe.channelCredentials(register());
            Map<Integer, ManagedChannel> channels = new HashMap<>();
            return port -> call(
                    keptAlive.contains(port)
                            ? channels.computeIfAbsent(port, unused -> open(this, port, credentials))
                            : open(this, port, credentials));
        }

        @Override
        int serve(SSLContext context, boolean keepAlive) throws IOException {
            int port = listen(this, NettySslContextServerCredentials.create(http2(context, false)));
            if (keepAlive) {
                keptAlive.add(port);
            }
            return port;
        }
    }

    private static JdkSslContext http2(SSLContext context, boolean isClient) {
        var alpn = new ApplicationProtocolConfig(
                Protocol.ALPN, SelectorFailureBehavior.NO_ADVERTISE, SelectedListenerFailureBehavior.ACCEPT, "h2");
        return new JdkSslContext(
                context, isClient, null, IdentityCipherSuiteFilter.INSTANCE, alpn, ClientAuth.REQUIRE, null, false);
    }

    private static ManagedChannel open(WithBundle test, int port, ChannelCredentials credentials) {
        ManagedChannel channel =
                Grpc.newChannelBuilderForAddress("127.0.0.1", port, credentials).build();
        test.closeLater(channel::shutdownNow);
        return channel;
    }

    private static BigInteger call(ManagedChannel channel) {
        return ClientCalls.blockingUnaryCall(
                channel, SERIAL, CallOptions.DEFAULT.withDeadlineAfter(60, SECONDS), BigInteger.ZERO);
    }

    private static int listen(WithBundle test, ServerCredentials credentials) throws IOException {
        Server server = NettyServerBuilder.forAddress(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), credentials)
                .addService(ServerServiceDefinition.builder("test")
                        .addMethod(SERIAL, (call, headers) -> answer(call))
                        .build())
                .build()
                .start();
        test.closeLater(() -> server.shutdownNow().awaitTermination());
        return server.getPort();
    }

    private static ServerCall.Listener<BigInteger> answer(ServerCall<BigInteger, BigInteger> call) {
        call.sendHeaders(new Metadata());
        call.sendMessage(Unchecked.get(() -> Tls.serial(call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION))));
        call.close(Status.OK, new Metadata());
        return new ServerCall.Listener<>() {};
    }

    private static final class Numbers implements MethodDescriptor.Marshaller<BigInteger> {
        @Override
        public InputStream stream(BigInteger number) {
            return new ByteArrayInputStream(number.toByteArray());
        }

        @Override
        public BigInteger parse(InputStream bytes) {
            return new BigInteger(Unchecked.get(bytes::readAllBytes));
        }
    }
}
