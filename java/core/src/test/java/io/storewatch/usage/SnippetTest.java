package io.storewatch.usage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.Store;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The example of the manual, in another package so that it sees only what users see. */
class SnippetTest {
    private final List<Certificate> installed = new ArrayList<>();
    private final List<String> applied = new ArrayList<>();

    @Test
    void compilesAndRunsAsWritten(@TempDir Path folder) throws Exception {
        Authority authority = Authority.create("root");
        Identity identity = authority.issue();
        char[] secret = "secret".toCharArray();
        Path keyPath = Stores.replace(folder.resolve("server.p12"), identity.pkcs12("secret"));
        Path trustPath = Stores.replace(folder.resolve("ca.pem"), Stores.pem(authority));
        Path usersPath = Stores.replace(folder.resolve("users"), "alice".getBytes(UTF_8));

        try (Reloader reloader = Reloader.builder()
                .refreshWindow(Duration.ofMinutes(5))
                .fileEvents(true)
                .build()) {
            Bundle bundle = reloader.bundle("internal")
                    .keyStore(Store.at(keyPath).password(secret))
                    .trustStore(Store.at(trustPath))
                    .validate(candidate -> requireOurName(candidate.keyStore()))
                    .onReload(generation -> install(generation.keyStore()))
                    .register();
            SSLContext context = bundle.sslContext();

            reloader.demote();
            reloader.file("users", usersPath)
                    .primaryOnly()
                    .onReload(bytes -> apply(bytes))
                    .register();
            assertThat(applied).isEmpty();
            reloader.promote();

            assertThat(applied).containsExactly("alice");
            assertThat(installed).containsExactly(identity.certificate());
            assertThat(Tls.handshake(Tls.context(authority.issue(), authority), context, true)
                            .serial())
                    .isEqualTo(identity.serial());
        }
    }

    private static void requireOurName(KeyStore keys) throws KeyStoreException {
        X509Certificate leaf = (X509Certificate) keys.getCertificate(Identity.ALIAS);
        assertThat(leaf.getSubjectX500Principal().getName()).isEqualTo("CN=localhost");
    }

    private void install(KeyStore keys) throws KeyStoreException {
        installed.add(keys.getCertificate(Identity.ALIAS));
    }

    private void apply(byte[] users) {
        applied.add(new String(users, UTF_8));
    }
}
