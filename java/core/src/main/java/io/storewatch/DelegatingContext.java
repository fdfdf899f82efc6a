package io.storewatch;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.security.KeyManagementException;
import java.security.SecureRandom;
import java.util.Enumeration;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLContextSpi;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;

/**
 * A context that hands every request to the context of the current generation.
 *
 * <p>Swapping the managers inside one context would not do: a peer whose authority was removed could still resume.
 */
final class DelegatingContext extends SSLContext {
    DelegatingContext(Installer installer, TlsOptions options) {
        super(
                new Spi(installer, options),
                installer.current().sslContext().getProvider(),
                installer.current().sslContext().getProtocol());
    }

    private static final class Spi extends SSLContextSpi {
        private final Installer installer;
        private final SSLSocketFactory sockets;
        private final SSLServerSocketFactory serverSockets;

        Spi(Installer installer, TlsOptions options) {
            this.installer = installer;
            this.sockets = new Sockets(this::current);
            this.serverSockets = new DelegatingServerSockets(this::current, options);
        }

        private SSLContext current() {
            return installer.current().sslContext();
        }

        @Override
        protected void engineInit(KeyManager[] keys, TrustManager[] trust, SecureRandom random)
                throws KeyManagementException {
            throw new KeyManagementException("this context gets its keys and authorities from a storewatch bundle");
        }

        @Override
        protected SSLSocketFactory engineGetSocketFactory() {
            return sockets;
        }

        @Override
        protected SSLServerSocketFactory engineGetServerSocketFactory() {
            return serverSockets;
        }

        @Override
        protected SSLEngine engineCreateSSLEngine() {
            return current().createSSLEngine();
        }

        @Override
        protected SSLEngine engineCreateSSLEngine(String host, int port) {
            return current().createSSLEngine(host, port);
        }

        @Override
        protected SSLSessionContext engineGetServerSessionContext() {
            return new Sessions(installer, () -> current().getServerSessionContext());
        }

        @Override
        protected SSLSessionContext engineGetClientSessionContext() {
            return new Sessions(installer, () -> current().getClientSessionContext());
        }

        @Override
        protected SSLParameters engineGetDefaultSSLParameters() {
            return current().getDefaultSSLParameters();
        }

        @Override
        protected SSLParameters engineGetSupportedSSLParameters() {
            return current().getSupportedSSLParameters();
        }
    }

    private static final class Sockets extends SSLSocketFactory {
        private final Supplier<SSLContext> current;

        Sockets(Supplier<SSLContext> current) {
            this.current = current;
        }

        private SSLSocketFactory factory() {
            return current.get().getSocketFactory();
        }

        @Override
        public String[] getDefaultCipherSuites() {
            return factory().getDefaultCipherSuites();
        }

        @Override
        public String[] getSupportedCipherSuites() {
            return factory().getSupportedCipherSuites();
        }

        @Override
        public Socket createSocket() throws IOException {
            return factory().createSocket();
        }

        @Override
        public Socket createSocket(Socket plain, String host, int port, boolean autoClose) throws IOException {
            return factory().createSocket(plain, host, port, autoClose);
        }

        @Override
        public Socket createSocket(Socket plain, InputStream consumed, boolean autoClose) throws IOException {
            return factory().createSocket(plain, consumed, autoClose);
        }

        @Override
        public Socket createSocket(String host, int port) throws IOException {
            return factory().createSocket(host, port);
        }

        @Override
        public Socket createSocket(String host, int port, InetAddress local, int localPort) throws IOException {
            return factory().createSocket(host, port, local, localPort);
        }

        @Override
        public Socket createSocket(InetAddress host, int port) throws IOException {
            return factory().createSocket(host, port);
        }

        @Override
        public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) throws IOException {
            return factory().createSocket(host, port, local, localPort);
        }
    }

    /** The setters hold the lock of the swap, which copies the settings to the next generation. */
    private static final class Sessions implements SSLSessionContext {
        private final Installer swapLock;
        private final Supplier<SSLSessionContext> current;

        Sessions(Installer swapLock, Supplier<SSLSessionContext> current) {
            this.swapLock = swapLock;
            this.current = current;
        }

        @Override
        public SSLSession getSession(byte[] id) {
            return current.get().getSession(id);
        }

        @Override
        public Enumeration<byte[]> getIds() {
            return current.get().getIds();
        }

        @Override
        public int getSessionTimeout() {
            return current.get().getSessionTimeout();
        }

        @Override
        public void setSessionTimeout(int seconds) {
            synchronized (swapLock) {
                current.get().setSessionTimeout(seconds);
            }
        }

        @Override
        public int getSessionCacheSize() {
            return current.get().getSessionCacheSize();
        }

        @Override
        public void setSessionCacheSize(int size) {
            synchronized (swapLock) {
                current.get().setSessionCacheSize(size);
            }
        }
    }
}
