package io.storewatch;

import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;

/** Tracks the engines that cannot be wrapped. Nothing tells when their handshakes finish, so they are asked. */
final class PolledEngines {
    private static final long POLL_EVERY_MS = 100;
    private static final Connection.Kind<SSLEngine> KIND = new Connection.Kind<>(
            engine -> engine.isOutboundDone() || engine.isInboundDone(), PolledEngines::close, true);

    private final Connections connections;
    private final Housekeeper housekeeper;
    private final Set<Pending> pending = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean isPollDue = new AtomicBoolean();

    PolledEngines(Connections connections, Housekeeper housekeeper) {
        this.connections = connections;
        this.housekeeper = housekeeper;
    }

    /**
     * Other providers' users cast their engines, and Jetty offers HTTP/2 only with a class of {@code java.base}.
     * Call it on the thread that asked for the engine.
     */
    static boolean mustStayUnwrapped(SSLEngine engine) {
        return !engine.getClass().getModule().equals(SSLEngine.class.getModule())
                || StackWalker.getInstance()
                        .walk(frames -> frames.limit(20)
                                .map(StackWalker.StackFrame::getClassName)
                                .anyMatch(name -> name.endsWith(".jetty.util.ssl.SslContextFactory")));
    }

    void add(SSLEngine engine, SessionExpiry expiry) {
        if (!Upcalls.isInsideHandler()) {
            pending.add(new Pending(engine, expiry));
            planPoll();
        }
    }

    void poll() {
        for (Pending waiting : pending) {
            SSLEngine engine = waiting.engine.get();
            waiting.untilFirstPoll = null;
            SSLSession session = engine == null ? null : engine.getSession();
            if (session == null) {
                pending.remove(waiting);
            } else if (!"SSL_NULL_WITH_NULL_NULL".equals(session.getCipherSuite()) && pending.remove(waiting)) {
                established(engine, session, waiting.expiry);
            }
        }
    }

    private void established(SSLEngine engine, SSLSession session, SessionExpiry expiry) {
        try {
            new Connection<>(connections, expiry, engine, KIND).established(session);
        } catch (SSLException refusal) {
            Log.LOG.debug("A connection is refused after its handshake.", refusal);
            housekeeper.runAside(() -> close(engine));
        }
    }

    private void planPoll() {
        if (isPollDue.compareAndSet(false, true) && !housekeeper.schedule(this::routinePoll, POLL_EVERY_MS)) {
            isPollDue.set(false);
            pending.clear();
        }
    }

    private void routinePoll() {
        isPollDue.set(false);
        if (!pending.isEmpty()) {
            planPoll();
            poll();
        }
    }

    private static void close(SSLEngine engine) {
        engine.closeOutbound();
        try {
            engine.closeInbound();
        } catch (SSLException e) {
            Log.LOG.trace("It is closed, though its peer has not said goodbye.", e);
        }
    }

    private static final class Pending {
        final WeakReference<SSLEngine> engine;
        final SessionExpiry expiry;
        /** Otherwise a short connection could be collected before it is seen. */
        @SuppressWarnings({"UnusedVariable", "FieldCanBeLocal"})
        volatile SSLEngine untilFirstPoll;

        Pending(SSLEngine engine, SessionExpiry expiry) {
            this.engine = new WeakReference<>(engine);
            this.expiry = expiry;
            this.untilFirstPoll = engine;
        }
    }
}
