package io.storewatch;

import io.storewatch.internal.HostConnection;
import io.storewatch.internal.Tracker;
import java.io.Closeable;
import java.net.Socket;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocket;

/** Makes the contexts and engines whose connections one bundle tracks. */
final class BundleTracker implements Tracker {
    final Connections connections;
    private final PolledEngines polled;
    private final Housekeeper housekeeper;
    private volatile Function<SSLEngine, HostConnection> finder = engine -> HostConnection.UNKNOWN;

    BundleTracker(Housekeeper housekeeper, boolean disconnects) {
        this.connections = new Connections(housekeeper, disconnects);
        this.housekeeper = housekeeper;
        this.polled = new PolledEngines(connections, housekeeper);
    }

    /** Tells the library of all that has happened since the last routine check. */
    void catchUp() {
        if (!Upcalls.isInsideHandler()) {
            polled.poll();
        }
        connections.sweep();
    }

    /** Call it on the thread of a host's callback, when that has returned. */
    void callbackEnded() {
        polled.forgetSelfChecks();
    }

    @Override
    public SSLContext context(Supplier<SSLContext> maker, Ending ending) {
        return new SourceContext(new SessionSettings(new Renewing(maker, ending)), this);
    }

    @Override
    public SSLContext following(Supplier<SSLContext> current) {
        return DelegatingContext.following(current);
    }

    @Override
    public SSLEngine engine(SSLEngine engine, Ending ending) {
        return new Tracking(ending).engine(engine);
    }

    @Override
    public Closeable open(SSLSession session, long began, Runnable cutOff) throws SSLException {
        Opened opened = new Opened(connections, cutOff);
        opened.connection.established(session, began);
        return opened;
    }

    @Override
    public void adopt(Tracker former, List<SSLEngine> engines) {
        connections.succeed(((BundleTracker) former).connections);
        housekeeper.schedule(
                () -> {
                    engines.stream()
                            .filter(TrackedEngine.class::isInstance)
                            .forEach(engine -> ((TrackedEngine) engine).moveTo(connections));
                    connections.checkNow();
                },
                0);
    }

    @Override
    public void findConnectionsWith(Function<SSLEngine, HostConnection> finder) {
        this.finder = finder;
    }

    /** Tracks what one context makes. */
    private final class Tracking implements DelegatingContext.Hooks {
        private final Ending ending;

        Tracking(Ending ending) {
            this.ending = ending;
        }

        @Override
        public SSLEngine engine(SSLEngine engine) {
            TrackedEngine tracked = new TrackedEngine(engine, connections, ending != Ending.CLOSED, finder);
            if (ending == Ending.ANY_HOST
                    && !tracked.knowsItsHost()
                    && (!connections.disconnects || PolledEngines.mustStayUnwrapped(engine))) {
                polled.add(engine);
                return engine;
            }
            return tracked;
        }

        @Override
        public Socket socket(Socket socket, Socket plain) {
            if (socket instanceof SSLSocket) {
                TrackedSocket.track((SSLSocket) socket, plain, connections);
            }
            return socket;
        }
    }

    /** A session ticket cannot be withdrawn. So when a peer expires, a new context takes over, which knows no ticket. */
    private final class Renewing implements Supplier<SSLContext> {
        private final Supplier<SSLContext> maker;
        private final Ending ending;
        private volatile SSLContext context;
        /** Written after the context, and read before it. */
        private volatile BooleanSupplier isDue;

        Renewing(Supplier<SSLContext> maker, Ending ending) {
            this.maker = maker;
            this.ending = ending;
            renew();
        }

        @Override
        public SSLContext get() {
            if (isDue.getAsBoolean()) {
                renewIfDue();
            }
            return context;
        }

        private synchronized void renewIfDue() {
            try {
                if (isDue.getAsBoolean()) {
                    renew();
                }
            } catch (RuntimeException e) {
                Log.LOG.debug("No new context can be made, so resuming an expired peer's session fails instead.", e);
            }
        }

        private void renew() {
            BooleanSupplier hasExpiredPeer = connections.expiry.watch();
            Tracking tracking = new Tracking(ending);
            SSLContext made = maker.get();
            context = new DelegatingContext(() -> made, tracking, tracking);
            isDue = hasExpiredPeer;
        }
    }

    private static final class SourceContext extends DelegatingContext implements Source {
        private final Tracker tracker;

        SourceContext(SessionSettings current, Tracker tracker) {
            super(current, current, Hooks.NONE);
            this.tracker = tracker;
        }

        @Override
        public Tracker tracker() {
            return tracker;
        }
    }

    private static final class Opened implements Closeable {
        private static final Connection.Kind<Opened> KIND =
                new Connection.Kind<>(opened -> false, opened -> opened.cutOff.run(), true);

        private final Runnable cutOff;
        private final Connection<Opened> connection;

        Opened(Connections connections, Runnable cutOff) {
            this.cutOff = cutOff;
            this.connection = new Connection<>(connections, this, KIND);
        }

        @Override
        public void close() {
            connection.release();
        }
    }
}
