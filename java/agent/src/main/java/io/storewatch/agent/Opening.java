package io.storewatch.agent;

import io.storewatch.Store;
import io.storewatch.StoreKind;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Arrays;
import java.util.Collections;
import java.util.Locale;
import java.util.Set;

/** How the program opens a file: for which purpose, as which type and with which passwords. Either may be null. */
final class Opening {
    final StoreKind kind;
    private final String type;
    private final char[] password;
    private final char[] keyPassword;

    private Opening(StoreKind kind, String type, char[] password, char[] keyPassword) {
        this.kind = kind;
        // The JVM reads either of these two under the name of the other.
        this.type = type.toUpperCase(Locale.ROOT).replace("JKS", "PKCS12");
        this.password = copy(password);
        this.keyPassword = copy(keyPassword);
    }

    static Opening ofKeys(String type, char[] password, char[] keyPassword) {
        return new Opening(StoreKind.KEY_STORE, type, password, keyPassword);
    }

    static Opening ofTrust(String type, char[] password) {
        return new Opening(StoreKind.TRUST_STORE, type, password, null);
    }

    /** The program may wipe its own array. */
    static char[] copy(char[] password) {
        return password == null ? null : password.clone();
    }

    Store store(Path path) {
        return Store.at(path)
                .type(type)
                .password(password)
                .keyPassword(Arrays.equals(password, keyPassword) ? null : keyPassword);
    }

    /** Returns the aliases of the keys that the JVM finds in a file, or the others if it cannot read that. */
    Set<String> keyAliases(Disk.Content file, Set<String> otherwise) {
        if (file == null) {
            return otherwise;
        }
        try {
            return Set.copyOf(FollowedStore.keyAliases(load(file.bytes)));
        } catch (GeneralSecurityException | IOException e) {
            return otherwise;
        }
    }

    private KeyStore load(byte[] bytes) throws GeneralSecurityException, IOException {
        KeyStore store = Jdk.keyStore(type);
        store.load(new ByteArrayInputStream(bytes), password);
        return store;
    }

    /** Returns null if the JVM finds in these bytes what the program needs. */
    String whyTheJvmFails(byte[] bytes) {
        try {
            KeyStore store = load(bytes);
            boolean found = false;
            for (String alias : Collections.list(store.aliases())) {
                found |= store.getCertificate(alias) != null
                        && (kind == StoreKind.TRUST_STORE || store.getKey(alias, keyPassword) != null);
            }
            return found ? null : "the JVM finds nothing in it";
        } catch (GeneralSecurityException | IOException | RuntimeException e) {
            return e.toString();
        }
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof Opening)) {
            return false;
        }
        Opening that = (Opening) other;
        return kind == that.kind
                && type.equals(that.type)
                && Arrays.equals(password, that.password)
                && Arrays.equals(keyPassword, that.keyPassword);
    }

    @Override
    public int hashCode() {
        return 31 * kind.hashCode() + type.hashCode();
    }
}
