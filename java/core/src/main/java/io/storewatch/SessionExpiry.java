package io.storewatch;

import io.storewatch.internal.LogText;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;

/**
 * Tells when a session of one bundle outlives a certificate of its peer. JSSE would go on resuming it.
 *
 * <p>A certificate that had expired before the session began does not count, since the trust manager saw that.
 */
final class SessionExpiry {
    private static final X509Certificate[] NO_CHAIN = {};

    /** When the first of the sessions ends that were added since the last one did. */
    private final AtomicReference<AtomicLong> firstEnd = new AtomicReference<>(new AtomicLong(Long.MAX_VALUE));

    /** Returns the peer's chain, which is empty if it showed none. */
    static X509Certificate[] peerChain(SSLSession session) {
        try {
            Certificate[] chain = session.getPeerCertificates();
            return Arrays.copyOf(chain, chain.length, X509Certificate[].class);
        } catch (SSLPeerUnverifiedException e) {
            return NO_CHAIN;
        }
    }

    /** Throws if the session has outlived a certificate, and keeps this end from offering it again. */
    static void requireCurrent(SSLSession session, X509Certificate[] chain, long began) throws SSLHandshakeException {
        if (end(chain, began) < System.currentTimeMillis()) {
            session.invalidate();
            throw new SSLHandshakeException("the session with " + LogText.escape(chain[0].getSubjectX500Principal())
                    + " cannot be resumed, because a certificate of its chain has expired");
        }
    }

    void add(X509Certificate[] chain, long began) {
        current().accumulateAndGet(end(chain, began), Math::min);
    }

    /** The answer turns true, at the latest, when a session that is added after this call outlives a certificate. */
    BooleanSupplier watch() {
        AtomicLong watched = current();
        return () -> !watched.equals(current());
    }

    private AtomicLong current() {
        AtomicLong first = firstEnd.get();
        if (first.get() >= System.currentTimeMillis()) {
            return first;
        }
        firstEnd.compareAndSet(first, new AtomicLong(Long.MAX_VALUE));
        return firstEnd.get();
    }

    @SuppressWarnings("JavaUtilDate") // Certificates give nothing else.
    private static long end(X509Certificate[] chain, long began) {
        long end = Long.MAX_VALUE;
        for (X509Certificate certificate : chain) {
            long notAfter = certificate.getNotAfter().getTime();
            if (notAfter >= began) {
                end = Math.min(end, notAfter);
            }
        }
        return end;
    }
}
