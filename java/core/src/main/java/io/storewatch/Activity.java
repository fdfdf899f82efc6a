package io.storewatch;

import java.security.Provider;
import java.security.Security;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLContext;

/**
 * Tells the library what handshakes show of a bundle: the parts that it plays, and the authorities of its peers. A
 * handshake inside a callback is a host's self-check, and does not count. Nothing here fails a handshake.
 */
final class Activity {
    private final Set<Usage> reported = ConcurrentHashMap.newKeySet();
    private volatile long bundle;

    /**
     * Whether a key or trust manager can be put behind one of ours at no loss. Other providers recognize their own
     * managers, and in FIPS mode Java 11 takes no others.
     */
    static boolean mayWrap(Object manager) {
        Provider jsse = Security.getProvider("SunJSSE");
        return manager.getClass().getModule().equals(SSLContext.class.getModule())
                && (jsse == null || !jsse.getInfo().contains("FIPS mode"));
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

    void recordPeer(X509Certificate[] verified) {
        if (!counts()) {
            return;
        }
        try {
            List<byte[]> chain = new ArrayList<>();
            for (X509Certificate certificate : verified) {
                chain.add(certificate.getEncoded());
            }
            Bridge.recordPeer(bundle, chain);
        } catch (CertificateEncodingException | StorewatchException e) {
            Log.LOG.debug("A peer could not be reported.", e);
        }
    }

    private boolean counts() {
        return bundle != 0 && !Upcalls.isInsideHandler();
    }
}
