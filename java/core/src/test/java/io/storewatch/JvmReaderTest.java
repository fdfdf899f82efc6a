package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.KeyStore;
import java.security.NoSuchAlgorithmException;
import java.security.Provider;
import java.security.Security;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.bouncycastle.jcajce.provider.keystore.bc.BcKeyStoreSpi;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PKCS8Generator;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.openssl.jcajce.JceOpenSSLPKCS8EncryptorBuilder;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JvmReaderTest extends WithReloader {
    @BeforeAll
    static void addProviders() {
        Security.addProvider(new BouncyCastleProvider());
        Security.addProvider(new Token());
    }

    @AfterAll
    static void removeProviders() {
        Security.removeProvider("BC");
        Security.removeProvider("Token");
    }

    @ParameterizedTest
    @CsvSource({"JCEKS,JCEKS,", "JCEKS,,", "JCEKS,JKS,", "BCFKS,BCFKS,BC", "BCFKS,,", "PKCS12,PKCS12,BC", "BKS,BKS,"})
    void theJvmsOwnStoreServesAndRotates(String format, String type, String provider) throws Exception {
        Bundle bundle = reloader.bundle("server")
                .keyStore(keys(store(format, authority.issue())).type(type).provider(provider))
                .register();

        Identity next = authority.issue();
        rotate(bundle, "keys", store(format, next));

        KeyStore store = bundle.current().keyStore();
        assertThat(store.getType()).isEqualTo(format);
        assertThat(store.getKey("key", bundle.current().keyPassword()).getAlgorithm())
                .startsWith("EC");
        assertThat(served(bundle)).isEqualTo(next.serial());
    }

    @Test
    void whatTheJvmReadsIsCheckedLikeAnyStore() throws Exception {
        Identity first = authority.issue();
        byte[] good = store("JCEKS", first);
        Bundle bundle =
                reloader.bundle("server").keyStore(keys(good).type("JCEKS")).register();
        Map<ErrorCode, byte[]> bad = Map.of(
                ErrorCode.EXPIRED, store("JCEKS", authority.leaf().expired().issue()),
                ErrorCode.KEY_MISMATCH, store("JCEKS", authority.issue().withKeyOf(first)),
                ErrorCode.WRONG_PASSWORD, Stores.keyStore("JCEKS", "other", "other", Map.of("key", first)),
                ErrorCode.TRUNCATED, Arrays.copyOf(good, good.length / 2),
                ErrorCode.NO_KEY, Stores.trustStore("JCEKS", PASSWORD, authority),
                ErrorCode.MALFORMED, first.pem());

        bad.forEach((code, content) -> {
            put("keys", content);
            assertThat(refusals(bundle.reload())).containsExactly(code);
        });

        assertThat(served(bundle)).isEqualTo(first.serial());
    }

    @Test
    void aNegativeLengthMeansADamagedFile() {
        byte[] damaged = store("JCEKS", authority.issue());
        // The length of the first key follows the header, a tag, the alias and a date.
        ByteBuffer.wrap(damaged).putInt(12 + 4 + 2 + "key".length() + 8, Integer.MIN_VALUE);

        failure(ErrorCode.MALFORMED, reloader.bundle("a").keyStore(keys(damaged))::register);
    }

    @Test
    void aTrustStoreAndAnAliasWorkThroughTheJvm() throws Exception {
        Identity chosen = authority.issue();
        Store keys = keys(Stores.keyStore("JCEKS", PASSWORD, "inner", Map.of("a", authority.issue(), "b", chosen)))
                .keyPassword("inner".toCharArray());
        Store trust = Store.at(put("trust", Stores.trustStore("JCEKS", PASSWORD, authority)));

        Bundle bundle = reloader.bundle("server")
                .keyStore(keys.alias("b"))
                .trustStore(trust)
                .register();

        assertThat(Collections.list(bundle.current().keyStore().aliases())).containsExactly("b");
        assertThat(Tls.handshake(Tls.context(authority.issue(), authority), bundle.sslContext(), true)
                        .serial())
                .isEqualTo(chosen.serial());
        failure(ErrorCode.ALIAS_NOT_FOUND, reloader.bundle("c").keyStore(keys.alias("c"))::register);
    }

    @Test
    void aMissingTypeOrProviderIsNamed() {
        Store keys = keys(authority.issue().jks(PASSWORD));
        for (Store store : List.of(keys.type("Missing"), keys.provider("Missing"))) {
            assertThat(failure(ErrorCode.UNSUPPORTED, reloader.bundle("a").keyStore(store)::register))
                    .hasMessageContaining("Missing");
        }
    }

    @Test
    void aTokenIsLoadedWithoutItsPathWhileTheTrustStoreRotates() {
        Bundle bundle = reloader.bundle("server")
                .keyStore(Store.at(folder.resolve("missing")).type("PKCS11").provider("Token"))
                .trustStore(trust(authority))
                .lenientStart()
                .register();
        KeyStore token = bundle.current().keyStore();

        rotate(bundle, "trust", Stores.pem(Authority.create("next")));

        assertThat(token.getType()).isEqualTo("PKCS11");
        assertThat(bundle.current().keyStore()).isSameAs(token);
        assertThat(refusals(bundle.reload())).isEmpty();
    }

    @Test
    void aProvidersStoreAtDevNullLoadsAndSaysThatItIsNotFollowed() {
        Bundle bundle = reloader.bundle("server")
                .keyStore(Store.at(Path.of("/dev/null")).type("Fileless"))
                .lenientStart()
                .register();

        assertThat(bundle.current().keyStore().getType()).isEqualTo("Fileless");
        assertThat(bundle.reload().get(0).notFollowed()).isPresent();
    }

    @Test
    void aProvidersStoreIsLoadedAgainWhenItsFileIsTouched() throws Exception {
        Bundle bundle = reloader.bundle("server")
                .keyStore(keys(store("BKS", authority.issue())).type("BKS"))
                .register();

        Files.setLastModifiedTime(
                folder.resolve("keys"), FileTime.from(Instant.now().minusSeconds(60)));

        await(() -> bundle.current().number() == 2);
    }

    @Test
    void aStoreThatTheJvmIsSlowToReadHoldsUpNoOtherBundle() {
        Bundle other = reloader.bundle("other").trustStore(trust(authority)).register();
        Bundle slow = reloader.bundle("slow")
                .keyStore(keys(store("JKS", authority.issue())).type("Slow"))
                .register();

        Token.SLOW.lock();
        try {
            put("keys", store("JKS", authority.issue()));
            await(Token.SLOW::hasQueuedThreads);
            rotate(other, "trust", Stores.pem(Authority.create("next")));
        } finally {
            Token.SLOW.unlock();
        }

        await(() -> slow.current().number() == 2);
    }

    @Test
    void aLenientStartTakesTheCompleteBlocksOfACutFileButAReloadDoesNot() throws Exception {
        Store trust = Store.at(put("trust", cut(Stores.pem(authority, Authority.create("cut")))));
        failure(ErrorCode.TRUNCATED, reloader.bundle("strict").trustStore(trust)::register);

        Bundle bundle =
                reloader.bundle("lenient").trustStore(trust).lenientStart().register();

        assertThat(bundle.current().trustStore().size()).isEqualTo(1);
        assertThat(logs.warnings()).anyMatch(line -> line.contains("cut short"));
        put("trust", cut(Stores.pem(authority, Authority.create("cut again"))));
        assertThat(refusals(bundle.reload())).containsExactly(ErrorCode.TRUNCATED);
    }

    @Test
    void aLenientStartOpensTheEncryptedKeyOfACutFile() throws Exception {
        Identity identity = authority.issue();
        var encryptor = new JceOpenSSLPKCS8EncryptorBuilder(PKCS8Generator.PBE_SHA1_3DES)
                .setProvider("BC")
                .setPassword(PASSWORD.toCharArray())
                .build();
        byte[] key = new JcaPKCS8Generator(identity.key(), encryptor).generate().getContent();
        Store keys = keys(cut(identity.chainPem())).keyFile(put("key", Stores.pemBlock("ENCRYPTED PRIVATE KEY", key)));

        Bundle bundle = reloader.bundle("server").keyStore(keys).lenientStart().register();

        assertThat(served(bundle)).isEqualTo(identity.serial());
    }

    @Test
    void aLenientStartTakesAKeyOfAnotherPair() throws Exception {
        Identity mismatched = authority.issue().withKeyOf(authority.issue());
        for (byte[] content : List.of(mismatched.pem(), mismatched.jks(PASSWORD))) {
            failure(ErrorCode.KEY_MISMATCH, reloader.bundle("strict").keyStore(keys(content))::register);
            try (Bundle bundle = reloader.bundle("lenient")
                    .keyStore(keys(content))
                    .lenientStart()
                    .register()) {
                assertThat(bundle.current().keyStore().getCertificateAlias(mismatched.certificate()))
                        .isNotNull();
            }
        }
    }

    @Test
    void aLenientStartStillRefusesWhatTheJvmRefuses() {
        Map.of(
                        ErrorCode.WRONG_PASSWORD, authority.issue().pkcs12("other"),
                        ErrorCode.MALFORMED, new byte[] {'t', 'e', 'x', 't', '\n'},
                        ErrorCode.TRUNCATED, cut(authority.issue().keyPem()))
                .forEach((code, content) -> failure(
                        code, reloader.bundle("a").keyStore(keys(content)).lenientStart()::register));
    }

    private static byte[] store(String type, Identity identity) {
        return Stores.keyStore(type, PASSWORD, PASSWORD, Map.of("key", identity));
    }

    private static byte[] cut(byte[] pem) {
        return Arrays.copyOf(pem, pem.length - 60);
    }

    /** Types that are a JKS underneath. An empty PKCS11 token fails if it is given a file. */
    private static final class Token extends Provider {
        /** A store of the type Slow waits for this. */
        static final ReentrantLock SLOW = new ReentrantLock();

        private static final long serialVersionUID = 1L;

        Token() {
            super("Token", "1", "stores that the library does not read");
            for (String type : List.of("PKCS11", "Slow", "Fileless")) {
                putService(new Service(this, "KeyStore", type, "JKS", null, null) {
                    @Override
                    public Object newInstance(Object parameter) throws NoSuchAlgorithmException {
                        SLOW.lock();
                        try {
                            return type.equals("Fileless")
                                    ? new Fileless()
                                    : Security.getProvider("SUN")
                                            .getService("KeyStore", "JKS")
                                            .newInstance(parameter);
                        } finally {
                            SLOW.unlock();
                        }
                    }
                });
            }
        }
    }

    /** It ignores the file that it is given. */
    @SuppressWarnings("unchecked") // Its superclass has a raw return type.
    private static final class Fileless extends BcKeyStoreSpi.Std {
        @Override
        public void engineLoad(InputStream ignored, char[] password) {}
    }
}
