package io.storewatch.artemis;

import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.storewatch.Generation;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;

/** Finds out, in memory, whether a key can serve an ordinary client. A TLS stack loads keys that it cannot use. */
final class TrialHandshake {
    private TrialHandshake() {}

    static boolean succeeds(Generation generation, boolean openSsl) {
        EmbeddedChannel client = new EmbeddedChannel();
        EmbeddedChannel server = new EmbeddedChannel();
        try {
            SSLEngine engine = openSsl
                    ? OpenSslContexts.create(generation, false).newEngine(server.alloc())
                    : generation.sslContext().createSSLEngine();
            engine.setUseClientMode(false);
            SslHandler accepting = new SslHandler(engine);
            server.pipeline().addLast(accepting);
            // It takes any certificate, since only the key is in question.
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
}
