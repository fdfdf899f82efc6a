package io.storewatch;

import java.lang.ref.WeakReference;
import java.security.cert.X509Certificate;
import java.util.function.Consumer;
import java.util.function.Predicate;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;

/**
 * One engine or socket, and its entry in the bundle's record of peers. It does not keep the engine or socket alive.
 *
 * @param <T> the engine or socket
 */
final class Connection<T> implements Connections.Member {
    private final WeakReference<T> endpoint;
    private final Kind<T> kind;
    private Connections connections;
    private X509Certificate[] peer;
    private volatile long id;

    Connection(Connections connections, T endpoint, Kind<T> kind) {
        this.connections = connections;
        this.endpoint = new WeakReference<>(endpoint);
        this.kind = kind;
    }

    /**
     * Takes the outcome of a handshake, the first or a later one.
     *
     * @return false if it was not recorded, because it is a callback's self-check
     * @throws SSLException if the connection must end before it passes any data
     */
    boolean established(SSLSession session) throws SSLException {
        return established(session, session.getCreationTime());
    }

    /** For a provider that gives a resumed session a new creation time. */
    synchronized boolean established(SSLSession session, long began) throws SSLException {
        X509Certificate[] chain = SessionExpiry.peerChain(session);
        if (chain.length == 0 || (id != 0 && chain[0].equals(peer[0]))) {
            return true;
        }
        if (peer == null) {
            SessionExpiry.requireCurrent(session, chain, began);
        }
        connections.expiry.add(chain, began);
        peer = chain;
        release();
        if (Upcalls.isInsideHandler()) {
            return false;
        }
        id = connections.open(this, chain);
        return true;
    }

    /** Has another bundle track it from now on. */
    synchronized void moveTo(Connections other) {
        if (other.equals(connections)) {
            return;
        }
        boolean isOpen = id != 0;
        release();
        connections = other;
        id = isOpen ? other.adopt(this, peer) : 0;
    }

    /** It no longer counts as open. */
    synchronized void release() {
        if (id != 0) {
            connections.release(id);
            id = 0;
        }
    }

    @Override
    public boolean isClosed() {
        T target = endpoint.get();
        return target == null || kind.isClosed.test(target);
    }

    @Override
    public boolean closingMayBlock() {
        return kind.closingMayBlock;
    }

    @Override
    public void close() {
        T target = endpoint.get();
        if (target != null) {
            kind.close.accept(target);
        }
    }

    /** How to ask an engine or socket whether it is closed, and how to close it. Neither may hold on to it. */
    static final class Kind<T> {
        private final Predicate<T> isClosed;
        private final Consumer<T> close;
        private final boolean closingMayBlock;

        Kind(Predicate<T> isClosed, Consumer<T> close, boolean closingMayBlock) {
            this.isClosed = isClosed;
            this.close = close;
            this.closingMayBlock = closingMayBlock;
        }
    }
}
