package io.storewatch;

import java.lang.ref.WeakReference;
import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;

/** Tracks the engines that are not wrapped. Nothing tells when their handshakes finish, so they are asked. */
final class PolledEngines {
    private static final long POLL_EVERY_MS = 100;
    private static final long USUAL_HANDSHAKE_NANOS = TimeUnit.SECONDS.toNanos(2);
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

    void add(SSLEngine engine) {
        pending.add(new Pending(engine));
        planPoll();
    }

    /** When it returns, each handshake that had finished is recorded, also if another thread found it. */
    synchronized void poll() {
        for (Iterator<Pending> all = pending.iterator(); all.hasNext(); ) {
            Pending waiting = all.next();
            SSLEngine engine = waiting.engine.get();
            waiting.untilFirstPoll = null;
            if (engine == null) {
                all.remove();
            } else if (!waiting.isInCallback() && knowsItsPeer(waiting, engine)) {
                all.remove();
                established(engine);
            }
        }
    }

    /** Drops the engines that the callback on this thread has both made and used. */
    void forgetSelfChecks() {
        for (Iterator<Pending> all = pending.iterator(); all.hasNext(); ) {
            Pending waiting = all.next();
            if (Thread.currentThread().equals(waiting.callback)) {
                SSLEngine engine = waiting.engine.get();
                if (engine != null && hasShakenHands(engine)) {
                    all.remove();
                }
                waiting.callback = null;
            }
        }
    }

    /** A TLS 1.3 server has its session before it has seen the client's certificate. */
    private static boolean knowsItsPeer(Pending waiting, SSLEngine engine) {
        if (!hasShakenHands(engine)) {
            return false;
        }
        // The last question takes the engine's lock, which a check of the peer holds. So it is put off.
        return SessionExpiry.peerChain(engine.getSession()).length > 0
                || (System.nanoTime() - waiting.since > USUAL_HANDSHAKE_NANOS && engine.getHandshakeSession() == null);
    }

    private static boolean hasShakenHands(SSLEngine engine) {
        SSLSession session = engine.getSession();
        return session != null && !"SSL_NULL_WITH_NULL_NULL".equals(session.getCipherSuite());
    }

    private void established(SSLEngine engine) {
        try {
            new Connection<>(connections, engine, KIND).established(engine.getSession());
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
        final long since = System.nanoTime();
        /** Otherwise a short connection could be collected before it is seen. */
        @SuppressWarnings({"UnusedVariable", "FieldCanBeLocal"})
        volatile SSLEngine untilFirstPoll;

        /** The thread of the callback that made it, until that has returned. */
        volatile Thread callback = Upcalls.isInsideHandler() ? Thread.currentThread() : null;

        Pending(SSLEngine engine) {
            this.engine = new WeakReference<>(engine);
            this.untilFirstPoll = engine;
        }

        boolean isInCallback() {
            Thread maker = callback;
            return maker != null && Upcalls.running().contains(maker);
        }
    }
}
