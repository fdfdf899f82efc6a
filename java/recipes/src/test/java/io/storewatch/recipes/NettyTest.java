package io.storewatch.recipes;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.ssl.SslHandler;
import java.math.BigInteger;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;

@SuppressWarnings("FutureReturnValueIgnored") // The other end sees whether a write arrived.
class NettyTest {
    private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());

    @AfterEach
    void stopLoop() throws InterruptedException {
        loop.shutdownGracefully(0, 60, SECONDS).sync();
    }

    @Nested
    class AsServer extends ServerContract {
        @Override
        int start() throws InterruptedException {
            register();
            Channel listener = new ServerBootstrap()
                    .group(loop)
                    .channel(NioServerSocketChannel.class)
                    .childHandler(pipeline(
                            () -> List.of(NettyRecipe.serverHandler(bundle), new HttpServerCodec(), new Responder())))
                    .bind("127.0.0.1", 0)
                    .sync()
                    .channel();
            return ((InetSocketAddress) listener.localAddress()).getPort();
        }
    }

    @Nested
    class AsClient extends ClientContract {
        private final Map<Integer, Channel> pool = new HashMap<>();

        @Override
        Client client() {
            register();
            return this::call;
        }

        private BigInteger call(int port) throws Exception {
            Channel channel = pool.containsKey(port) ? pool.get(port) : connect(port);
            Answers answers = channel.pipeline().get(Answers.class);
            channel.writeAndFlush(new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, "/"))
                    .sync();
            FullHttpResponse response = answers.queue.poll(60, SECONDS);
            try {
                if (HttpUtil.isKeepAlive(response)) {
                    pool.put(port, channel);
                }
                return new BigInteger(response.content().toString(US_ASCII));
            } finally {
                response.release();
            }
        }

        private Channel connect(int port) throws InterruptedException {
            SslHandler tls = NettyRecipe.clientHandler(bundle, "127.0.0.1", port);
            Channel channel = new Bootstrap()
                    .group(loop)
                    .channel(NioSocketChannel.class)
                    .handler(pipeline(
                            () -> List.of(tls, new HttpClientCodec(), new HttpObjectAggregator(1024), new Answers())))
                    .connect("127.0.0.1", port)
                    .sync()
                    .channel();
            tls.handshakeFuture().sync();
            return channel;
        }
    }

    private static ChannelHandler pipeline(Supplier<List<ChannelHandler>> handlers) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                handlers.get().forEach(channel.pipeline()::addLast);
            }
        };
    }

    private static final class Responder extends SimpleChannelInboundHandler<HttpRequest> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
            context.writeAndFlush(new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.NO_CONTENT));
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }

    private static final class Answers extends SimpleChannelInboundHandler<FullHttpResponse> {
        final BlockingQueue<FullHttpResponse> queue = new LinkedBlockingQueue<>();

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
            queue.add(response.retain());
        }
    }
}
