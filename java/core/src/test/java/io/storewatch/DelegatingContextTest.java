package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.TlsServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.KeyManagementException;
import java.util.concurrent.FutureTask;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLServerSocket;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DelegatingContextTest extends WithReloader {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @Test
    void aServerSocketThatIsAlreadyAcceptingServesTheNewKey() throws Exception {
        Bundle bundle = serving(authority.issue());
        try (TlsServer server = new TlsServer(bundle.sslContext(), false)) {
            Identity next = authority.issue();
            rotate(bundle, "keys", next.pem());

            assertThat(Tls.servedSerial(server.port(), null, authority)).isEqualTo(next.serial());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void aClientOfARemovedAuthorityCannotResume(String protocol) throws Exception {
        Bundle bundle = serving(authority.issue());
        SSLContext client = Tls.context(authority.issue(), authority);
        try (TlsServer server = new TlsServer(bundle.sslContext(), true)) {
            assertThat(Tls.connect(client, server.port(), protocol).resumed()).isFalse();
            assertThat(Tls.connect(client, server.port(), protocol).resumed()).isTrue();

            Authority successor = Authority.create("successor");
            rotate(bundle, "trust", Stores.pem(successor));

            assertThatThrownBy(() -> Tls.connect(client, server.port(), protocol))
                    .isInstanceOf(IOException.class);
            assertThat(Tls.connect(Tls.context(successor.issue(), authority), server.port(), protocol)
                            .resumed())
                    .isFalse();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void aServerOfARemovedAuthorityCannotBeResumedWith(String protocol) throws Exception {
        Bundle bundle = serving(authority.issue());
        SSLContext client = bundle.sslContext();
        SSLSocketFactory takenEarly = client.getSocketFactory();
        try (TlsServer server = new TlsServer(Tls.context(authority.issue(), authority), true)) {
            Tls.connect(client, server.port(), protocol);
            assertThat(Tls.connect(client, server.port(), protocol).resumed()).isTrue();

            rotate(bundle, "trust", Stores.pem(Authority.create("successor")));

            assertThatThrownBy(() -> Tls.connect(client, server.port(), protocol))
                    .isInstanceOf(IOException.class);
            try (SSLSocket socket = (SSLSocket) takenEarly.createSocket(LOOPBACK, server.port())) {
                assertThatThrownBy(socket::startHandshake).isInstanceOf(IOException.class);
            }
        }
    }

    @Test
    void anAcceptedSocketHasTheSettingsThatTheJvmWouldGiveIt() throws Exception {
        Bundle bundle = serving(authority.issue());
        SSLContext stock = Tls.context(authority.issue(), authority);

        assertThat(settingsOfAnAcceptedSocket(bundle.sslContext(), false))
                .isEqualTo(settingsOfAnAcceptedSocket(stock, false));
        assertThat(settingsOfAnAcceptedSocket(bundle.sslContext(), true))
                .isEqualTo(settingsOfAnAcceptedSocket(stock, true))
                .contains("need=true", "[TLSv1.2]", "[mqtt]");
    }

    @Test
    void aServerSocketRefusesWhatTheJvmsWould() throws Exception {
        var factory = serving(authority.issue()).sslContext().getServerSocketFactory();
        try (SSLServerSocket socket = (SSLServerSocket) factory.createServerSocket(0, 1, LOOPBACK)) {
            assertThatThrownBy(() -> socket.setEnabledProtocols(new String[] {"TLSv9"}))
                    .isInstanceOf(IllegalArgumentException.class);
            assertThatThrownBy(() -> factory.createServerSocket(socket.getLocalPort(), 1, LOOPBACK))
                    .isInstanceOf(BindException.class);
        }
    }

    @Test
    void aSocketCanBeLayeredAfterItsFirstByteWasRead() throws Exception {
        Identity identity = authority.issue();
        SSLSocketFactory factory = serving(identity).sslContext().getSocketFactory();
        try (ServerSocket server = new ServerSocket(0, 1, LOOPBACK)) {
            FutureTask<BigInteger> client =
                    new FutureTask<>(() -> Tls.connect(Tls.context(null, authority), server.getLocalPort())
                            .serial());
            new Thread(client).start();

            Socket plain = server.accept();
            InputStream consumed =
                    new ByteArrayInputStream(plain.getInputStream().readNBytes(1));
            try (Socket layered = factory.createSocket(plain, consumed, true)) {
                layered.getOutputStream().write(1);
                assertThat(client.get()).isEqualTo(identity.serial());
            }
        }
    }

    @Test
    void sessionSettingsOutliveARotation() {
        Bundle bundle = serving(authority.issue());
        SSLSessionContext sessions = bundle.sslContext().getServerSessionContext();
        sessions.setSessionTimeout(77);
        bundle.sslContext().getClientSessionContext().setSessionCacheSize(5);

        rotate(bundle, "keys", authority.issue().pem());
        sessions.setSessionCacheSize(9);

        SSLContext current = bundle.current().sslContext();
        assertThat(current.getServerSessionContext().getSessionTimeout()).isEqualTo(77);
        assertThat(current.getServerSessionContext().getSessionCacheSize()).isEqualTo(9);
        assertThat(current.getClientSessionContext().getSessionCacheSize()).isEqualTo(5);
    }

    @Test
    void theContextCannotBeGivenOtherManagers() {
        SSLContext context = serving(authority.issue()).sslContext();

        assertThatThrownBy(() -> context.init(null, null, null)).isInstanceOf(KeyManagementException.class);
    }

    private static String settingsOfAnAcceptedSocket(SSLContext context, boolean customized) throws IOException {
        try (SSLServerSocket server =
                (SSLServerSocket) context.getServerSocketFactory().createServerSocket(0, 1, LOOPBACK)) {
            if (customized) {
                SSLParameters parameters = server.getSSLParameters();
                parameters.setApplicationProtocols(new String[] {"mqtt"});
                parameters.setUseCipherSuitesOrder(false);
                server.setSSLParameters(parameters);
                server.setNeedClientAuth(true);
                server.setEnableSessionCreation(false);
                server.setEnabledProtocols(new String[] {"TLSv1.2"});
                server.setEnabledCipherSuites(new String[] {"TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"});
            }
            try (Socket client = new Socket(LOOPBACK, server.getLocalPort());
                    SSLSocket accepted = (SSLSocket) server.accept()) {
                assertThat(accepted.getRemoteSocketAddress()).isEqualTo(client.getLocalSocketAddress());
                // Otherwise closing the accepted socket would wait for a word from the client.
                client.shutdownOutput();
                SSLParameters parameters = accepted.getSSLParameters();
                return String.format(
                        "client=%s need=%s want=%s create=%s order=%s [%s] [%s] [%s]",
                        accepted.getUseClientMode(),
                        accepted.getNeedClientAuth(),
                        accepted.getWantClientAuth(),
                        accepted.getEnableSessionCreation(),
                        parameters.getUseCipherSuitesOrder(),
                        String.join(",", parameters.getProtocols()),
                        String.join(",", parameters.getCipherSuites()),
                        String.join(",", parameters.getApplicationProtocols()));
            }
        }
    }
}
