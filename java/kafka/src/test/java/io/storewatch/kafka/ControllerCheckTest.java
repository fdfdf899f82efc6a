package io.storewatch.kafka;

import static io.storewatch.kafka.Channels.attribute;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The controller's listener and a broker's channel to it get the handshake check, and a refusal names its cause. */
class ControllerCheckTest {
    private final Authority authority = Authority.create("Authority");
    private final Authority unknown = Authority.create("Unknown");
    private StoreFiles stores;
    private Map<String, String> settings;

    @AutoClose
    private final Channels channels = new Channels();

    @BeforeEach
    void writeStores(@TempDir Path folder) throws IOException {
        stores = StoreFiles.create(folder, authority.issue(), authority);
        settings = stores.settings();
        settings.put("ssl.client.auth", "required");
    }

    @ParameterizedTest
    @ValueSource(strings = {"controller", "broker", "broker,controller"})
    void eachRefusalNamesItsOwnCauseAndRemedy(String roles) throws Exception {
        SslFactory channel = open(roles);

        stores.present(unknown.issue());
        awaitRefusal("controller handshake", "does not vouch", "CN=Unknown", "trust store of every node first");
        stores.present(authority.leaf().serverOnly().issue());
        awaitRefusal("lacks the extended key usage clientAuth");
        renew(channel, authority.issue());
        stores.trust(unknown);
        awaitRefusal("drops the authority", "CN=Authority", "Replace the keys");
    }

    @Test
    void onlyAControllerNeedsAKeyFitForAServer() throws Exception {
        SslFactory broker = open("broker");
        renew(broker, authority.leaf().clientOnly().issue());
        stores.present(unknown.issue());
        awaitRefusal("does not vouch");
        broker.close();

        stores.present(authority.issue());
        open("controller");
        stores.present(authority.leaf().clientOnly().issue());
        awaitRefusal("serverAuth");
    }

    @Test
    void aControllerThatAsksForNoCertificateTakesOneForServersAlone() throws Exception {
        // On a SASL listener Kafka ignores the ssl.client.auth that has no prefix.
        settings.put("listener.security.protocol.map", "CONTROLLER:SASL_SSL");

        renew(open("controller"), authority.leaf().serverOnly().issue());
    }

    @Test
    void storesThatNeverTrustedThemselvesAreNotHeldToIt() {
        stores.present(unknown.issue());

        renew(open("controller"), unknown.issue());
    }

    @Test
    void anOrdinaryListenerMayLoseClientAuthButNotServerAuthEvenBeforeItsFirstClient() {
        SslFactory listener = channels.listener("EXTERNAL", settings);

        stores.present(authority.leaf().clientOnly().issue());
        awaitRefusal("serverAuth");

        renew(listener, authority.leaf().serverOnly().issue());
    }

    private SslFactory open(String roles) {
        settings.put("process.roles", roles);
        return channels.listener("CONTROLLER", settings);
    }

    private void renew(SslFactory channel, Identity identity) {
        stores.present(identity);
        Wait.until(() -> assertThat(channel.sslEngineFactory().keystore().getCertificate(Identity.ALIAS))
                .isEqualTo(identity.certificate()));
    }

    private void awaitRefusal(String... words) {
        Wait.until(() ->
                assertThat((String) attribute(stores.keyStore(), "LastError")).contains(words));
    }
}
