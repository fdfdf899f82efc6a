package io.storewatch;

import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509CRL;
import java.security.cert.X509Certificate;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedTrustManager;
import javax.net.ssl.X509TrustManager;

/**
 * Turns away a chain that a revocation list names, and leaves all else to the usual trust manager.
 *
 * <p>The JVM's own revocation checking would lock out everyone whose issuer has no list, or a lapsed one.
 */
final class RevocationCheck implements X509TrustManager {
    private final X509TrustManager usual;
    private final List<X509CRL> lists;

    private RevocationCheck(X509TrustManager usual, List<X509CRL> lists) {
        this.usual = usual;
        this.lists = lists;
    }

    /** {@code distrusted} holds the encodings of the store's certificates that are below a revoked one. */
    static TrustManager[] trustManagers(
            TlsOptions options, KeyStore trusted, List<X509CRL> lists, Set<ByteBuffer> distrusted)
            throws GeneralSecurityException, IOException {
        if (lists.isEmpty()) {
            return options.trustManagers(trusted);
        }
        KeyStore anchors = trusted == null ? null : withoutRevoked(trusted, lists, distrusted);
        TrustManager[] managers = options.trustManagers(anchors).clone();
        for (int i = 0; i < managers.length; i++) {
            // JSSE adds host name checks to a plain manager and none to an extended one, so each keeps its kind.
            if (managers[i] instanceof X509ExtendedTrustManager) {
                managers[i] = new Extended((X509ExtendedTrustManager) managers[i], lists);
            } else if (managers[i] instanceof X509TrustManager) {
                managers[i] = new RevocationCheck((X509TrustManager) managers[i], lists);
            }
        }
        return managers;
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        usual.checkClientTrusted(chain, authType);
        requireUnlisted(chain);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        usual.checkServerTrusted(chain, authType);
        requireUnlisted(chain);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return usual.getAcceptedIssuers();
    }

    /** Otherwise a peer could hide a revoked intermediate that is in the trust store, by not sending it. */
    private static KeyStore withoutRevoked(KeyStore trusted, List<X509CRL> lists, Set<ByteBuffer> distrusted)
            throws GeneralSecurityException, IOException {
        KeyStore kept = Material.emptyStore();
        boolean dropped = false;
        for (String alias : Collections.list(trusted.aliases())) {
            Certificate certificate = trusted.getCertificate(alias);
            if (certificate == null) {
                continue;
            }
            if (isListed(certificate, lists) || distrusted.contains(ByteBuffer.wrap(certificate.getEncoded()))) {
                dropped = true;
            } else {
                kept.setCertificateEntry(Integer.toString(kept.size()), certificate);
            }
        }
        return dropped ? kept : trusted;
    }

    private static boolean isListed(Certificate certificate, List<X509CRL> lists) {
        for (X509CRL list : lists) {
            if (list.isRevoked(certificate)) {
                return true;
            }
        }
        return false;
    }

    private void requireUnlisted(X509Certificate[] chain) throws CertificateException {
        for (X509Certificate certificate : chain) {
            if (isListed(certificate, lists)) {
                throw new CertificateException("the certificate with serial "
                        + certificate.getSerialNumber().toString(16) + " is revoked by its issuer");
            }
        }
    }

    private static final class Extended extends X509ExtendedTrustManager {
        private final X509ExtendedTrustManager usual;
        private final RevocationCheck check;

        Extended(X509ExtendedTrustManager usual, List<X509CRL> lists) {
            this.usual = usual;
            this.check = new RevocationCheck(usual, lists);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
            check.checkClientTrusted(chain, authType);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
                throws CertificateException {
            usual.checkClientTrusted(chain, authType, socket);
            check.requireUnlisted(chain);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
                throws CertificateException {
            usual.checkClientTrusted(chain, authType, engine);
            check.requireUnlisted(chain);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
            check.checkServerTrusted(chain, authType);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
                throws CertificateException {
            usual.checkServerTrusted(chain, authType, socket);
            check.requireUnlisted(chain);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
                throws CertificateException {
            usual.checkServerTrusted(chain, authType, engine);
            check.requireUnlisted(chain);
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return usual.getAcceptedIssuers();
        }
    }
}
