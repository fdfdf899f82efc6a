package io.storewatch.agent;

import io.storewatch.internal.Agent;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ref.WeakReference;
import java.security.Key;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.KeyStoreSpi;
import java.security.NoSuchAlgorithmException;
import java.security.UnrecoverableEntryException;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.TrustAnchor;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.Enumeration;
import java.util.Set;
import java.util.stream.Collectors;

/** The JDK's own key store, which also remembers whether its content came from a named file. It never changes by itself. */
class ObservedStore extends KeyStoreSpi {
    /** A {@link KeyStore} does not give away its implementation, so that is asked for under this alias. */
    private static final String SELF = "\0storewatch";

    private static final ThreadLocal<WeakReference<ObservedStore>> LAST_LISTED = new ThreadLocal<>();
    private static final ThreadLocal<TakenKey> LAST_TAKEN = new ThreadLocal<>();

    private final String type;
    private final NamedFiles files;
    private final KeyStoreSpi jdk;
    private volatile Origin origin;
    /** A named file whose authorities the program has copied into this store. */
    private volatile NamedFile copiedFrom;

    ObservedStore(String type, NamedFiles files) throws NoSuchAlgorithmException {
        this.type = type;
        this.files = files;
        this.jdk = (KeyStoreSpi)
                Jdk.provider("KeyStore", type).getService("KeyStore", type).newInstance(null);
    }

    /** Returns null if the store has nothing of a named file. */
    static Origin originOf(KeyStore store) {
        Self self = selfOf(store);
        Origin origin = self == null ? null : self.origin;
        // A subclass may show another content than the store behind it.
        return origin == null || store.getClass().equals(KeyStore.class) ? origin : origin.changed();
    }

    /** Returns null unless the store holds authorities that were copied from a named file. */
    static NamedFile copiedInto(KeyStore store) {
        Self self = selfOf(store);
        return self == null ? null : self.copiedFrom;
    }

    private static Self selfOf(KeyStore store) {
        if (store == null || !store.getProvider().getName().startsWith(Agent.PROVIDER)) {
            return null;
        }
        try {
            Date answer = store.getCreationDate(SELF);
            return answer instanceof Self ? (Self) answer : null;
        } catch (KeyStoreException notLoaded) {
            return null;
        }
    }

    /**
     * Returns the store from which this thread has just made these anchors, if that is a named file, or else null. PKIX
     * parameters keep only the certificates.
     */
    static ObservedStore sourceOf(Set<TrustAnchor> anchors) {
        WeakReference<ObservedStore> listed = LAST_LISTED.get();
        ObservedStore store = listed == null ? null : listed.get();
        if (store == null || store.origin == null) {
            return null;
        }
        Set<Certificate> held = store.aliases(true).stream()
                .map(store.jdk::engineGetCertificate)
                .collect(Collectors.toSet());
        boolean isSame = anchors.stream().allMatch(anchor -> anchor.getNameConstraints() == null)
                && held.equals(anchors.stream().map(TrustAnchor::getTrustedCert).collect(Collectors.toSet()));
        return isSame ? store : null;
    }

    Origin origin() {
        return origin;
    }

    /** Returns the aliases of the trusted certificates, or of all other entries. */
    Set<String> aliases(boolean ofCertificates) {
        return Collections.list(jdk.engineAliases()).stream()
                .filter(alias -> jdk.engineIsCertificateEntry(alias) == ofCertificates)
                .collect(Collectors.toSet());
    }

    @Override
    public void engineLoad(InputStream in, char[] password)
            throws IOException, NoSuchAlgorithmException, CertificateException {
        origin = null;
        if (in == null || Jdk.hasSecurityManager() || files.all().isEmpty()) {
            jdk.engineLoad(in, password);
            return;
        }
        Recording recording = new Recording(in);
        jdk.engineLoad(recording, password);
        NamedFile file = files.identify(recording.bytes.toByteArray());
        if (file != null) {
            file.loaded();
            origin = new Origin(file, type, password);
        }
    }

    @Override
    public void engineLoad(KeyStore.LoadStoreParameter parameter)
            throws IOException, NoSuchAlgorithmException, CertificateException {
        origin = null;
        jdk.engineLoad(parameter);
    }

    @Override
    public Key engineGetKey(String alias, char[] password) throws NoSuchAlgorithmException, UnrecoverableKeyException {
        Key key = jdk.engineGetKey(alias, password);
        taken(key, alias, password);
        return key;
    }

    @Override
    public KeyStore.Entry engineGetEntry(String alias, KeyStore.ProtectionParameter protection)
            throws KeyStoreException, NoSuchAlgorithmException, UnrecoverableEntryException {
        KeyStore.Entry entry = jdk.engineGetEntry(alias, protection);
        if (entry instanceof KeyStore.PrivateKeyEntry && protection instanceof KeyStore.PasswordProtection) {
            char[] password = ((KeyStore.PasswordProtection) protection).getPassword();
            taken(((KeyStore.PrivateKeyEntry) entry).getPrivateKey(), alias, password);
        }
        return entry;
    }

    @Override
    public void engineSetKeyEntry(String alias, Key key, char[] password, Certificate[] chain)
            throws KeyStoreException {
        jdk.engineSetKeyEntry(alias, key, password, chain);
        added(key, chain);
    }

    @Override
    public void engineSetEntry(String alias, KeyStore.Entry entry, KeyStore.ProtectionParameter protection)
            throws KeyStoreException {
        jdk.engineSetEntry(alias, entry, protection);
        if (entry instanceof KeyStore.PrivateKeyEntry) {
            KeyStore.PrivateKeyEntry key = (KeyStore.PrivateKeyEntry) entry;
            added(key.getPrivateKey(), key.getCertificateChain());
        } else {
            changed();
        }
    }

