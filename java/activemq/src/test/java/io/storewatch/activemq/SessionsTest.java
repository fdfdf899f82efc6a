package io.storewatch.activemq;

import static io.storewatch.activemq.Site.AUTHORITY;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A resumed session sends its old server name, so no context may have sessions that ActiveMQ's own would not. */
class SessionsTest {
    private final SSLContext router = Tls.context(AUTHORITY.issue(), AUTHORITY);
    private final List<AutoCloseable> opened = new ArrayList<>();

    @TempDir
    Path folder;

    @AfterEach
    void close() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
    }

    @Test
    void equalContextsShareNoSessionsWithinABuildOrWithTheNext() throws Exception {
        Stores.replace(folder.resolve("trust.pem"), Stores.pem(AUTHORITY));
        StorePool first = new StorePool(null);
        opened.add(first);
        SSLContext one = context(first);
        assertThat(nameSent(one, "a.example")).isEqualTo("a.example");
        // This is the fault, where one context is used twice.
        assertThat(nameSent(one, "b.example")).isEqualTo("a.example");
        assertThat(nameSent(context(first), "b.example")).isEqualTo("b.example");

        StorePool second = new StorePool(first);
        opened.add(second);
        SSLContext successor = context(second);
        SSLContext sibling = context(second);
        first.close();
        second.takeOver();
        assertThat(successor).isSameAs(one);
        assertThat(nameSent(successor, "c.example")).isEqualTo("c.example");
        assertThat(nameSent(sibling, "d.example")).isEqualTo("d.example");
    }

    private SSLContext context(StorePool pool) throws Exception {
        ReloadingSslContext context = new ReloadingSslContext();
        opened.add(context);
        context.setTrustStore(folder.resolve("trust.pem").toString());
        context.usePool(pool);
        return context.getSSLContext();
    }

    private String nameSent(SSLContext context, String name) throws Exception {
        SSLEngine client = context.createSSLEngine("router.example", 443);
        client.setUseClientMode(true);
        SSLParameters parameters = client.getSSLParameters();
        parameters.setServerNames(List.of(new SNIHostName(name)));
        client.setSSLParameters(parameters);
        SSLEngine server = router.createSSLEngine();
        server.setUseClientMode(false);
        Tls.handshake(client, server);
        List<SNIServerName> names = ((ExtendedSSLSession) server.getSession()).getRequestedServerNames();
        return ((SNIHostName) names.get(0)).getAsciiName();
    }
}
