package io.storewatch.artemis;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.storewatch.Bundle;
import io.storewatch.Generation;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSessionContext;

/** Makes the contexts of {@code sslProvider=OPENSSL}. Like those of {@link JdkContexts}, no two share a session. */
final class OpenSslContexts {
    private OpenSslContexts() {}

    static SslContext following(Supplier<Bundle> bundle, boolean client) {
        return new DelegatingContext(bundle, client);
    }

    /** Returns a context for this generation alone, whose peers are not tracked. */
    static SslContext create(Generation generation, boolean client) {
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

    private static final class DelegatingContext extends SslContext {
        private final Supplier<Bundle> bundle;
        private final PerGeneration<SslContext> current;
        private final boolean client;

        /** Makes the first context at once, so that an acceptor which cannot have one is not opened. */
        DelegatingContext(Supplier<Bundle> bundle, boolean client) {
            this.bundle = bundle;
            this.current = new PerGeneration<>(() -> bundle.get().current(), generation -> create(generation, client));
            this.client = current.get().isClient();
        }

        @Override
        public boolean isClient() {
            return client;
        }

        @Override
        public SSLEngine newEngine(ByteBufAllocator allocator) {
            return OpenSslPeer.track(current.get().newEngine(allocator), bundle.get(), current);
        }

        @Override
        public SSLEngine newEngine(ByteBufAllocator allocator, String host, int port) {
            return OpenSslPeer.track(current.get().newEngine(allocator, host, port), bundle.get(), current);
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
