package io.storewatch;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.KeyStoreSpi;
import java.security.NoSuchAlgorithmException;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.Enumeration;
import java.util.List;

/**
 * A read-only view of a store that lists its keys as the file did.
 *
 * <p>Of several keys that fit, a key manager serves the first. The JVM lists those of a PKCS12 file in order, but the
 * JKS that holds them here would list them by hash, and so serve another certificate.
 */
final class FileOrder extends KeyStoreSpi {
    private final KeyStore store;
    private final List<String> aliases;

    private FileOrder(KeyStore store, List<String> aliases) {
        this.store = store;
        this.aliases = aliases;
    }

    static KeyStore of(KeyStore store, Collection<String> aliases) throws GeneralSecurityException, IOException {
        KeyStoreSpi view = new FileOrder(store, List.copyOf(aliases));
        KeyStore ordered = new KeyStore(view, store.getProvider(), store.getType()) {};
        ordered.load(null, null);
        return ordered;
    }

    @Override
    public Enumeration<String> engineAliases() {
        return Collections.enumeration(aliases);
    }

    @Override
    public int engineSize() {
        return aliases.size();
    }

    @Override
    public Key engineGetKey(String alias, char[] password) throws NoSuchAlgorithmException, UnrecoverableKeyException {
        try {
            return store.getKey(alias, password);
        } catch (KeyStoreException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public Certificate[] engineGetCertificateChain(String alias) {
        return ask(() -> store.getCertificateChain(alias));
    }

    @Override
    public Certificate engineGetCertificate(String alias) {
        return ask(() -> store.getCertificate(alias));
    }

    @Override
    public String engineGetCertificateAlias(Certificate certificate) {
        return ask(() -> store.getCertificateAlias(certificate));
    }

    @Override
    public Date engineGetCreationDate(String alias) {
        return ask(() -> store.getCreationDate(alias));
    }

    @Override
    public boolean engineContainsAlias(String alias) {
        return ask(() -> store.containsAlias(alias));
    }

    @Override
    public boolean engineIsKeyEntry(String alias) {
        return ask(() -> store.isKeyEntry(alias));
    }

    @Override
    public boolean engineIsCertificateEntry(String alias) {
        return ask(() -> store.isCertificateEntry(alias));
    }

    @Override
    public void engineStore(OutputStream out, char[] password)
            throws IOException, NoSuchAlgorithmException, CertificateException {
        try {
            store.store(out, password);
        } catch (KeyStoreException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void engineLoad(InputStream in, char[] password) throws IOException {
        if (in != null) {
            throw new IOException(readOnly());
        }
    }

    @Override
    public void engineSetKeyEntry(String alias, Key key, char[] password, Certificate[] chain)
            throws KeyStoreException {
        throw readOnly();
    }

    @Override
    public void engineSetKeyEntry(String alias, byte[] key, Certificate[] chain) throws KeyStoreException {
        throw readOnly();
    }

    @Override
    public void engineSetCertificateEntry(String alias, Certificate certificate) throws KeyStoreException {
        throw readOnly();
    }

    @Override
    public void engineDeleteEntry(String alias) throws KeyStoreException {
        throw readOnly();
    }

    private static KeyStoreException readOnly() {
        return new KeyStoreException("the stores of a generation are shared. Change a copy.");
    }

    /** A store throws this only before it is loaded. */
    private static <T> T ask(Question<T> question) {
        try {
            return question.answer();
        } catch (KeyStoreException e) {
            throw new IllegalStateException(e);
        }
    }

    private interface Question<T> {
        T answer() throws KeyStoreException;
    }
}
