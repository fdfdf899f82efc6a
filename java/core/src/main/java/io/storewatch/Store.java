package io.storewatch;

import java.nio.file.Path;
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

    private Store() {}

    /** Returns a store that follows this path, through any links. */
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

    /** The same store with no file to read, for a provider that has its keys elsewhere. */
    Store withoutFile() {
        Store store = copy();
        store.path = null;
        store.bytes = new byte[0];
        return store;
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
        return copy;
    }
}
