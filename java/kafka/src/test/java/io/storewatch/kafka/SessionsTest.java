package io.storewatch.kafka;

import static io.storewatch.kafka.Channels.connect;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** Channels that share a bundle share no TLS session, as with Kafka's own factory, which is the control. */
@ParameterizedClass
@CsvSource({
    Factories.STOCK + ", TLSv1.2",
    Factories.STOCK + ", TLSv1.3",
    Factories.OURS + ", TLSv1.2",
    Factories.OURS + ", TLSv1.3"
})
class SessionsTest {
    private final Authority authority = Authority.create("Authority");
    private final Map<String, String> settings;

    @AutoClose
    private final Channels channels = new Channels();

    SessionsTest(String factory, String protocol, @TempDir Path folder) throws IOException {
        settings = StoreFiles.create(folder, authority.issue(), authority).settings();
        settings.putAll(Map.of("ssl.engine.factory.class", factory, "ssl.enabled.protocols", protocol));
    }

    @Test
    void aClientResumesItsOwnSessionAndNotThatOfAnother() throws Exception {
        SSLContext server = Tls.context(authority.issue(), authority);
        SslFactory first = channels.client(settings);
        SslFactory second = channels.client(settings);
        connect(first, server);

        assertThat(connect(second, server).resumed()).isFalse();
        assertThat(connect(first, server).resumed()).isTrue();
    }

    @Test
    void aListenersThreadsShareSessionsOnlyWhileTheyAskTheSameOfAClient() throws Exception {
        SSLContext client = Tls.context(null, authority);
        connect(client, channels.listener("EXTERNAL", settings));

        assertThat(connect(client, channels.listener("EXTERNAL", settings)).resumed())
                .isEqualTo(settings.containsValue(Factories.OURS));

        settings.put("ssl.client.auth", "requested");
        assertThat(connect(client, channels.listener("EXTERNAL", settings)).resumed())
                .isFalse();
    }

    @Test
    void anAnonymousSessionOfOneListenerDoesNotHideAClientFromAnother() throws Exception {
        settings.put("listener.name.named.ssl.client.auth", "requested");
        SslFactory anonymous = channels.listener("ANONYMOUS", settings);
        SslFactory named = channels.listener("NAMED", settings);
        Identity identity = authority.issue();
        // One address for both, as behind a load balancer.
        SSLContext client = Tls.context(identity, authority);
        connect(client, anonymous);
        assertThat(connect(client, anonymous).resumed()).isTrue();

        Tls.Handshake handshake = connect(client, named);

        assertThat(handshake.resumed()).isFalse();
        assertThat(handshake.session().getLocalCertificates()).startsWith(identity.certificate());
    }
}
