package io.storewatch;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.security.GeneralSecurityException;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLServerSocket;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;

/** Makes server sockets that follow the bundle. The JVM's own keep the context that they were made with. */
final class DelegatingServerSockets extends SSLServerSocketFactory {
    private static final int DEFAULT_BACKLOG = 50;

    private final Supplier<SSLContext> current;
    private final SSLSocketFactory sockets;

    DelegatingServerSockets(Supplier<SSLContext> current, SSLSocketFactory sockets) {
        this.current = current;
        this.sockets = sockets;
    }

    @Override
    public String[] getDefaultCipherSuites() {
        return current.get().getServerSocketFactory().getDefaultCipherSuites();
    }

    @Override
    public String[] getSupportedCipherSuites() {
        return current.get().getServerSocketFactory().getSupportedCipherSuites();
    }

    @Override
    public ServerSocket createServerSocket() throws IOException {
        try {
            // A context without keys, so that the socket does not hold on to those of today.
            SSLContext model = current.get();
            SSLContext blank = SSLContext.getInstance(model.getProtocol(), model.getProvider());
            blank.init(new KeyManager[0], new TrustManager[0], null);
            return new Listener(
                    sockets, (SSLServerSocket) blank.getServerSocketFactory().createServerSocket());
        } catch (GeneralSecurityException e) {
            throw new SSLException(e);
        }
    }

    @Override
    public ServerSocket createServerSocket(int port) throws IOException {
        return createServerSocket(port, DEFAULT_BACKLOG);
    }

    @Override
    public ServerSocket createServerSocket(int port, int backlog) throws IOException {
        return createServerSocket(port, backlog, null);
    }

    @Override
    public ServerSocket createServerSocket(int port, int backlog, InetAddress address) throws IOException {
        ServerSocket socket = createServerSocket();
        try {
            socket.bind(new InetSocketAddress(address, port), backlog);
            return socket;
        } catch (IOException | RuntimeException e) {
            socket.close();
            throw e;
        }
    }

    /** Accepts plain sockets and layers the current generation over each. Public for hosts that use reflection. */
    public static final class Listener extends SSLServerSocket {
        private final SSLSocketFactory sockets;
        /** Never bound: it checks and holds the TLS settings exactly as the provider would. */
        private final SSLServerSocket settings;

        private Listener(SSLSocketFactory sockets, SSLServerSocket settings) throws IOException {
            this.sockets = sockets;
            this.settings = settings;
        }

        @Override
        public Socket accept() throws IOException {
            if (isClosed() || !isBound()) {
                throw new SocketException(isClosed() ? "Socket is closed" : "Socket is not bound yet");
            }
            Socket plain = new AcceptedSocket();
            implAccept(plain);
            try {
                SSLSocket socket = layer(sockets, plain);
                socket.setUseClientMode(settings.getUseClientMode());
                socket.setEnableSessionCreation(settings.getEnableSessionCreation());
                socket.setSSLParameters(settings.getSSLParameters());
                return socket;
            } catch (IOException | RuntimeException e) {
                plain.close();
                throw e;
            }
        }

        private static SSLSocket layer(SSLSocketFactory factory, Socket plain) throws IOException {
            try {
                return (SSLSocket) factory.createSocket(plain, null, true);
            } catch (UnsupportedOperationException e) {
                // Providers need not offer the server's form of layering.
                return (SSLSocket)
                        factory.createSocket(plain, plain.getInetAddress().getHostAddress(), plain.getPort(), true);
            }
        }

        @Override
        public void close() throws IOException {
            try {
                super.close();
            } finally {
                settings.close();
            }
        }

        @Override
        public String[] getEnabledCipherSuites() {
            return settings.getEnabledCipherSuites();
        }

        @Override
        public void setEnabledCipherSuites(String[] suites) {
            settings.setEnabledCipherSuites(suites);
        }

        @Override
        public String[] getEnabledProtocols() {
            return settings.getEnabledProtocols();
        }

        @Override
        public void setEnabledProtocols(String[] protocols) {
            settings.setEnabledProtocols(protocols);
        }

        @Override
        public boolean getNeedClientAuth() {
            return settings.getNeedClientAuth();
        }

        @Override
        public void setNeedClientAuth(boolean need) {
            settings.setNeedClientAuth(need);
        }

        @Override
        public boolean getWantClientAuth() {
            return settings.getWantClientAuth();
        }

        @Override
        public void setWantClientAuth(boolean want) {
            settings.setWantClientAuth(want);
        }

        @Override
        public boolean getUseClientMode() {
            return settings.getUseClientMode();
        }

        @Override
        public void setUseClientMode(boolean clientMode) {
            settings.setUseClientMode(clientMode);
        }

        @Override
        public boolean getEnableSessionCreation() {
            return settings.getEnableSessionCreation();
        }

        @Override
        public void setEnableSessionCreation(boolean enable) {
            settings.setEnableSessionCreation(enable);
        }

        @Override
        public SSLParameters getSSLParameters() {
            return settings.getSSLParameters();
        }

        @Override
        public void setSSLParameters(SSLParameters parameters) {
            settings.setSSLParameters(parameters);
        }

        @Override
        public String[] getSupportedCipherSuites() {
            return settings.getSupportedCipherSuites();
        }

        @Override
        public String[] getSupportedProtocols() {
            return settings.getSupportedProtocols();
        }
    }
}
