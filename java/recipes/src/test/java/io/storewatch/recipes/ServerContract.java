package io.storewatch.recipes;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Tls;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.util.concurrent.Callable;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a plain client sees of each server recipe. */
abstract class ServerContract extends WithBundle {
    static final byte[] REQUEST = "GET / HTTP/1.0\r\n\r\n".getBytes(US_ASCII);

    int port;

    /** Starts the server on loopback, sets {@link #bundle}, and returns the port. */
    abstract int start() throws Exception;

    Tls.Handshake connect(SSLContext client, String protocol) throws IOException {
        return Tls.exchange(client, port, REQUEST, protocol);
    }

    /** A client that sends each request over the same connection. The JDK's HTTP client sometimes drops its own. */
    Callable<?> pooledClient(SSLContext context) throws IOException {
        Socket socket = closeLater(context.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), port));
        socket.setSoTimeout(60_000);
        BufferedReader answers = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
        return () -> {
            socket.getOutputStream().write("HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(US_ASCII));
            return answers.lines().filter(String::isEmpty).findFirst().orElseThrow(EOFException::new);
        };
    }

    @BeforeEach
    void startServer() throws Exception {
        port = start();
    }

    @Test
    void servesARenewalToClientsWithACertificate() throws IOException {
        SSLContext client = withSession(authority.issue(), "TLSv1.3");

        Identity renewed = renew();

        assertThat(connect(client, "TLSv1.3").serial()).isEqualTo(renewed.serial());
        assertThatIOException().isThrownBy(() -> connect(Tls.context(null, authority), "TLSv1.3"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void followsAChangeOfTrust(String protocol) throws IOException {
        SSLContext leaving = withSession(oldAuthority.issue(), protocol);
        SSLContext arriving = Tls.context(newAuthority.issue(), authority);
        assertThatIOException().isThrownBy(() -> connect(arriving, protocol));

        replaceOldAuthority();

        assertThatIOException().isThrownBy(() -> connect(leaving, protocol));
        assertThat(connect(arriving, protocol).serial()).isEqualTo(first.serial());
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void turnsAwayARevokedClientAndNoOther(String protocol) throws IOException {
        Identity leaked = authority.issue();
        SSLContext revoked = withSession(leaked, protocol);
        SSLContext neighbour = withSession(authority.issue(), protocol);

        revoke(leaked);

        assertThatIOException().isThrownBy(() -> connect(revoked, protocol));
        assertThat(connect(neighbour, protocol).serial()).isEqualTo(first.serial());
    }

    @Test
    void cutsOffARevokedClientAndNoOther() throws Exception {
        Identity leaked = authority.issue();
        Callable<?> revoked = pooledClient(Tls.context(leaked, authority));
        Callable<?> neighbour = pooledClient(Tls.context(authority.issue(), authority));
        revoked.call();
        neighbour.call();
        awaitOpenConnections(2);

        revokeConnected(leaked);

        assertThatException().isThrownBy(revoked::call);
        neighbour.call();
        assertThat(cutOff()).isOne();
    }

    /** A client that is shown to resume, and so would bypass the checks if a reload let it. */
    private SSLContext withSession(Identity identity, String protocol) throws IOException {
        SSLContext client = Tls.context(identity, authority);
        assertThat(connect(client, protocol).serial()).isEqualTo(first.serial());
        assertThat(connect(client, protocol).resumed()).isTrue();
        return client;
    }
}
