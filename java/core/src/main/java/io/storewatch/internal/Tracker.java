package io.storewatch.internal;

import io.storewatch.Generation;
import java.io.Closeable;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;

/**
 * Gives an adapter's own contexts and engines what a bundle's have: their peers show in the status, are cut off if the
 * bundle does that, and cannot resume a session once they have expired.
 */
public interface Tracker {
    /**
     * The start of the application protocol that marks a probe. Its handshake finishes and is recorded nowhere. The
     * server's engine then ends, so the mark hides nothing.
     */
    String PROBE_PROTOCOL = "storewatch-probe";

    /** Returns the tracker of that generation's bundle. It judges peers by the generation in service. */
    static Tracker of(Generation generation) {
        return ((Source) generation.sslContext()).tracker();
    }

    /**
     * Returns a context whose engines and sockets are tracked, and which shares its sessions with no other.
     *
     * @param maker gives a new context at each call: one now, and one whenever a peer of the last one has expired
     */
    SSLContext context(Supplier<SSLContext> maker, Ending ending);

    /**
     * Returns a context that hands each request, and each connection that its server sockets accept, to the context
     * that is current then. The session timeout and cache size carry over. It adds no tracking.
     */
    SSLContext following(Supplier<SSLContext> current);

    /**
     * Tracks one engine, which has not started its handshake. Prefer {@link #context}: there a session whose peer has
     * expired gives way to a full handshake, and here resuming it fails.
     */
    SSLEngine engine(SSLEngine engine, Ending ending);

    /**
     * Tracks a connection whose handshake has just finished, until the answer is closed or is no longer referenced.
     *
     * @param began a time in milliseconds at which the session did not exist yet
     * @param cutOff closes the connection, and runs on a thread of storewatch
     * @throws SSLException if the connection must be closed before it passes any data
     */
    Closeable open(SSLSession session, long began, Runnable cutOff) throws SSLException;

    /**
     * Takes over engines that another bundle tracks, and does not wait for that. Other engines are passed over. An
     * authority that only the former bundle has counts as removed.
     */
    void adopt(Tracker former, List<SSLEngine> engines);

    /** Has the host say, on the thread that asks for each engine from now on, which connection that is for. */
    void findConnectionsWith(Function<SSLEngine, HostConnection> finder);

    /** How an engine tells its host that it has been cut off. */
    enum Ending {
        /** Each later call gives the status {@code CLOSED}. */
        CLOSED,
        /** Each later call throws. */
        EXCEPTION,
        /**
         * For a host that is not known, and may need the provider's own class. It gets that engine itself, which is
         * polled. If the bundle cuts peers off, this is {@link #EXCEPTION} wherever that is not known to break.
         */
        ANY_HOST
    }

    /** What the context of a generation is, besides a context. */
    interface Source {
        /** Returns the tracker of its bundle. */
        Tracker tracker();
    }
}
