package io.storewatch.artemis;

import io.netty.channel.Channel;
import io.netty.channel.SingleThreadEventLoop;
import io.netty.handler.ssl.SslHandler;
import io.storewatch.Bundle;
import io.storewatch.Generation;
import io.storewatch.internal.HostConnection;
import io.storewatch.internal.Tracker;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Iterator;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;

/**
 * Makes the contexts of {@code sslProvider=JDK}.
 *
 * <p>Artemis gives each acceptor and each outgoing connection a context of its own, and so must we: a resumed session
 * brings along the server name, and the outcome of the checks, of the connection that began it.
 */
final class JdkContexts {
    private JdkContexts() {}

    /** Returns a context that follows the generations, and shares its sessions with no other. */
    static SSLContext following(Supplier<Bundle> bundle) {
        Supplier<Generation> current = () -> bundle.get().current();
        return Tracker.of(current.get()).following(new PerGeneration<>(current, JdkContexts::tracked));
    }

    /** Netty keeps a channel open when its engine reports that it is closed, and closes it when the engine throws. */
    private static SSLContext tracked(Generation generation) {
        Tracker tracker = Tracker.of(generation);
        tracker.findConnectionsWith(JdkContexts::connectionOf);
        return tracker.context(() -> create(generation), Tracker.Ending.EXCEPTION);
    }

    /** A failed write closes no channel, so a consumer that is cut off would go on being given messages. */
    private static HostConnection connectionOf(SSLEngine engine) {
        return HostAssumptions.eventLoopOfNewChannel()
                .<HostConnection>map(loop -> () -> loop.execute(() -> closeChannel(loop, engine)))
                .orElse(HostConnection.UNKNOWN);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Netty logs a close that fails.
    private static void closeChannel(SingleThreadEventLoop loop, SSLEngine engine) {
        for (Iterator<Channel> channels = loop.registeredChannelsIterator(); channels.hasNext(); ) {
            Channel channel = channels.next();
            SslHandler tls = channel.pipeline().get(SslHandler.class);
            if (tls != null && tls.engine().equals(engine)) {
                channel.close();
                return;
            }
        }
    }

    private static SSLContext create(Generation generation) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(generation.keyManagers(), generation.trustManagers(), new SecureRandom());
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("The JVM cannot make a TLS context.", e);
        }
    }
}
