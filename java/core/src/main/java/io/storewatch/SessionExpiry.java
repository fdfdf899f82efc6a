package io.storewatch;

import io.storewatch.internal.LogText;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;

/**
 * When the first session of one context outlives a certificate of its peer. JSSE would go on resuming it.
 *
 * <p>A certificate that had expired before the session began does not count, since the trust manager saw that.
 */
final class SessionExpiry {
    private static final X509Certificate[] NO_CHAIN = {};

    private final AtomicLong first = new AtomicLong(Long.MAX_VALUE);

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
    static void requireCurrent(SSLSession session, X509Certificate[] chain) throws SSLHandshakeException {
        if (end(session, chain) < System.currentTimeMillis()) {
            session.invalidate();
            throw new SSLHandshakeException("the session with " + LogText.escape(chain[0].getSubjectX500Principal())
                    + " cannot be resumed, because a certificate of its chain has expired");
        }
    }

    void add(SSLSession session, X509Certificate[] chain) {
        first.accumulateAndGet(end(session, chain), Math::min);
    }

    boolean hasPassed() {
        return first.get() < System.currentTimeMillis();
    }

    @SuppressWarnings("JavaUtilDate") // Certificates give nothing else.
    private static long end(SSLSession session, X509Certificate[] chain) {
        long began = session.getCreationTime();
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
