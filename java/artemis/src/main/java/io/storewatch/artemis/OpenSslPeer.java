package io.storewatch.artemis;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.SingleThreadEventLoop;
import io.netty.handler.ssl.ReferenceCountedOpenSslEngine;
import io.netty.handler.ssl.SslHandler;
import io.storewatch.Bundle;
import io.storewatch.internal.Tracker;
import java.io.Closeable;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;

/**
 * Tracks the peer of one OpenSSL engine through its Netty channel. Netty copies every record of an engine that is
 * wrapped, which would undo the reason for choosing OpenSSL.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty's futures here are for chaining, and it logs what fails.
final class OpenSslPeer {
    /** Artemis's limit for a handshake. */
    private static final long HANDSHAKE_SECONDS = 10;
    /** The engines that this event loop has made since it last looked through its channels. */
    private static final ThreadLocal<Map<SSLEngine, OpenSslPeer>> UNMATCHED = ThreadLocal.withInitial(HashMap::new);

    private final ReferenceCountedOpenSslEngine engine;
    private final Bundle bundle;
    private final PerGeneration<?> context;
    /** No session is older than its context. BoringSSL dates one from its last resumption. */
    private final long began;

    private OpenSslPeer(ReferenceCountedOpenSslEngine engine, Bundle bundle, PerGeneration<?> context) {
        this.engine = engine;
        this.bundle = bundle;
        this.context = context;
        this.began = context.madeAt();
    }

    /** Returns the engine to give to Artemis. Where its channel cannot be looked for, that is a wrapped one. */
    static SSLEngine track(SSLEngine engine, Bundle bundle, PerGeneration<?> context) {
        Optional<SingleThreadEventLoop> loop = HostAssumptions.eventLoopOfNewChannel();
        if (loop.isEmpty() || !(engine instanceof ReferenceCountedOpenSslEngine openSsl)) {
            return Tracker.of(bundle.current()).engine(engine, Tracker.Ending.EXCEPTION);
        }
        if (UNMATCHED.get().isEmpty()) {
            // By then Artemis has put the engine into its channel. One pass serves a whole burst of connections.
            loop.get().execute(() -> findChannels(loop.get()));
        }
        UNMATCHED.get().put(engine, new OpenSslPeer(openSsl, bundle, context));
        return engine;
    }

    private static void findChannels(SingleThreadEventLoop loop) {
        Map<SSLEngine, OpenSslPeer> unmatched = UNMATCHED.get();
        UNMATCHED.remove();
        unmatched.keySet().removeIf(engine -> !asksForCertificate(engine));
        for (Iterator<Channel> channels = loop.registeredChannelsIterator();
                !unmatched.isEmpty() && channels.hasNext(); ) {
            Channel channel = channels.next();
            SslHandler tls = channel.pipeline().get(SslHandler.class);
            OpenSslPeer peer = tls == null ? null : unmatched.remove(tls.engine());
            if (peer != null) {
                peer.follow(channel, tls);
            }
        }
        // Usually these belong to channels that closed at once.
        unmatched.values().forEach(peer -> loop.schedule(peer::reportIfMissed, HANDSHAKE_SECONDS, SECONDS));
    }

    private static boolean asksForCertificate(SSLEngine engine) {
        return engine.getUseClientMode() || engine.getNeedClientAuth() || engine.getWantClientAuth();
    }

    private void follow(Channel channel, SslHandler tls) {
        tls.handshakeFuture().addListener(handshake -> {
            if (handshake.isSuccess()) {
                open(channel);
            }
        });
    }

    private void open(Channel channel) {
        try {
            Closeable tracked = Tracker.of(bundle.current()).open(engine.getSession(), began, () -> cutOff(channel));
            channel.closeFuture().addListener(closed -> tracked.close());
        } catch (SSLException expiredAndResumed) {
            // Otherwise the peer would go on resuming, and not show the certificate that it may have renewed.
            context.forget();
            channel.pipeline()
                    .addAfter(channel.pipeline().context(SslHandler.class).name(), null, new Discard());
            cutOff(channel);
        }
    }

    /** Closing the channel alone would still deliver what has arrived. */
    private void cutOff(Channel channel) {
        engine.shutdown();
        channel.close();
    }

    private void reportIfMissed() {
        try {
            engine.getSession().getPeerCertificates();
            bundle.notes()
                    .setPeersNotTracked("storewatch cannot find the connections of sslProvider=OPENSSL in this release"
                            + " of Artemis. Remove sslProvider.");
        } catch (SSLPeerUnverifiedException noHandshake) {
            Log.LOG.trace("A channel was closed before its handshake.", noHandshake);
        }
    }

    /** The read that finishes a handshake may have decrypted the first request too. */
    private static final class Discard extends SimpleChannelInboundHandler<Object> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, Object message) {}
    }
}
