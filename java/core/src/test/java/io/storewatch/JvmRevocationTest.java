package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.ListServer;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Security;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLEngine;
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

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void aResponseThatAServerStaplesCounts(String protocol) throws Exception {
        Authority listless = Authority.create("listless");
        Bundle.Builder client = reloader.bundle("client")
                .trustStore(trust(authority, listless))
                .revocationList(Store.at(put("list", authority.revoke())));

        SystemProperty.with("jdk.tls.server.enableStatusRequestExtension", true, () -> {
            try (Bundle usual = client.register()) {
                callStapling(usual, protocol, authority, false);
                assertThatThrownBy(() -> callStapling(usual, protocol, authority, true))
                        .hasMessageContaining("revoked");
            }
            try (Bundle strict = client.strictRevocation(true).register()) {
                callStapling(strict, protocol, listless, false);
                assertThatThrownBy(() -> callStapling(strict, protocol, listless.intermediate("unvouched"), false))
                        .hasMessageContaining("list");
            }
        });
    }

    /** A security property cannot be unset, and the JVM reads the one on fetching issuers once. */
    @Test
    void aNamedResponderIsHeardAndAFetchedIntermediateIsLookedUp() {
        Authority responder = Authority.create("responder");
        Authority sound = authority.intermediate("sound");
        Authority revoked = authority.intermediate("revoked");
        try (ListServer server = new ListServer()) {
            for (Authority issuer : List.of(sound, revoked)) {
                String url = server.publish(() -> Stores.pem(issuer));
                put(
                        issuer.equals(sound) ? "sound" : "hiding",
                        leafOf(issuer.leaf().issuerAt(url).issue()));
            }
            put("victim", leafOf(answeredFor(server, authority, true, responder)));
            put("good", leafOf(answeredFor(server, authority, false, responder)));
            trust(authority, responder);
            put("list", authority.revoke(revoked.identity()));

            try (ChildJvm child = ChildJvm.of(Online.class.getName(), folder.toString())
                    .options("-Dcom.sun.security.enableAIAcaIssuers=true", "-Dcom.sun.security.allowedAIALocations=any")
                    .start()) {
                assertThat(child.awaitExit()).as(child.output()).isZero();
                assertThat(child.output())
                        .contains("sound admitted", "good admitted")
                        .containsPattern("hiding .*revoked")
                        .containsPattern("victim .*revoked");
            }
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

    private static void callStapling(Bundle client, String protocol, Authority issuer, boolean revoked)
            throws SSLException {
        try (ListServer responder = new ListServer()) {
            SSLEngine server =
                    Tls.context(answeredFor(responder, issuer, revoked, issuer)).createSSLEngine();
            server.setUseClientMode(false);
            server.setEnabledProtocols(new String[] {protocol});
            SSLEngine caller = client.sslContext().createSSLEngine();
            caller.setUseClientMode(true);
            Tls.handshake(caller, server);
        }
    }

    private static Identity answeredFor(ListServer server, Authority issuer, boolean revoked, Authority responder) {
        AtomicReference<Identity> leaf = new AtomicReference<>();
        String url = server.publish(() -> issuer.ocsp(leaf.get(), revoked, responder));
        leaf.set(issuer.leaf().responderAt(url).issue());
        return leaf.get();
    }

    private static byte[] leafOf(Identity identity) {
        return Stores.pem(List.of(identity.certificate()));
    }

    public static final class Online {
        private Online() {}

        public static void main(String[] arguments) throws Exception {
            Path folder = Path.of(arguments[0]);
            Bundle bundle = Reloader.builder()
                    .build()
                    .bundle("server")
                    .trustStore(Store.at(folder.resolve("trust")))
                    .revocationList(Store.at(folder.resolve("list")))
                    .register();
            judge(bundle, folder.resolve("sound"));
            judge(bundle, folder.resolve("hiding"));
            Security.setProperty("ocsp.enable", "true");
            Security.setProperty("ocsp.responderCertSubjectName", "CN=responder");
            judge(bundle, folder.resolve("good"));
            judge(bundle, folder.resolve("victim"));
        }

        private static void judge(Bundle bundle, Path file) throws IOException {
            try (InputStream pem = Files.newInputStream(file)) {
                X509Certificate leaf = (X509Certificate)
                        CertificateFactory.getInstance("X.509").generateCertificate(pem);
                ((X509TrustManager) bundle.current().trustManagers()[0])
                        .checkClientTrusted(new X509Certificate[] {leaf}, "EC");
                System.out.println(file.getFileName() + " admitted");
            } catch (CertificateException e) {
                System.out.println(file.getFileName() + " " + e.getMessage());
            }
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
