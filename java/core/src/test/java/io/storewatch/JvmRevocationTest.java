package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.ListServer;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.nio.file.Path;
import java.security.Security;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLException;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Revocation lists beside the JVM's own settings for revocation. */
class JvmRevocationTest extends WithReloader {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void withDistributionPointsTheJvmAnswersForAnIssuerWithoutALocalList(boolean strict) throws Exception {
        Authority remote = authority.intermediate("remote");
        List<Identity> revoked = new ArrayList<>();
        try (ListServer server = new ListServer()) {
            String url = server.publish(() -> remote.revoke(revoked.toArray(Identity[]::new)));
            Identity good = remote.leaf().distributionPoint(url).issue();
            Identity victim = remote.leaf().distributionPoint(url).issue();
            Identity localVictim = authority.issue();
            revoked.add(victim);
            Bundle bundle = reloader.bundle("server")
                    .keyStore(keys(authority.issue().pem()))
                    .trustStore(trust(authority))
                    .revocationList(Store.at(put("list", authority.revoke(localVictim))))
                    .strictRevocation(strict)
                    .register();
            assertThat(admits(bundle, victim)).isEqualTo(!strict);

            SystemProperty.with("com.sun.security.enableCRLDP", true, () -> {
                assertThat(admits(bundle, good)).isTrue();
                assertThat(admits(bundle, authority.issue())).isTrue();
                assertThat(admits(bundle, victim)).isFalse();
                assertThat(admits(bundle, localVictim)).isFalse();
                assertThat(admits(bundle, remote.issue()))
                        .as("with no list anywhere")
                        .isFalse();
            });
        }
    }

    @Test
    void withOcspTheResponderComesFirstAndTheListsStandInForIt() {
        Identity victim = authority.issue();
        Bundle bundle = reloader.bundle("server")
                .keyStore(keys(authority.issue().pem()))
                .trustStore(trust(authority))
                .revocationList(Store.at(put("list", authority.revoke())))
                .register();
        assertThat(admits(bundle, victim)).isTrue();

        try (ListServer responder = new ListServer()) {
            Security.setProperty("ocsp.responderURL", responder.publish(() -> authority.ocspRevoking(victim)));
            Security.setProperty("ocsp.enable", "true");

            assertThat(admits(bundle, victim)).isFalse();
            assertThat(admits(bundle, authority.issue()))
                    .as("of which the responder says nothing")
                    .isTrue();
        } finally {
            Security.setProperty("ocsp.enable", "false");
        }
    }

    /** The JVM reads this property once, so the case has a JVM of its own. */
    @Test
    void checkRevocationDoesNotTurnAwayWhomTheListsClear() {
        Identity victim = authority.issue();
        put("good", authority.issue().pem());
        put("victim", victim.pem());
        put("trust", Stores.pem(authority));
        put("list", authority.revoke(victim));

        try (ChildJvm child = ChildJvm.of(Checking.class.getName(), folder.toString())
                .options("-Dcom.sun.net.ssl.checkRevocation=true")
                .start()) {
            assertThat(child.awaitExit()).as(child.output()).isZero();
            assertThat(child.output())
                    .contains("with lists: good admitted", "with lists: victim refused", "without: good refused");
        }
    }

    private boolean admits(Bundle bundle, Identity client) {
        try {
            Tls.handshake(Tls.context(client, authority), bundle.sslContext(), true);
            return true;
        } catch (SSLException e) {
            return false;
        }
    }

    public static final class Checking {
        private Checking() {}

        public static void main(String[] arguments) throws Exception {
            Path folder = Path.of(arguments[0]);
            Reloader reloader = Reloader.builder().build();
            for (String name : List.of("with lists", "without")) {
                Bundle bundle = reloader.bundle(name)
                        .trustStore(Store.at(folder.resolve("trust")))
                        .revocationList(name.equals("without") ? null : Store.at(folder.resolve("list")))
                        .register();
                for (String client : List.of("good", "victim")) {
                    X509Certificate leaf;
                    try (Bundle own = reloader.bundle(client)
                            .keyStore(Store.at(folder.resolve(client)))
                            .register()) {
                        var keys = own.current().keyStore();
                        leaf = (X509Certificate)
                                keys.getCertificate(keys.aliases().nextElement());
                    }
                    try {
                        ((X509TrustManager) bundle.current().trustManagers()[0])
                                .checkClientTrusted(new X509Certificate[] {leaf}, "EC");
                        System.out.println(name + ": " + client + " admitted");
                    } catch (CertificateException e) {
                        System.out.println(name + ": " + client + " refused");
                    }
                }
            }
        }
    }
}
