package io.storewatch.activemq;

import static io.storewatch.activemq.Site.AUTHORITY;
import static io.storewatch.activemq.Site.CLIENT;
import static io.storewatch.activemq.Site.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Meters;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** One broker with a connector of each kind. */
class TransportsTest {
    static final List<String> SCHEMES = List.of("ssl", "nio+ssl", "stomp+ssl", "stomp+nio+ssl", "auto+nio+ssl");
    private static final Map<String, Integer> PORTS = new LinkedHashMap<>();

    @TempDir
    static Path root;

    private static Site site;

    @BeforeAll
    static void start() throws Exception {
        site = new Site(root, "transports");
        PORTS.putAll(site.addConnectors(SCHEMES));
        site.start();
    }

    @AfterAll
    static void stop() throws IOException {
        site.close();
    }

    @ParameterizedTest
    @FieldSource("SCHEMES")
    void servesARotatedCertificateAndStillNeedsTheClients(String scheme) throws IOException {
        Identity rotated = AUTHORITY.issue();
        site.install(rotated);
        soon().until(() -> connect(Tls.context(CLIENT, AUTHORITY), scheme).serial(), rotated.serial()::equals);

        assertThatIOException().isThrownBy(() -> connect(Tls.context(null, AUTHORITY), scheme));
    }

    @ParameterizedTest
    @FieldSource("SCHEMES")
    void aRemovedAuthorityCannotResume(String scheme) throws IOException {
        Authority partner = Authority.create("partner");
        SSLContext client = Tls.context(partner.issue(), AUTHORITY);
        trust(AUTHORITY, partner);
        connect(client, scheme);
        assertThat(connect(client, scheme).resumed()).isTrue();

        trust(AUTHORITY);
        assertThatIOException().isThrownBy(() -> connect(client, scheme));
    }

    @Test
    void aBadStoreIsCountedAndTheOldOneServes() throws IOException {
        Identity good = AUTHORITY.issue();
        site.install(good);
        soon().until(site::served, good.serial()::equals);
        long failures = Meters.local().failures("key_store");

        Stores.replace(site.conf.resolve("broker.p12"), AUTHORITY.issue().pkcs12("another password"));
        soon().until(() -> Meters.local().failures("key_store") == failures + 1);
        assertThat(site.served()).isEqualTo(good.serial());
    }

    @Test
    void aNetworkConnectorUsesTheCurrentKeyAndTrust() throws Exception {
        Authority successor = Authority.create("successor");
        try (Site near = new Site(root, "near");
                Site far = new Site(root, "far")) {
            far.install(successor.issue());
            far.trust(successor);
            far.start();
            // Added on standby, and dialling in vain until both of its stores are replaced.
            near.build();
            near.edit(
                    "<!-- networkConnectors -->",
                    "<networkConnector userName=\"alice\" password=\"${user.password}\" staticBridge=\"true\" uri=\""
                            + "static:(ssl://127.0.0.1:" + far.port + ")?maxReconnectDelay=200"
                            + "&amp;initialReconnectDelay=200\"/>");
            near.broker.start();
            assertThat(near.broker.getNetworkConnectors()).hasSize(1);
            assertThat(far.broker.getBroker().getClients()).isEmpty();

            near.install(successor.issue());
            near.trust(successor);
            soon().until(() -> far.broker.getBroker().getClients().length == 1);
        }
    }

    private static void trust(Authority... authorities) {
        long successes = Meters.local().successes("trust_store");
        site.trust(authorities);
        soon().until(() -> Meters.local().successes("trust_store") > successes);
    }

    /** An OpenWire connector speaks first; the others wait for the client. */
    private static Tls.Handshake connect(SSLContext client, String scheme) throws IOException {
        boolean openWire = scheme.equals("ssl") || scheme.equals("nio+ssl");
        return Tls.exchange(client, PORTS.get(scheme), openWire ? new byte[0] : Stomp.connectFrame("alice"));
    }
}
