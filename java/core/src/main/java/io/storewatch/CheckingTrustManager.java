package io.storewatch;

import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedTrustManager;
import javax.net.ssl.X509TrustManager;

/** Passes each chain that the usual trust manager accepts on to one more check. */
final class CheckingTrustManager implements X509TrustManager {
    private final X509TrustManager usual;
    private final Check check;

    private CheckingTrustManager(X509TrustManager usual, Check check) {
        this.usual = usual;
        this.check = check;
    }

    interface Check {
        /**
         * The chain is as the peer sent it, and {@code verifier} has accepted it. {@code staples} gives the OCSP
         * responses that a server sent along, in the order of the chain. The engine may be null.
         */
        void check(X509Certificate[] sent, X509TrustManager verifier, Supplier<List<byte[]>> staples, SSLEngine engine)
                throws CertificateException;
    }

    static TrustManager[] around(TrustManager[] usual, Check check) {
        TrustManager[] managers = usual.clone();
        for (int i = 0; i < managers.length; i++) {
            // JSSE adds host name checks to a plain manager and none to an extended one, so each keeps its kind.
            if (managers[i] instanceof X509ExtendedTrustManager) {
                managers[i] = new Extended((X509ExtendedTrustManager) managers[i], check);
            } else if (managers[i] instanceof X509TrustManager) {
                managers[i] = new CheckingTrustManager((X509TrustManager) managers[i], check);
            }
        }
        return managers;
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        usual.checkClientTrusted(chain, authType);
        check.check(chain, usual, List::of, null);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        usual.checkServerTrusted(chain, authType);
        check.check(chain, usual, List::of, null);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return usual.getAcceptedIssuers();
    }

    private static final class Extended extends X509ExtendedTrustManager {
        private final X509ExtendedTrustManager usual;
        private final Check check;

        Extended(X509ExtendedTrustManager usual, Check check) {
            this.usual = usual;
            this.check = check;
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
            usual.checkClientTrusted(chain, authType);
            check.check(chain, usual, List::of, null);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
                throws CertificateException {
            usual.checkClientTrusted(chain, authType, socket);
            check.check(chain, usual, List::of, null);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
                throws CertificateException {
            usual.checkClientTrusted(chain, authType, engine);
            check.check(chain, usual, List::of, engine);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
            usual.checkServerTrusted(chain, authType);
            check.check(chain, usual, List::of, null);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
                throws CertificateException {
            usual.checkServerTrusted(chain, authType, socket);
            check.check(
                    chain,
                    usual,
                    () -> staples(socket instanceof SSLSocket ? ((SSLSocket) socket).getHandshakeSession() : null),
                    null);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
                throws CertificateException {
            usual.checkServerTrusted(chain, authType, engine);
            check.check(chain, usual, () -> staples(engine == null ? null : engine.getHandshakeSession()), engine);
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return usual.getAcceptedIssuers();
        }

        private static List<byte[]> staples(SSLSession session) {
            return session instanceof ExtendedSSLSession
                    ? ((ExtendedSSLSession) session).getStatusResponses()
                    : List.of();
        }
    }
}
