package io.storewatch.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.math.BigInteger;
import javax.net.ssl.SSLContext;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;

/** What plain servers see of each client recipe. The client is made once. Most servers hang up after a call. */
abstract class ClientContract extends WithBundle {
    interface Client {
        /** Returns the serial of the certificate that the server saw. */
        BigInteger call(int port) throws Exception;
    }

    /** Makes the client on a newly registered {@link #bundle}. */
    abstract Client client();

    /** Starts a server that demands a certificate and answers with its serial, and returns the port. */
    int serve(SSLContext context, boolean keepAlive) throws IOException {
        return closeLater(new SerialServer(context, keepAlive)).port();
    }

    final int serve(SSLContext context) throws IOException {
        return serve(context, false);
    }

    @Test
    void presentsARenewal() throws Exception {
        Client client = client();
        int server = visited(client, authority.issue());

        Identity renewed = renew();

        assertThat(client.call(server)).isEqualTo(renewed.serial());
    }

    @Test
    void followsAChangeOfTrust() throws Exception {
        Client client = client();
        int leaving = visited(client, oldAuthority.issue());
        int arriving = serve(Tls.context(newAuthority.issue(), authority));
        assertRefuses(client, arriving, "certification path|does not chain");

        replaceOldAuthority();

        assertRefuses(client, leaving, "certification path|does not chain");
        assertThat(client.call(arriving)).isEqualTo(first.serial());
    }

    @Test
    void refusesARevokedServerAndNoOther() throws Exception {
        Client client = client();
        Identity leaked = authority.issue();
        int revoked = visited(client, leaked);
        int neighbour = visited(client, authority.issue());

        revoke(leaked);

        assertRefuses(client, revoked, "revoked");
        assertThat(client.call(neighbour)).isEqualTo(first.serial());
    }

    @Test
    void leavesThePooledConnectionOfARevokedServerAndNoOther() throws Exception {
        Client client = client();
        Identity leaked = authority.issue();
        int revoked = serve(Tls.context(leaked, authority), true);
        int neighbour = serve(Tls.context(authority.issue(), authority), true);
        client.call(revoked);
        client.call(neighbour);
        awaitOpenConnections(2);
        renew();

        revokeConnected(leaked);

        assertThatException().isThrownBy(() -> client.call(revoked));
        // The serial from before the renewal shows that it is the same connection.
        assertThat(client.call(neighbour)).isEqualTo(first.serial());
    }

    @Test
    void refusesAServerWithAnotherName() throws Exception {
        Identity other = authority.leaf().names("other.example").issue();
        int server = serve(Tls.context(other, authority));

        assertRefuses(client(), server, "No subject alternative|not verified");
    }

    static void assertRefuses(Client client, int port, String reason) {
        assertThatException()
                .isThrownBy(() -> client.call(port))
                .satisfies(e -> assertThat(Throwables.getStackTrace(e)).containsPattern(reason));
    }

    /** A server with which the client has a session to resume. */
    private int visited(Client client, Identity identity) throws Exception {
        int port = serve(Tls.context(identity, authority));
        assertThat(client.call(port)).isEqualTo(first.serial());
        return port;
    }
}
