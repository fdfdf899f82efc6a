package io.storewatch;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.KeyManager;

/** A store as the JVM holds it, with the password of its keys. */
final class Material {
    static final char[] NO_PASSWORD = {};

    final KeyStore store;
    final char[] keyPassword;
    /** An alias for each type and size of key, as {@link KeyKind} names them. */
    final Map<String, String> keyKinds = new LinkedHashMap<>();

    private volatile KeyManager[] keyManagers;

    Material(KeyStore store, char[] keyPassword) {
        this.store = store;
        this.keyPassword = keyPassword;
    }

    /** They are made once, since that may run a key derivation. */
    KeyManager[] keyManagers(TlsOptions options) throws GeneralSecurityException {
        if (keyManagers == null) {
            keyManagers = options.keyManagers(store, keyPassword);
        }
        return keyManagers;
    }

    /** JKS, because PKCS12 would run a key derivation for each key that is put in or taken out. */
    static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }

    /** Builds the store from the entries that the library parsed. */
    static Material of(Entries entries, boolean fromJks) throws GeneralSecurityException, IOException {
        CertificateFactory factory = CertificateFactory.getInstance("X.509");
        KeyStore store = emptyStore();
        Set<String> aliases = new LinkedHashSet<>();
        Map<String, String> kinds = new LinkedHashMap<>();
        for (Entries.Key key : entries.keys) {
            String alias = unusedAlias(store, key.alias);
            aliases.add(alias.toLowerCase(Locale.ENGLISH));
            Certificate[] chain = new Certificate[key.chain.size()];
            for (int i = 0; i < chain.length; i++) {
                chain[i] = certificate(factory, key.chain.get(i));
            }
            kinds.putIfAbsent(KeyKind.of(chain[0].getPublicKey(), key.pkcs8), alias);
            // This wipes the encoding, so it comes last.
            store.setKeyEntry(alias, new EncodedKey(key.pkcs8), NO_PASSWORD, chain);
        }
        for (Entries.Trusted trusted : entries.trusted) {
            store.setCertificateEntry(unusedAlias(store, trusted.alias), certificate(factory, trusted.der));
        }
        Material material =
                new Material(fromJks || aliases.size() < 2 ? store : FileOrder.of(store, aliases), NO_PASSWORD);
        material.keyKinds.putAll(kinds);
        return material;
    }

    private static Certificate certificate(CertificateFactory factory, byte[] der) throws CertificateException {
        return factory.generateCertificate(new ByteArrayInputStream(der));
    }

    /** JKS ignores case, and an entry must not replace another whose alias differs only in that. */
    private static String unusedAlias(KeyStore store, String wanted) throws KeyStoreException {
        String alias = wanted;
        for (int suffix = 2; store.containsAlias(alias); suffix++) {
            alias = wanted + "-" + suffix;
        }
        return alias;
    }

    /** JKS stores only a key's encoding, and picks the key factory itself when the key is taken out. */
    private static final class EncodedKey implements PrivateKey {
        private static final long serialVersionUID = 1L;

        private final byte[] pkcs8;

        EncodedKey(byte[] pkcs8) {
            this.pkcs8 = pkcs8;
        }

        @Override
        public String getAlgorithm() {
            return "unknown";
        }

        @Override
        public String getFormat() {
            return "PKCS#8";
        }

        @Override
        public byte[] getEncoded() {
            return pkcs8;
        }
    }
}
