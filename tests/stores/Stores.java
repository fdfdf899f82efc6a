import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Key;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.Locale;
import javax.crypto.spec.SecretKeySpec;

/** Writes the stores for jvm.rs from one.p12 and two.p12, in a single run of the JVM. */
final class Stores {
    private static final char[] PASSWORD = "changeit".toCharArray();

    private Stores() {}

    public static void main(String[] arguments) throws Exception {
        for (String type : new String[] {"JKS", "PKCS12"}) {
            KeyStore several = empty(type);
            copyKey("one", several, "First", PASSWORD);
            copyKey("two", several, "k\u00e9y \ud83d\ude00\0", PASSWORD);
            several.setCertificateEntry("ca", authority());
            if (type.equals("PKCS12")) {
                several.setKeyEntry("secret", new SecretKeySpec(new byte[16], "AES"), PASSWORD, null);
            }
            save(several, "several", PASSWORD);

            KeyStore own = empty(type);
            copyKey("one", own, "one", "password one".toCharArray());
            copyKey("two", own, "two", "password two".toCharArray());
            save(own, "own-passwords", PASSWORD);

            KeyStore mismatched = empty(type);
            mismatched.setKeyEntry("key", key("two"), PASSWORD, chain("one"));
            save(mismatched, "mismatched", PASSWORD);

            saveOneKey(type, "empty-password", "");
            saveTrust(type, "trust");
        }
        saveOneKey("JKS", "non-ascii", "p\u00e4ss\u5bc6\ud83d\ude00");
        saveOneKey("JCEKS", "one", "changeit");

        System.setProperty("keystore.pkcs12.legacy", "");
        saveOneKey("PKCS12", "legacy", "changeit");
        System.clearProperty("keystore.pkcs12.legacy");
        System.setProperty("keystore.pkcs12.certProtectionAlgorithm", "NONE");
        saveTrust("PKCS12", "open-trust");
    }

    private static void saveOneKey(String type, String name, String password) throws Exception {
        KeyStore store = empty(type);
        copyKey("one", store, "key", password.toCharArray());
        save(store, name, password.toCharArray());
    }

    private static void saveTrust(String type, String name) throws Exception {
        KeyStore store = empty(type);
        store.setCertificateEntry("ca", authority());
        save(store, name, PASSWORD);
    }

    private static void save(KeyStore store, String name, char[] password) throws Exception {
        Path path = Path.of(name + "." + store.getType().toLowerCase(Locale.ROOT));
        try (OutputStream out = Files.newOutputStream(path)) {
            store.store(out, password);
        }
    }

    private static KeyStore empty(String type) throws Exception {
        KeyStore store = KeyStore.getInstance(type);
        store.load(null, null);
        return store;
    }

    private static void copyKey(String from, KeyStore to, String alias, char[] password) throws Exception {
        to.setKeyEntry(alias, key(from), password, chain(from));
    }

    private static Key key(String name) throws Exception {
        return source(name).getKey("1", PASSWORD);
    }

    private static Certificate[] chain(String name) throws Exception {
        return source(name).getCertificateChain("1");
    }

    private static Certificate authority() throws Exception {
        return chain("one")[1];
    }

    private static KeyStore source(String name) throws Exception {
        return KeyStore.getInstance(Path.of(name + ".p12").toFile(), PASSWORD);
    }
}
