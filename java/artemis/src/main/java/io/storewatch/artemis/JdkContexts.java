package io.storewatch.artemis;

import io.storewatch.Generation;
import java.security.GeneralSecurityException;
import java.security.KeyManagementException;
import java.security.SecureRandom;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLContextSpi;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;

/**
 * Makes the contexts of {@code sslProvider=JDK}.
 *
 * <p>Artemis gives each acceptor and each outgoing connection a context of its own, and so must we: a resumed session
 * brings along the server name, and the outcome of the checks, of the connection that began it.
 */
final class JdkContexts {
    private JdkContexts() {}

    /** Returns a context that follows the generations, and shares its sessions with no other. */
    static SSLContext following(Supplier<Generation> current) {
        return new DelegatingContext(new PerGeneration<>(current, JdkContexts::create));
    }

    private static SSLContext create(Generation generation) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(generation.keyManagers(), generation.trustManagers(), new SecureRandom());
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("The JVM cannot make a TLS context.", e);
        }
    }

    private static final class DelegatingContext extends SSLContext {
        DelegatingContext(Supplier<SSLContext> current) {
            super(new Spi(current), current.get().getProvider(), current.get().getProtocol());
        }
    }

    private static final class Spi extends SSLContextSpi {
        private final Supplier<SSLContext> current;

        Spi(Supplier<SSLContext> current) {
            this.current = current;
        }

        @Override
        protected void engineInit(KeyManager[] keys, TrustManager[] trust, SecureRandom random)
                throws KeyManagementException {
            throw new KeyManagementException("this context gets its keys and authorities from a storewatch bundle");
        }

        @Override
        protected SSLEngine engineCreateSSLEngine() {
            return current.get().createSSLEngine();
        }

        @Override
        protected SSLEngine engineCreateSSLEngine(String host, int port) {
            return current.get().createSSLEngine(host, port);
        }

        @Override
        protected SSLSocketFactory engineGetSocketFactory() {
            return current.get().getSocketFactory();
        }

        @Override
        protected SSLServerSocketFactory engineGetServerSocketFactory() {
            return current.get().getServerSocketFactory();
        }

        @Override
        protected SSLSessionContext engineGetServerSessionContext() {
            return current.get().getServerSessionContext();
        }

        @Override
        protected SSLSessionContext engineGetClientSessionContext() {
            return current.get().getClientSessionContext();
        }
    }
}
