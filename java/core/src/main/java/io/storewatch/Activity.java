package io.storewatch;

import io.storewatch.internal.Tracker;
import java.security.Provider;
import java.security.Security;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;

/**
 * Tells the library what handshakes show of a bundle: the parts that it plays, and the authorities of its peers. A
 * handshake inside a callback is a host's self-check, and does not count. Nothing here fails a handshake.
 */
final class Activity {
    private final Set<Usage> reported = ConcurrentHashMap.newKeySet();
    private final SessionExpiry expiry;
    private volatile long bundle;

    Activity(SessionExpiry expiry) {
        this.expiry = expiry;
    }

    /**
     * Whether a key or trust manager can be put behind one of ours at no loss. Other providers recognize their own
     * managers, and in FIPS mode Java 11 takes no others.
     */
    static boolean mayWrap(Object manager) {
        Provider jsse = Security.getProvider("SunJSSE");
        return manager.getClass().getModule().equals(SSLContext.class.getModule())
                && (jsse == null || !jsse.getInfo().contains("FIPS mode"));
    }

    static boolean isProbe(Supplier<String> applicationProtocol) {
        try {
            String protocol = applicationProtocol.get();
            return protocol != null && protocol.startsWith(Tracker.PROBE_PROTOCOL);
        } catch (UnsupportedOperationException e) {
            return false;
        }
    }

    static List<byte[]> encoded(X509Certificate[] chain) throws CertificateEncodingException {
        List<byte[]> encoded = new ArrayList<>();
        for (X509Certificate certificate : chain) {
            encoded.add(certificate.getEncoded());
        }
        return encoded;
    }

    void reportTo(long bundle) {
        this.bundle = bundle;
    }

    void plays(Usage usage) {
        if (reported.contains(usage) || !counts()) {
            return;
        }
        try {
            Bridge.plays(bundle, usage);
            reported.add(usage);
        } catch (StorewatchException e) {
            Log.LOG.debug("A handshake could not be reported.", e);
        }
    }

    /** This is all that is known of a peer whose context the host made itself. The engine may be null. */
    void recordPeer(X509Certificate[] verified, SSLEngine engine) {
        // The session may be resumed before its connection has been seen.
        expiry.add(verified, System.currentTimeMillis());
        if (!counts() || (engine != null && isProbe(engine::getHandshakeApplicationProtocol))) {
            return;
        }
        try {
            Bridge.recordPeer(bundle, encoded(verified));
        } catch (CertificateEncodingException | StorewatchException e) {
            Log.LOG.debug("A peer could not be reported.", e);
        }
    }

    private boolean counts() {
        return bundle != 0 && !Upcalls.isInsideHandler();
    }
}
