package io.storewatch.artemis;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.storewatch.Generation;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSessionContext;

/** Makes the contexts of {@code sslProvider=OPENSSL}. Like those of {@link JdkContexts}, no two share a session. */
final class OpenSslContexts {
    private OpenSslContexts() {}

    static SslContext following(Supplier<Generation> current, boolean client) {
        Supplier<SslContext> contexts = new PerGeneration<>(current, generation -> create(generation, client));
        return new DelegatingContext(contexts);
    }

    /** OpenSSL knows fewer types of key than the JVM, and finds that out only in a handshake. */
    static void requireUsable(Generation candidate, Generation serving) {
        if (!keyTypes(candidate).equals(keyTypes(serving)) && !shakesHands(candidate) && shakesHands(serving)) {
            throw new IllegalArgumentException("sslProvider=OPENSSL cannot complete a handshake with this key."
                    + " Install an RSA or a P-256 key, or remove sslProvider.");
        }
    }

    private static SslContext create(Generation generation, boolean client) {
        KeyManager keys =
                generation.keyManagers().length == 0 ? null : generation.keyManagers()[0];
        SslContextBuilder builder =
                client ? SslContextBuilder.forClient().keyManager(keys) : SslContextBuilder.forServer(keys);
        try {
            return builder.sslProvider(SslProvider.OPENSSL)
                    .trustManager(generation.trustManagers()[0])
                    .build();
        } catch (SSLException e) {
            throw new IllegalStateException("OpenSSL cannot make a TLS context.", e);
        }
    }

    /** The length of a public key tells its size or curve. */
    private static Set<String> keyTypes(Generation generation) {
        return Leaves.of(generation).certificates().stream()
                .map(leaf ->
                        leaf.getPublicKey().getAlgorithm() + leaf.getPublicKey().getEncoded().length)
                .collect(Collectors.toSet());
    }

    /** In memory, with a client that takes any certificate, since only the key is in question. */
    private static boolean shakesHands(Generation generation) {
        EmbeddedChannel client = new EmbeddedChannel();
        EmbeddedChannel server = new EmbeddedChannel();
        try {
            SslHandler accepting = create(generation, false).newHandler(server.alloc());
            server.pipeline().addLast(accepting);
            client.pipeline()
                    .addLast(SslContextBuilder.forClient()
                            .sslProvider(SslProvider.JDK)
                            .trustManager(InsecureTrustManagerFactory.INSTANCE)
                            .build()
                            .newHandler(client.alloc()));
            boolean moved = true;
            while (moved) {
                moved = deliver(client, server) || deliver(server, client);
            }
            return accepting.handshakeFuture().isSuccess();
        } catch (SSLException | RuntimeException refused) {
            return false;
        } finally {
            for (EmbeddedChannel channel : List.of(client, server)) {
                channel.releaseOutbound();
                // Removing the handler frees its engine.
                channel.pipeline().toMap().values().forEach(channel.pipeline()::remove);
            }
        }
    }

    private static boolean deliver(EmbeddedChannel from, EmbeddedChannel to) {
        Object bytes = from.readOutbound();
        if (bytes != null) {
            to.writeInbound(bytes);
        }
        return bytes != null;
    }

    private static final class DelegatingContext extends SslContext {
        private final Supplier<SslContext> current;
        private final boolean client;

        /** Makes the first context at once, so that an acceptor which cannot have one is not opened. */
        DelegatingContext(Supplier<SslContext> current) {
            this.current = current;
            this.client = current.get().isClient();
        }

        @Override
        public boolean isClient() {
            return client;
        }

        @Override
        public SSLEngine newEngine(ByteBufAllocator allocator) {
            return current.get().newEngine(allocator);
        }

        @Override
        public SSLEngine newEngine(ByteBufAllocator allocator, String host, int port) {
            return current.get().newEngine(allocator, host, port);
        }

        @Override
        public List<String> cipherSuites() {
            return current.get().cipherSuites();
        }

        @Override
        public SSLSessionContext sessionContext() {
            return current.get().sessionContext();
        }

        @Override
        @SuppressWarnings("deprecation") // The method is abstract.
        public io.netty.handler.ssl.ApplicationProtocolNegotiator applicationProtocolNegotiator() {
            return current.get().applicationProtocolNegotiator();
        }
    }
}