    @Override
    public void engineSetKeyEntry(String alias, byte[] key, Certificate[] chain) throws KeyStoreException {
        jdk.engineSetKeyEntry(alias, key, chain);
        changed();
    }

    @Override
    public void engineSetCertificateEntry(String alias, Certificate certificate) throws KeyStoreException {
        jdk.engineSetCertificateEntry(alias, certificate);
        copiedFrom = copiedFrom == null ? TakenAuthorities.sourceOf(certificate) : copiedFrom;
        changed();
    }

    @Override
    public void engineDeleteEntry(String alias) throws KeyStoreException {
        jdk.engineDeleteEntry(alias);
        changed();
    }

    @Override
    public Enumeration<String> engineAliases() {
        LAST_LISTED.set(new WeakReference<>(this));
        return jdk.engineAliases();
    }

    @Override
    public Date engineGetCreationDate(String alias) {
        return SELF.equals(alias) ? new Self(origin, copiedFrom) : jdk.engineGetCreationDate(alias);
    }

    /** It overrides a method of Java 18 and later, and nothing calls it before those. */
    @SuppressWarnings({"unchecked", "MissingOverride"})
    public Set<KeyStore.Entry.Attribute> engineGetAttributes(String alias) {
        try {
            return (Set<KeyStore.Entry.Attribute>) KeyStoreSpi.class
                    .getMethod("engineGetAttributes", String.class)
                    .invoke(jdk, alias);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the JVM's key store does not give its attributes", e);
        }
    }

    @Override
    public Certificate[] engineGetCertificateChain(String alias) {
        return jdk.engineGetCertificateChain(alias);
    }

    @Override
    public Certificate engineGetCertificate(String alias) {
        Certificate certificate = jdk.engineGetCertificate(alias);
        Origin from = origin;
        if (from != null) {
            TakenAuthorities.note(from.file, certificate);
        }
        return certificate;
    }

    @Override
    public String engineGetCertificateAlias(Certificate certificate) {
        return jdk.engineGetCertificateAlias(certificate);
    }

    @Override
    public boolean engineContainsAlias(String alias) {
        return jdk.engineContainsAlias(alias);
    }

    @Override
    public int engineSize() {
        return jdk.engineSize();
    }

    @Override
    public boolean engineIsKeyEntry(String alias) {
        return jdk.engineIsKeyEntry(alias);
    }

    @Override
    public boolean engineIsCertificateEntry(String alias) {
        return jdk.engineIsCertificateEntry(alias);
    }

    @Override
    public boolean engineEntryInstanceOf(String alias, Class<? extends KeyStore.Entry> kind) {
        return jdk.engineEntryInstanceOf(alias, kind);
    }

    @Override
    public void engineStore(OutputStream out, char[] password)
            throws IOException, NoSuchAlgorithmException, CertificateException {
        jdk.engineStore(out, password);
    }

    @Override
    public void engineStore(KeyStore.LoadStoreParameter parameter)
            throws IOException, NoSuchAlgorithmException, CertificateException {
        jdk.engineStore(parameter);
    }

    @Override
    public boolean engineProbe(InputStream in) throws IOException {
        return jdk.engineProbe(in);
    }

    private void taken(Key key, String alias, char[] password) {
        Origin from = origin;
        if (key != null && from != null) {
            Origin copy = from.copy == null ? from.copying(new Origin.CopiedKey(alias, password)) : from;
            LAST_TAKEN.set(new TakenKey(key, jdk.engineGetCertificateChain(alias), copy));
        }
    }

    private void added(Key key, Certificate[] chain) {
        TakenKey taken = LAST_TAKEN.get();
        if (origin != null || taken == null || !taken.is(key)) {
            changed();
        } else {
            origin = jdk.engineSize() == 1 && Arrays.equals(chain, taken.chain) ? taken.origin : taken.origin.changed();
        }
    }

    private void changed() {
        Origin before = origin;
        origin = before == null ? null : before.changed();
    }

    private static final class TakenKey {
        private final WeakReference<Key> key;
        final Certificate[] chain;
        final Origin origin;

        TakenKey(Key key, Certificate[] chain, Origin origin) {
            this.key = new WeakReference<>(key);
            this.chain = chain;
            this.origin = origin;
        }

        @SuppressWarnings("ReferenceEquality") // An equal key may come from a file that is not named.
        boolean is(Key other) {
            return key.get() == other;
        }
    }

    @SuppressWarnings("JavaUtilDate") // The one answer of a key store that is easy to extend.
    private static final class Self extends Date {
        private static final long serialVersionUID = 1L;

        final transient Origin origin;

        final transient NamedFile copiedFrom;

        Self(Origin origin, NamedFile copiedFrom) {
            this.copiedFrom = copiedFrom;
            this.origin = origin;
        }
    }

    /** Keeps what the JDK reads, and reads no further itself. */
    private static final class Recording extends InputStream {
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        private final InputStream in;

        Recording(InputStream in) {
            this.in = in;
        }

        @Override
        public int read() throws IOException {
            int next = in.read();
            if (next >= 0) {
                bytes.write(next);
            }
            return next;
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            int count = in.read(buffer, offset, length);
            bytes.write(buffer, offset, Math.max(count, 0));
            return count;
        }

        @Override
        public int available() throws IOException {
            return in.available();
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }
}
