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
 * A context that hands every request to another, such as that of the current generation.
 *
 * <p>Swapping the managers inside one context would not do: a peer whose authority was removed could still resume.
 */
class DelegatingContext extends SSLContext {
    /** {@code swapLock} is held by whoever copies the session settings from one context to the next. */
    DelegatingContext(Supplier<SSLContext> current, Object swapLock, Hooks hooks) {
        super(
                new Spi(current, swapLock, hooks),
                current.get().getProvider(),
                current.get().getProtocol());
    }

    /** Returns one that carries the session settings over by itself. */
    static SSLContext following(Supplier<SSLContext> current) {
        SessionSettings settings = new SessionSettings(current);
        return new DelegatingContext(settings, settings, Hooks.NONE);
    }

    /** Sees each new engine and socket, and gives what the host gets. */
    interface Hooks {
        Hooks NONE = new Hooks() {};

        default SSLEngine engine(SSLEngine engine) {
            return engine;
        }

        /** {@code plain} is the socket that it is layered on, or null. */
        default Socket socket(Socket socket, Socket plain) {
            return socket;
        }
    }

    private static final class Spi extends SSLContextSpi {
        private final Supplier<SSLContext> current;
        private final Object swapLock;
        private final Hooks hooks;
        private final SSLSocketFactory sockets;
        private final SSLServerSocketFactory serverSockets;

        Spi(Supplier<SSLContext> current, Object swapLock, Hooks hooks) {
            this.current = current;
            this.swapLock = swapLock;
            this.hooks = hooks;
            this.sockets = new Sockets(current, hooks);
            this.serverSockets = new DelegatingServerSockets(current, sockets);
        }

        private SSLContext current() {
            return current.get();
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
            return hooks.engine(current().createSSLEngine());
        }

        @Override
        protected SSLEngine engineCreateSSLEngine(String host, int port) {
            return hooks.engine(current().createSSLEngine(host, port));
        }

        @Override
        protected SSLSessionContext engineGetServerSessionContext() {
            return sessions(() -> current().getServerSessionContext());
        }

        @Override
        protected SSLSessionContext engineGetClientSessionContext() {
            return sessions(() -> current().getClientSessionContext());
        }

        /** A provider need not have any. */
        private SSLSessionContext sessions(Supplier<SSLSessionContext> sessions) {
            return sessions.get() == null ? null : new Sessions(swapLock, sessions);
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
        private final Hooks hooks;

        Sockets(Supplier<SSLContext> current, Hooks hooks) {
            this.current = current;
            this.hooks = hooks;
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
            return hooks.socket(factory().createSocket(), null);
        }

        @Override
        public Socket createSocket(Socket plain, String host, int port, boolean autoClose) throws IOException {
            return hooks.socket(factory().createSocket(plain, host, port, autoClose), plain);
        }

        @Override
        public Socket createSocket(Socket plain, InputStream consumed, boolean autoClose) throws IOException {
            return hooks.socket(factory().createSocket(plain, consumed, autoClose), plain);
        }

        @Override
        public Socket createSocket(String host, int port) throws IOException {
            return hooks.socket(factory().createSocket(host, port), null);
        }

        @Override
        public Socket createSocket(String host, int port, InetAddress local, int localPort) throws IOException {
            return hooks.socket(factory().createSocket(host, port, local, localPort), null);
        }

        @Override
        public Socket createSocket(InetAddress host, int port) throws IOException {
            return hooks.socket(factory().createSocket(host, port), null);
        }

        @Override
        public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) throws IOException {
            return hooks.socket(factory().createSocket(host, port, local, localPort), null);
        }
    }

    /** The setters hold the lock of the swap, which copies the settings to the next context. */
    private static final class Sessions implements SSLSessionContext {
        private final Object swapLock;
        private final Supplier<SSLSessionContext> current;

        Sessions(Object swapLock, Supplier<SSLSessionContext> current) {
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
