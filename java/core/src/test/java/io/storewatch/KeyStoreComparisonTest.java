package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.JniWarnings;
import io.storewatch.fixtures.Stores;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import javax.crypto.spec.SecretKeySpec;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.junit.jupiter.api.Test;

/** Each JVM writes stores in many ways, and storewatch must find in them what that JVM's KeyStore finds. */
class KeyStoreComparisonTest {
    private static final String PASSWORD = "store password";

    private final Authority root = Authority.create("root");
    private final Authority intermediate = root.intermediate("intermediate");
    private final Map<String, Identity> keys = new LinkedHashMap<>();

    KeyStoreComparisonTest() {
        keys.put("Mixed Case", intermediate.issue());
        keys.put("zürich/1", root.leaf().keyAlgorithm("RSA").issue());
        keys.put("pss", root.leaf().keyAlgorithm("RSASSA-PSS").issue());
        keys.put("edwards", intermediate.leaf().keyAlgorithm("Ed25519").issue());
    }

    public static void main(String[] arguments) throws Exception {
        new KeyStoreComparisonTest().entriesAreThoseOfThisJvm();
        System.out.println("compared on Java " + Runtime.version().feature());
    }

    @Test
    void entriesAreThoseOfThisJvm() throws Exception {
        try (Reloader reloader = Reloader.builder().build()) {
            for (String type : List.of("PKCS12", "JKS", "JCEKS")) {
                compare(reloader, type, fill(Stores.empty(type), PASSWORD, null), PASSWORD, PASSWORD);
            }
            compare(reloader, "PKCS12", fill(Stores.empty("PKCS12"), "", null), "", "");
            compare(reloader, "PKCS12", fill(Stores.empty("PKCS12"), "key", null), PASSWORD, "key");
            compare(reloader, "JKS", fill(Stores.empty("JKS"), "schlüssel", null), "pässword", "schlüssel");
            for (String cipher :
                    List.of("PBEWithSHA1AndDESede", "PBEWithSHA1AndRC2_128", "PBEWithHmacSHA512AndAES_128")) {
                compare(reloader, "PKCS12", fill(Stores.empty("PKCS12"), PASSWORD, cipher), PASSWORD, PASSWORD);
            }

            KeyStore withSecret = fill(Stores.empty("PKCS12"), PASSWORD, null);
            withSecret.setKeyEntry("secret", new SecretKeySpec(new byte[16], "AES"), PASSWORD.toCharArray(), null);
            compare(reloader, "PKCS12", withSecret, PASSWORD, PASSWORD);

            KeyStore ber = KeyStore.getInstance("PKCS12", new BouncyCastleProvider());
            ber.load(null, null);
            compare(reloader, "PKCS12", fill(ber, PASSWORD, null), PASSWORD, PASSWORD);
        }
    }

    @Test
    void entriesAreThoseOfJava25() {
        Optional<Path> home = ChildJvm.javaHome(25);
        assumeTrue(home.isPresent(), "Java 25 is not installed");
        try (ChildJvm child = ChildJvm.of(getClass().getName())
                .javaHome(home.get())
                .options("--enable-native-access=ALL-UNNAMED", "-Xcheck:jni")
                .options("-Dorg.bouncycastle.pkcs12.store_it_count=2048")
                .start()) {
            assertThat(child.awaitExit()).as(child.output()).isZero();
            assertThat(child.output()).contains("compared on Java 25");
            JniWarnings.requireNone(child.output());
        }
    }

    private KeyStore fill(KeyStore store, String keyPassword, String cipher) throws Exception {
        char[] password = keyPassword.toCharArray();
        for (Map.Entry<String, Identity> key : keys.entrySet()) {
            Certificate[] chain = key.getValue().chain().toArray(Certificate[]::new);
            if (cipher == null) {
                store.setKeyEntry(key.getKey(), key.getValue().key(), password, chain);
            } else {
                store.setEntry(
                        key.getKey(),
                        new KeyStore.PrivateKeyEntry(key.getValue().key(), chain),
                        new KeyStore.PasswordProtection(password, cipher, null));
            }
        }
        store.setCertificateEntry("Root CA", root.certificate());
        store.setCertificateEntry("unrelated", Authority.create("unrelated").certificate());
        return store;
    }

    private void compare(Reloader reloader, String type, KeyStore written, String password, String keyPassword)
            throws Exception {
        byte[] bytes = Stores.bytes(written, password);
        KeyStore theirs = KeyStore.getInstance(type);
        theirs.load(new ByteArrayInputStream(bytes), password.toCharArray());
        Store store = Store.of(bytes).password(password.toCharArray()).keyPassword(keyPassword.toCharArray());

        try (Bundle bundle =
                reloader.bundle(type).keyStore(store).trustStore(store).register()) {
            Generation ours = bundle.current();
            assertThat(keyEntries(ours.keyStore(), ours.keyPassword()))
                    .as("keys of %s by %s", type, written.getProvider())
                    .hasSameSizeAs(keys)
                    .isEqualTo(keyEntries(theirs, keyPassword.toCharArray()));
            assertThat(trusted(ours.trustStore()))
                    .as("trusted in %s by %s", type, written.getProvider())
                    .isEqualTo(trusted(theirs));
        }
    }

    private static Map<String, List<Object>> keyEntries(KeyStore store, char[] password) throws Exception {
        Map<String, List<Object>> entries = new TreeMap<>();
        for (String alias : Collections.list(store.aliases())) {
            if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class)) {
                List<Object> entry = new ArrayList<>(List.of(store.getCertificateChain(alias)));
                entry.add(HexFormat.of().formatHex(store.getKey(alias, password).getEncoded()));
                entries.put(alias, entry);
            }
        }
        return entries;
    }

    /** As a trust manager sees it: certificate entries, and the leaves of key entries. */
    private static Set<Certificate> trusted(KeyStore store) throws Exception {
        Set<Certificate> certificates = new HashSet<>();
        for (String alias : Collections.list(store.aliases())) {
            certificates.add(store.getCertificate(alias));
        }
        certificates.remove(null);
        return certificates;
    }
}
