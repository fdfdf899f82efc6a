package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Meters;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.TlsServer;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.X509TrustManager;
import org.bouncycastle.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RevocationTest extends WithReloader {
    private final Identity server = authority.issue();

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void aListedClientCanNeitherConnectNorResume(String protocol) throws Exception {
        Identity victim = authority.issue();
        Instant now = Instant.now();
        Bundle bundle = enforcing(authority.revoke(now.minusSeconds(60), now.plusSeconds(3600)), authority);
        SSLContext resuming = Tls.context(victim, authority);
        long reloads = Meters.local().successes("trust_store");
        try (TlsServer listener = new TlsServer(bundle.sslContext(), true)) {
            Tls.connect(resuming, listener.port(), protocol);
            assertThat(Tls.connect(resuming, listener.port(), protocol).resumed())
                    .isTrue();

            rotate(bundle, "list", authority.revoke(victim));

            for (SSLContext client : List.of(resuming, Tls.context(victim, authority))) {
                assertThatThrownBy(() -> Tls.connect(client, listener.port(), protocol))
                        .isInstanceOf(IOException.class);
            }
            assertThat(Tls.connect(Tls.context(authority.issue(), authority), listener.port(), protocol)
                            .serial())
                    .isEqualTo(server.serial());
        }
        await(() -> Meters.local().successes("trust_store") == reloads + 1);
    }

    @Test
    void theListStaysInForceWhenAnotherStoreRotates() {
        Identity victim = authority.issue();
        Bundle bundle = enforcing(authority.revoke(victim), authority);

        rotate(bundle, "keys", authority.issue().pem());
        rotate(bundle, "trust", Stores.pem(authority, Authority.create("other")));

        assertThat(bundle.current().revocationLists()).hasSize(1);
        assertThatThrownBy(() -> admit(bundle, victim)).hasMessageContaining("revoked");
    }

    @Test
    void aListedServerIsTurnedAwayAndHostNamesAreStillChecked() throws Exception {
        Identity victim = authority.issue();
        SSLContext client = enforcing(authority.revoke(victim), authority).sslContext();

        assertThat(call(client, "localhost", server).serial()).isEqualTo(server.serial());
        assertThatThrownBy(() -> call(client, "localhost", victim)).hasMessageContaining("revoked");
        assertThatThrownBy(() -> call(client, "elsewhere", server)).hasMessageContaining("elsewhere");
    }

    @Test
    void aListedIntermediateCannotBeHiddenByNotSendingIt() {
        Authority intermediate = authority.intermediate("intermediate");
        Identity client = intermediate.issue();
        Bundle bundle = enforcing(authority.revoke(intermediate.identity()), authority, intermediate);

        assertThatThrownBy(() -> admit(bundle, client)).hasMessageContaining("revoked");
        assertThatThrownBy(() -> admit(bundle, new Identity(client.key(), List.of(client.certificate()))))
                .isInstanceOf(SSLException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"PKCS12", "JCEKS"})
    void aTrustedAuthorityBelowAListedOneIsOutToo(String type) throws Exception {
        Authority region = authority.intermediate("region");
        Authority team = region.intermediate("team");
        Identity member = team.issue();
        Identity hiding = new Identity(member.key(), List.of(member.certificate()));
        Path trust = put("trust", Stores.trustStore(type, PASSWORD, authority, region, team));
        Instant now = Instant.now();
        Bundle bundle = reloader.bundle("server")
                .keyStore(keys(server.pem()))
                .trustStore(Store.at(trust).password(PASSWORD.toCharArray()))
                .revocationList(Store.at(put("list", authority.revoke(now.minusSeconds(60), now.plusSeconds(3600)))))
                .register();
        assertThat(admit(bundle, hiding).serial()).isEqualTo(server.serial());

        rotate(bundle, "list", authority.revoke(region.identity()));

        // A client sends no certificate to a server that does not name its issuer, so ask the manager itself.
        X509TrustManager manager = (X509TrustManager) bundle.current().trustManagers()[0];
        assertThatThrownBy(() -> manager.checkClientTrusted(new X509Certificate[] {member.certificate()}, "EC"))
                .isInstanceOf(CertificateException.class);
        assertThat(admit(bundle, authority.issue()).serial()).isEqualTo(server.serial());
    }

    @Test
    void anIssuerWithoutAListOrWithALapsedOneLocksNobodyOut() throws Exception {
        Authority listless = Authority.create("listless");
        Identity victim = authority.issue();
        Instant now = Instant.now();
        Bundle bundle = enforcing(
                authority.revoke(now.minusSeconds(7200), now.minusSeconds(3600), victim), authority, listless);

        assertThat(admit(bundle, listless.issue()).serial()).isEqualTo(server.serial());
        assertThat(admit(bundle, authority.issue()).serial()).isEqualTo(server.serial());
        assertThatThrownBy(() -> admit(bundle, victim)).hasMessageContaining("revoked");
    }

    @Test
    void aListInTheTrustStoreIsEnforcedAndTheDefaultForAMissingOneIsLogged() throws Exception {
        Identity victim = authority.issue();
        Bundle bundle = serving(server);
        assertThat(admit(bundle, victim).serial()).isEqualTo(server.serial());

        rotate(bundle, "trust", Arrays.concatenate(Stores.pem(authority), authority.revoke(victim)));

        assertThatThrownBy(() -> admit(bundle, victim)).hasMessageContaining("revoked");
        assertThat(logs.infos()).anyMatch(line -> line.contains("has no current list is admitted"));
    }

    @Test
    void aCandidateAndAReplacedGenerationHaveTheirOwnLists() throws Exception {
        Identity victim = authority.issue();
        Instant now = Instant.now();
        Bundle bundle = enforcing(authority.revoke(now.minusSeconds(60), now.plusSeconds(3600)), authority);
        Generation first = bundle.current();
        bundle.validate(candidate -> {
            assertThatThrownBy(() -> Tls.handshake(Tls.context(victim, authority), candidate.sslContext(), true))
                    .hasMessageContaining("revoked");
            admit(bundle, victim);
        });

        put("list", authority.revoke(victim));
        assertThat(refusals(bundle.reload())).isEmpty();
        reloader.close();
        System.gc();

        assertThat(first.revocationLists().get(0).isRevoked(victim.certificate()))
                .isFalse();
        assertThatThrownBy(() -> admit(bundle, victim)).hasMessageContaining("revoked");
    }

    private Bundle enforcing(byte[] list, Authority... trusted) {
        return reloader.bundle("server")
                .keyStore(keys(server.pem()))
                .trustStore(trust(trusted))
                .revocationList(Store.at(put("list", list)))
                .register();
    }

    private Tls.Handshake admit(Bundle bundle, Identity client) throws SSLException {
        return Tls.handshake(Tls.context(client, authority), bundle.sslContext(), true);
    }

    private Tls.Handshake call(SSLContext client, String host, Identity callee) throws SSLException {
        SSLEngine caller = client.createSSLEngine(host, 1);
        caller.setUseClientMode(true);
        SSLParameters parameters = caller.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        caller.setSSLParameters(parameters);
        SSLEngine answerer = Tls.context(callee, authority).createSSLEngine();
        answerer.setUseClientMode(false);
        return Tls.handshake(caller, answerer);
    }
}
