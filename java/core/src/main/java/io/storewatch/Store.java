package io.storewatch;

import java.io.File;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Where key or trust material comes from, and what opens it. The format is told from the content.
 *
 * <p>A store is immutable: each option returns a new one, and null leaves the option unset. A store holds a copy of
 * the passwords it was given, and a bundle does not keep the store, so drop it after registering.
 */
public final class Store {
    // Written only before the store is handed out.
    Path path;
    byte[] bytes;
    Path keyFile;
    char[] password;
    Path passwordFile;
    char[] keyPassword;
    Path keyPasswordFile;
    String alias;
    String type;
    String provider;
    /** The JVM's own reading of its default trust store counts, whatever its type. */
    boolean isSystem;
    /** The file that the JVM would take in place of {@link #path}, if it were there. */
    Path successor;

    private List<Store> others = List.of();

    private Store() {}

    /**
     * Returns a store that follows this path, through any links. A folder stands for the PEM and DER files directly in
     * it, as they come and go.
     */
    public static Store at(Path path) {
        Store store = new Store();
        store.path = Objects.requireNonNull(path, "path");
        return store;
    }

    /** Returns a store of fixed bytes. */
    public static Store of(byte[] bytes) {
        Store store = new Store();
        store.bytes = bytes.clone();
        return store;
    }

    /**
     * Returns the authorities that this JVM trusts by default, followed like any other store. The file is the one that
     * {@code javax.net.ssl.trustStore} names now, or else the JVM's {@code jssecacerts}. While that file is
     * missing, {@code cacerts} stands in for it, as in the JVM.
     */
    public static Store system() {
        Path folder = Path.of(System.getProperty("java.home"), "lib", "security");
        String name = System.getProperty(
                "javax.net.ssl.trustStore", folder.resolve("jssecacerts").toString());
        File file = new File(name);
        Store store;
        if (name.equals("NONE")) {
            store = of(new byte[0]);
        } else if (file.isFile() && file.canRead()) {
            store = at(file.toPath());
        } else {
            store = at(folder.resolve("cacerts"));
            store.successor = pathOrNull(name);
        }
        String password = property("javax.net.ssl.trustStorePassword");
        store.password = password == null ? null : password.toCharArray();
        store.type = property("javax.net.ssl.trustStoreType");
        store.provider = property("javax.net.ssl.trustStoreProvider");
        store.isSystem = true;
        return store;
    }

    /**
     * Adds a source, so that the store holds the entries of both. Each source keeps its own options, and one that is
     * set after this call belongs to the first.
     */
    public Store and(Store other) {
        Store store = copy();
        store.others = new ArrayList<>(others);
        store.others.addAll(other.sources());
        return store;
    }

    /** Names the watched PEM file that holds the private key, when it is apart from the chain. */
    public Store keyFile(Path keyFile) {
        Store store = copy();
        store.keyFile = keyFile;
        return store;
    }

    /** Sets the password, in place of a password file. The caller may wipe the array afterwards. */
    public Store password(char[] password) {
        Store store = copy();
        store.password = password == null ? null : password.clone();
        store.passwordFile = null;
        return store;
    }

    /** Names a watched file that holds the password. One line end is dropped from its text. */
    public Store passwordFile(Path passwordFile) {
        Store store = password(null);
        store.passwordFile = passwordFile;
        return store;
    }

    /** Sets the password of the private keys, when it differs from the store's. */
    public Store keyPassword(char[] keyPassword) {
        Store store = copy();
        store.keyPassword = keyPassword == null ? null : keyPassword.clone();
        store.keyPasswordFile = null;
        return store;
    }

    /** Names a watched file that holds the password of the private keys. */
    public Store keyPasswordFile(Path keyPasswordFile) {
        Store store = keyPassword(null);
        store.keyPasswordFile = keyPasswordFile;
        return store;
    }

    /** Serves only the entry of this alias. */
    public Store alias(String alias) {
        Store store = copy();
        store.alias = alias;
        return store;
    }

    /**
     * Declares a {@link java.security.KeyStore} type. PKCS12, JKS and PEM change nothing. The JVM reads any other
     * type, and its verdict counts. A PKCS11 store is loaded from its token once, and its path is ignored.
     */
    public Store type(String type) {
        Store store = copy();
        store.type = type;
        return store;
    }

    /** Has the security provider of this name read the store. */
    public Store provider(String provider) {
        Store store = copy();
        store.provider = provider;
        return store;
    }

    List<Store> sources() {
        List<Store> sources = new ArrayList<>(others);
        sources.add(0, this);
        return sources;
    }

    /** The same store with no file to read, for a provider that has its keys elsewhere. */
    Store withoutFile() {
        Store store = copy();
        store.path = null;
        store.successor = null;
        store.bytes = new byte[0];
        return store;
    }

    /** No file can ever appear under a name that is no path. */
    private static Path pathOrNull(String name) {
        try {
            return name.isEmpty() ? null : Path.of(name).toAbsolutePath();
        } catch (InvalidPathException e) {
            return null;
        }
    }

    private static String property(String name) {
        String value = System.getProperty(name, "");
        return value.isEmpty() ? null : value;
    }

    private Store copy() {
        Store copy = new Store();
        copy.path = path;
        copy.bytes = bytes;
        copy.keyFile = keyFile;
        copy.password = password;
        copy.passwordFile = passwordFile;
        copy.keyPassword = keyPassword;
        copy.keyPasswordFile = keyPasswordFile;
        copy.alias = alias;
        copy.type = type;
        copy.provider = provider;
        copy.isSystem = isSystem;
        copy.successor = successor;
        copy.others = others;
        return copy;
    }
}
