package io.storewatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import java.lang.management.ManagementFactory;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509KeyManager;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BundleTest extends WithReloader {
    @Test
    void aRotationIsServedAndLogged() throws Exception {
        Bundle bundle = serving(authority.issue());
        assertThat(bundle.status().lastReload()).isEmpty();

        Identity next = authority.leaf().subject("CN=next").issue();
        rotate(bundle, "keys", next.pkcs12(PASSWORD));

        assertThat(served(bundle)).isEqualTo(next.serial());
        await(() -> logs.infos().stream().anyMatch(line -> line.contains("CN=next")));
        Status status = bundle.status();
        assertThat(List.of(status.generation(), status.successes(), status.failures()))
                .containsExactly(2L, 1L, 0L);
        assertThat(status.lastReload()).isPresent();
        assertThat(logs.all()).noneMatch(line -> line.contains(PASSWORD));
    }

    @Test
    void aBadStoreLeavesTheLastGoodOneInService() throws Exception {
        Identity first = authority.issue();
        Bundle bundle = serving(first);

        Path path = put("keys", authority.issue().pkcs12("another"));
        List<ReloadResult> results = bundle.reload();

        assertThat(results).extracting(ReloadResult::store).containsExactly(StoreKind.KEY_STORE, StoreKind.TRUST_STORE);
        assertThat(results.get(0).bundle()).isEqualTo("server");
        assertThat(results.get(0).path()).contains(path);
        assertThat(refusals(results)).containsExactly(ErrorCode.WRONG_PASSWORD);
        assertThat(served(bundle)).isEqualTo(first.serial());
        assertThat(bundle.status().inSync()).isFalse();
        assertThat(bundle.status().lastError().orElseThrow()).hasMessageContaining(path.toString());
        await(() -> logs.errors().stream().anyMatch(line -> line.contains("still in effect")));
    }

    @Test
    void theUnchangedHalfIsTakenOver() {
        Bundle bundle = serving(authority.issue());
        Generation first = bundle.current();

        rotate(bundle, "keys", authority.issue().pem());
        Generation second = bundle.current();
        assertThat(second.trustManagers()[0]).isSameAs(first.trustManagers()[0]);
        assertThat(second.keyManagers()[0]).isNotSameAs(first.keyManagers()[0]);

        rotate(bundle, "trust", Stores.pem(authority, Authority.create("other")));
        Generation third = bundle.current();
        assertThat(third.keyManagers()[0]).isSameAs(second.keyManagers()[0]);
        assertThat(((X509TrustManager) third.trustManagers()[0]).getAcceptedIssuers())
                .hasSize(2);
        assertThat(third.sslContext()).isNotSameAs(second.sslContext());
    }

    @Test
    void takingTheCurrentGenerationAllocatesNothing() {
        Bundle bundle = serving(authority.issue());
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        int calls = 100_000;
        long numbers = 0;

        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < calls; i++) {
            numbers += bundle.current().number();
        }
        long allocated = threads.getCurrentThreadAllocatedBytes() - before;

        assertThat(numbers).isEqualTo(calls);
        assertThat(allocated / calls).as("bytes for each call").isZero();
    }

    @Test
    void keysAndPasswordsCanBeFilesOfTheirOwn() throws Exception {
        Identity identity = authority.issue();
        Bundle pem = reloader.bundle("pem")
                .keyStore(Store.at(put("chain", identity.chainPem())).keyFile(put("key", identity.keyPem())))
                .register();
        Bundle jks = reloader.bundle("jks")
                .keyStore(Store.of(Stores.keyStore("JKS", "outer", "inner", Map.of("key", identity)))
                        .passwordFile(put("outer", "outer\n".getBytes(UTF_8)))
                        .keyPasswordFile(put("inner", "inner\n".getBytes(UTF_8))))
                .register();

        assertThat(served(pem)).isEqualTo(identity.serial());
        assertThat(served(jks)).isEqualTo(identity.serial());
        assertThat(jks.reload().get(0).path()).isEmpty();
    }

    @Test
    void anyTextCrossesUnchanged() throws Exception {
        String text = "zürich \0 \ud83d\udd11 {}";
        Identity chosen = authority.issue();
        byte[] store = Stores.keyStore("JKS", text, text, Map.of(text, chosen, "other", authority.issue()));
        char[] password = text.toCharArray();
        Store keys = Store.of(store).password(password).alias(text);
        Arrays.fill(password, 'x');

        Bundle bundle = reloader.bundle(text).keyStore(keys).register();

        assertThat(Collections.list(bundle.current().keyStore().aliases())).containsExactly(text);
        assertThat(bundle.reload().get(0).bundle()).isEqualTo(text);
        assertThat(served(bundle)).isEqualTo(chosen.serial());
    }

    @Test
    void aliasesThatDifferOnlyInCaseBothSurvive() throws Exception {
        Entries entries = new Entries();
        entries.trusted.add(new Entries.Trusted("CA", authority.certificate().getEncoded()));
        entries.trusted.add(new Entries.Trusted(
                "ca", Authority.create("other").certificate().getEncoded()));

        KeyStore store = Material.of(entries, false).store;

        assertThat(Collections.list(store.aliases())).containsExactlyInAnyOrder("ca", "ca-2");
    }

    @ParameterizedTest
    @CsvSource({"PKCS12,PKIX", "PKCS12,SunX509", "JKS,PKIX", "JKS,SunX509"})
    void ofSeveralKeysTheOneThatTheJvmWouldChooseIsServed(String type, String algorithm) throws Exception {
        // Lower-cased, the first two have one hash code, so that a hash table's choice depends on their order.
        for (List<String> aliases : List.of(List.of("A~", "B_"), List.of("B_", "A~"), List.of("a", "c", "b"))) {
            Map<String, Identity> entries = new LinkedHashMap<>();
            aliases.forEach(alias -> entries.put(alias, authority.issue()));
            Store keys = keys(Stores.keyStore(type, PASSWORD, PASSWORD, entries));
            KeyManagerFactory usual = KeyManagerFactory.getInstance(algorithm);
            char[] password = PASSWORD.toCharArray();
            usual.init(KeyStore.getInstance(folder.resolve("keys").toFile(), password), password);
            X509KeyManager manager = (X509KeyManager) usual.getKeyManagers()[0];
            X509Certificate chosen = manager.getCertificateChain(manager.chooseServerAlias("EC", null, null))[0];

            try (Bundle bundle = reloader.bundle("server")
                    .keyStore(keys)
                    .keyManagerAlgorithm(algorithm)
                    .register()) {
                assertThat(served(bundle)).as("of %s", aliases).isEqualTo(chosen.getSerialNumber());
            }
        }
    }

    @Test
    void aBundleWithoutStoresTrustsWhatTheJvmTrusts() throws Exception {
        TrustManagerFactory usual = TrustManagerFactory.getInstance("PKIX");
        usual.init((KeyStore) null);

        Generation generation = reloader.bundle("empty").register().current();

        assertThat(generation.keyStore()).isNull();
        assertThat(generation.trustStore()).isNull();
        assertThat(generation.keyManagers()).isEmpty();
        assertThat(((X509TrustManager) generation.trustManagers()[0]).getAcceptedIssuers())
                .containsExactlyInAnyOrder(((X509TrustManager) usual.getTrustManagers()[0]).getAcceptedIssuers());
    }

    @Test
    void tlsOptionsApplyToEveryGeneration() throws Exception {
        Bundle bundle = reloader.bundle("server")
                .keyStore(keys(authority.issue().pem()))
                .protocol("TLSv1.2")
                .provider("SunJSSE")
                .keyManagerAlgorithm("PKIX")
                .register();
        Identity next = authority.issue();
        rotate(bundle, "keys", next.pem());

        assertThat(bundle.sslContext().getProtocol()).isEqualTo("TLSv1.2");
        assertThat(bundle.current().sslContext().getProtocol()).isEqualTo("TLSv1.2");
        // Only the PKIX manager puts numbers in front of an alias.
        assertThat(((X509KeyManager) bundle.current().keyManagers()[0]).getServerAliases("EC", null)[0])
                .matches("\\d+\\.\\d+\\..*");
        assertThat(served(bundle)).isEqualTo(next.serial());
    }

    @Test
    void whatTheJvmCannotUseIsRefused() {
        for (Bundle.Builder builder : List.of(
                reloader.bundle("a").protocol("Missing"),
                reloader.bundle("b").provider("Missing"),
                reloader.bundle("c").keyManagerAlgorithm("Missing"),
                reloader.bundle("d").trustManagerAlgorithm("Missing"))) {
            assertThat(failure(ErrorCode.REJECTED, builder::register))
                    .hasMessageContaining("the JVM cannot use it")
                    .hasMessageContaining("Missing");
        }
    }

    @Test
    void aPathOfAnotherFileSystemIsRefused() throws Exception {
        try (FileSystem zip = FileSystems.newFileSystem(folder.resolve("stores.zip"), Map.of("create", "true"))) {
            Bundle.Builder builder = reloader.bundle("zip").trustStore(Store.at(zip.getPath("/etc/ca.pem")));
            assertThat(failure(ErrorCode.INVALID_ARGUMENT, builder::register)).hasMessageContaining("Store.of");
        }
    }

    @Test
    void errorCodesAreThoseOfTheLibrary() throws Exception {
        List<String> inRust = Pattern.compile("= (\\d+) \"([A-Z_]+)\",")
                .matcher(Files.readString(Path.of("../../src/error.rs")))
                .results()
                .map(code -> code.group(2) + "=" + code.group(1))
                .toList();

        assertThat(ErrorCode.values())
                .extracting(code -> code + "=" + code.number())
                .containsExactlyElementsOf(inRust);
    }
}
