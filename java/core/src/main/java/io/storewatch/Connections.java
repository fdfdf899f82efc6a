package io.storewatch;

import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;

/**
 * The open connections of one bundle. It tells the library of each, and closes those that the library no longer admits.
 * A fault in that never fails a connection.
 */
final class Connections {
    private static final long CHECK_EVERY_MS = 1000;
    /** Each check goes through all connections, so those that are due close together are closed together. */
    private static final long SHORTEST_GAP_MS = 100;

    final SessionExpiry expiry = new SessionExpiry();
    final boolean disconnects;
    private final Housekeeper housekeeper;
    private final Map<Long, Member> open = new ConcurrentHashMap<>();
    private final AtomicLong lastId = new AtomicLong();
    private final AtomicBoolean isCheckPlanned = new AtomicBoolean();
    /** Those made by a callback inside {@code register}, before the bundle had a number. Null from then on. */
    private List<Runnable> early = new ArrayList<>();

    /** Only the housekeeper's thread uses it. */
    private boolean isExtraCheckPlanned;

    private volatile long bundle;
    private volatile boolean stopped;

    Connections(Housekeeper housekeeper, boolean disconnects) {
        this.housekeeper = housekeeper;
        this.disconnects = disconnects;
    }

    /** An engine or socket that has finished its handshake. */
    interface Member {
        /** Must not block. */
        boolean isClosed();

        boolean closingMayBlock();

        void close();
    }

    void start(long bundle) {
        List<Runnable> waiting;
        synchronized (this) {
            this.bundle = bundle;
            waiting = early;
            early = null;
        }
        waiting.forEach(Runnable::run);
    }

    /** Leaves the connections as they are. */
    void stop() {
        stopped = true;
        open.clear();
    }

    /**
     * Records a connection, and returns the number to release it by.
     *
     * @throws SSLException if it is cut off at once, since its handshake ran on a generation that has been replaced
     */
    long open(Member member, X509Certificate[] chain) throws SSLException {
        long id = lastId.incrementAndGet();
        String refusal = add(id, member, chain, disconnects);
        if (refusal != null) {
            throw new SSLHandshakeException(refusal);
        }
        return id;
    }

    /** Records a connection of another bundle. If it is not admitted here, it waits its turn as after a reload. */
    long adopt(Member member, X509Certificate[] chain) {
        long id = lastId.incrementAndGet();
        add(id, member, chain, false);
        return id;
    }

    void release(long id) {
        if (open.remove(id) != null) {
            tellOfRelease(id);
        }
    }

    /** Call it before connections move here from the other bundle, and while that one is still open. */
    void succeed(Connections former) {
        try {
            Bridge.succeed(bundle, former.bundle);
        } catch (StorewatchException e) {
            Log.LOG.debug("The authorities of the former bundle could not be recorded.", e);
        }
    }

    /** Finds the connections that were closed or abandoned without a word to us. */
    void sweep() {
        open.forEach((id, member) -> {
            if (member.isClosed()) {
                release(id);
            }
        });
    }

    void checkNow() {
        if (!open.isEmpty()) {
            housekeeper.schedule(this::check, 0);
        }
    }

    private String add(long id, Member member, X509Certificate[] chain, boolean mayRefuse) {
        if (stopped) {
            return null;
        }
        open.put(id, member);
        boolean isPostponed = bundle == 0 && postpone(() -> record(id, chain, false));
        return isPostponed ? null : record(id, chain, mayRefuse);
    }

    private synchronized boolean postpone(Runnable record) {
        return early != null && early.add(record);
    }

    private String record(long id, X509Certificate[] chain, boolean mayRefuse) {
        try {
            String refusal = Bridge.openConnection(bundle, id, mayRefuse, Activity.encoded(chain));
            if (refusal != null) {
                open.remove(id);
            } else if (open.containsKey(id)) {
                planCheck();
            } else {
                // It was released before the library knew of it.
                tellOfRelease(id);
            }
            return refusal;
        } catch (CertificateEncodingException | StorewatchException e) {
            Log.LOG.debug("A connection could not be recorded.", e);
            open.remove(id);
            return null;
        }
    }

    private void tellOfRelease(long id) {
        try {
            Bridge.releaseConnection(bundle, id);
        } catch (StorewatchException e) {
            Log.LOG.debug("The end of a connection could not be recorded.", e);
        }
    }

    private void planCheck() {
        if (!isCheckPlanned.get()
                && isCheckPlanned.compareAndSet(false, true)
                && !housekeeper.schedule(this::routineCheck, CHECK_EVERY_MS)) {
            isCheckPlanned.set(false);
        }
    }

    private void routineCheck() {
        isCheckPlanned.set(false);
        if (!open.isEmpty()) {
            planCheck();
            check();
        }
    }

    private void check() {
        sweep();
        Instant next = disconnects && !stopped ? Bridge.cutOff(bundle, this::close) : null;
        long wait = next == null
                ? CHECK_EVERY_MS
                : Duration.between(Instant.now(), next).toMillis() + 1;
        if (wait < CHECK_EVERY_MS && !isExtraCheckPlanned) {
            isExtraCheckPlanned = housekeeper.schedule(this::extraCheck, Math.max(wait, SHORTEST_GAP_MS));
        }
    }

    private void extraCheck() {
        isExtraCheckPlanned = false;
        check();
    }

    private void close(long id) {
        Member member = open.remove(id);
        if (member == null) {
            return;
        }
        Runnable closing = () -> {
            try {
                member.close();
            } finally {
                Bridge.reportCutOff(bundle, id);
            }
        };
        if (member.closingMayBlock()) {
            housekeeper.runAside(closing);
        } else {
            // One that fails must not keep the others open.
            Housekeeper.runLogged(closing);
        }
    }
}
