package io.storewatch;

import java.security.KeyStore;
import java.security.cert.X509CRL;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/**
 * One checked, numbered snapshot of a bundle. It never follows the disk.
 *
 * <p>Its stores are shared with other callers and with later generations, so do not change them. A store that did not
 * change is the same object in the next generation.
 */
public final class Generation {
    final long id;
    final Material keys;
    final Trust trust;
    private final long number;
    private final boolean forced;
    private final KeyManager[] keyManagers;
    private final SSLContext sslContext;

    Generation(Candidate candidate, Material keys, KeyManager[] keyManagers, Trust trust, SSLContext sslContext) {
        this.id = candidate.id;
        this.number = candidate.number;
        this.forced = candidate.forced;
        this.keys = keys;
        this.keyManagers = keyManagers;
        this.trust = trust;
        this.sslContext = sslContext;
    }

    /** Returns 1 for the first load, and one more for each reload. A candidate has the number it would get. */
    public long number() {
        return number;
    }

    /**
     * Returns whether a check that compares this candidate with what is in service must let it pass. That is so in a
     * forced reload, when it replaces an expired leaf, and when every leaf in service has expired.
     */
    public boolean isForced() {
        return forced;
    }

    /** Returns the keys and their chains, or null if the bundle has no key store. */
    public KeyStore keyStore() {
        return keys == null ? null : keys.store;
    }

    /** Returns a copy of the password that opens the keys of {@link #keyStore()}. It need not be the file's. */
    public char[] keyPassword() {
        return (keys == null ? Material.NO_PASSWORD : keys.keyPassword).clone();
    }

    /**
     * Returns the trusted certificates, or null if the bundle has no trust store and uses the JVM's default. It cannot
     * hold the revocation lists, so a library that is given it admits revoked peers. Give it {@link Bundle#sslContext()}.
     */
    public KeyStore trustStore() {
        return trust.ownStore();
    }

    /**
     * Returns the revocation lists, which {@link #trustManagers()} enforce. The first call parses them, which takes
     * about 340 bytes of heap for each entry. A generation that has been replaced may give the newer lists in service.
     */
    public List<X509CRL> revocationLists() {
        return trust.lists();
    }

    /** Returns the key managers of this generation; there are none if the bundle has no keys. */
    public KeyManager[] keyManagers() {
        return keyManagers.clone();
    }

    /** Returns the trust managers of this generation. */
    public TrustManager[] trustManagers() {
        return trust.managers.clone();
    }

    /** Returns the context of this generation alone. It shares no session with any other. */
    public SSLContext sslContext() {
        return sslContext;
    }

    @Override
    public String toString() {
        return "generation " + number;
    }
}
