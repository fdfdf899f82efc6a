package io.storewatch;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.NoSuchAlgorithmException;
import java.security.NoSuchProviderException;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Has the JVM read a store that the library does not, from the bytes that the library took from the disk.
 *
 * <p>The entries go back to be checked like any others. The JVM's own object stays here under a token, and is what
 * serves.
 */
final class JvmReader {
    private static final Set<String> NATIVE_TYPES = Set.of("PKCS12", "JKS", "PEM");
    private static final int JKS_MAGIC = 0xfeedfeed;
    private static final int JCEKS_MAGIC = 0xcececece;
    private static final int INTEGER = 0x02;
    private static final int SEQUENCE = 0x30;

    private final boolean always;
    private final String type;
    private final String provider;
    // A candidate is always made from the latest reading.
    private Material lastReading;
    private long lastToken;

    JvmReader(Store store) {
        type = store.type;
        provider = store.provider;
        boolean nativeType = type == null || NATIVE_TYPES.contains(type.toUpperCase(Locale.ROOT));
        always = !nativeType || (provider != null && !"PEM".equalsIgnoreCase(type));
    }

    /** Whether the JVM reads every version of the store, and not only those that the library does not support. */
    boolean always() {
        return always;
    }

    boolean readsToken() {
        return "PKCS11".equalsIgnoreCase(type);
    }

    synchronized Material reading(long token) {
        if (token != lastToken) {
            throw new StorewatchException(ErrorCode.INTERNAL, "the JVM's reading of the store is gone. Reload again.");
        }
        return lastReading;
    }

    /** Fills {@code entries}, and returns the token under which the reading is kept. */
    long read(Input input, Entries entries) {
        boolean withKeys = input.withKeys;
        boolean lenient = input.lenient;
        byte[] bytes = input.bytes;
        byte[] keyFile = input.keyFile;
        char[] password = input.password;
        char[] keyPassword = input.keyPassword == null ? password : input.keyPassword;
        String alias = input.alias;
        try {
            String format = always ? declaredType() : typeOf(bytes);
            Material material;
            if (format != null) {
                char[] kept = withKeys && keyPassword != null ? keyPassword.clone() : Material.NO_PASSWORD;
                material = new Material(load(format, bytes, password), kept);
            } else if (lenient) {
                material = withKeys
                        ? LenientPem.keyStore(bytes, keyFile == null ? bytes : keyFile, keyPassword)
                        : LenientPem.trustStore(bytes);
            } else {
                throw new NoSuchAlgorithmException("it is no key store type that the JVM knows");
            }
            if (alias != null) {
                material = only(alias, material, withKeys);
            }
            export(material, withKeys, entries);
            return keep(material);
        } catch (StorewatchException e) {
            throw e;
        } catch (GeneralSecurityException | IOException | RuntimeException e) {
            throw refusal(e);
        }
    }

    private KeyStore load(String format, byte[] bytes, char[] password) throws GeneralSecurityException, IOException {
        KeyStore store =
                always && provider != null ? KeyStore.getInstance(format, provider) : KeyStore.getInstance(format);
        store.load(readsToken() ? null : new ByteArrayInputStream(bytes), password);
        return store;
    }

    private String declaredType() {
        return type == null ? KeyStore.getDefaultType() : type;
    }

    /** Tells the type by the first bytes, or gives null. */
    private static String typeOf(byte[] bytes) {
        int magic = bytes.length < Integer.BYTES ? 0 : ByteBuffer.wrap(bytes).getInt();
        if (magic == JKS_MAGIC || magic == JCEKS_MAGIC) {
            return magic == JKS_MAGIC ? "JKS" : "JCEKS";
        }
        if (magic >>> 24 != SEQUENCE) {
            return null;
        }
        // After the length of the outer sequence, PKCS12 has its version and BCFKS another sequence.
        int first = 2 + (bytes[1] < 0 ? bytes[1] & 0x7f : 0);
        int tag = first < bytes.length ? bytes[first] : 0;
        if (tag == INTEGER) {
            return "PKCS12";
        }
        return tag == SEQUENCE ? "BCFKS" : null;
    }

    /** Copies the entry out. Deleting the others instead would, in a hardware store, destroy them. */
    private static Material only(String alias, Material all, boolean withKeys)
            throws GeneralSecurityException, IOException {
        KeyStore store = all.store;
        if (withKeys ? !isPrivateKey(store, alias) : store.getCertificate(alias) == null) {
            throw new StorewatchException(
                    ErrorCode.ALIAS_NOT_FOUND,
                    "it has no " + (withKeys ? "key" : "certificate") + " with the alias \"" + alias
                            + "\". Choose one of " + Collections.list(store.aliases()) + ".");
        }
        if (withKeys && keyAliases(store).size() == 1) {
            return all;
        }
        KeyStore one = Material.emptyStore();
        if (withKeys) {
            Key key = store.getKey(alias, all.keyPassword);
            if (key.getFormat() == null) {
                throw new StorewatchException(
                        ErrorCode.UNSUPPORTED,
                        "one of several keys that cannot leave their provider cannot be chosen. Remove the alias.");
            }
            one.setKeyEntry(alias, key, Material.NO_PASSWORD, store.getCertificateChain(alias));
        } else {
            one.setCertificateEntry(alias, store.getCertificate(alias));
        }
        return new Material(one, Material.NO_PASSWORD);
    }

    private static void export(Material material, boolean withKeys, Entries entries) throws GeneralSecurityException {
        KeyStore store = material.store;
        for (String alias : Collections.list(store.aliases())) {
            if (withKeys && isPrivateKey(store, alias)) {
                List<byte[]> chain = new ArrayList<>();
                for (Certificate certificate : store.getCertificateChain(alias)) {
                    chain.add(certificate.getEncoded());
                }
                Key key = store.getKey(alias, material.keyPassword);
                entries.keys.add(
                        new Entries.Key(alias, "PKCS#8".equals(key.getFormat()) ? key.getEncoded() : null, chain));
            } else if (store.getCertificate(alias) != null) {
                // As a trust store, the JVM trusts the leaves of key entries too.
                entries.trusted.add(
                        new Entries.Trusted(alias, store.getCertificate(alias).getEncoded()));
            }
        }
    }

    private static List<String> keyAliases(KeyStore store) throws KeyStoreException {
        List<String> aliases = new ArrayList<>();
        for (String alias : Collections.list(store.aliases())) {
            if (isPrivateKey(store, alias)) {
                aliases.add(alias);
            }
        }
        return aliases;
    }

    private static boolean isPrivateKey(KeyStore store, String alias) throws KeyStoreException {
        return store.isKeyEntry(alias) && store.getCertificateChain(alias) != null;
    }

    private synchronized long keep(Material material) {
        lastReading = material;
        return ++lastToken;
    }

    private static StorewatchException refusal(Exception e) {
        ErrorCode code = ErrorCode.MALFORMED;
        String remedy = "Check the store's type and password, or write it again.";
        if (is(e, UnrecoverableKeyException.class)) {
            code = ErrorCode.WRONG_PASSWORD;
            remedy = "Check the password and the key password.";
        } else if (is(e, EOFException.class)) {
            code = ErrorCode.TRUNCATED;
            remedy = "Write the whole file again.";
        } else if (is(e, NoSuchAlgorithmException.class) || is(e, NoSuchProviderException.class)) {
            code = ErrorCode.UNSUPPORTED;
            remedy = "Install the security provider for it, or convert the store to PKCS12.";
        }
        return new StorewatchException(code, "the JVM cannot read it (" + e + "). " + remedy, e);
    }

    private static boolean is(Exception e, Class<?> kind) {
        return kind.isInstance(e) || kind.isInstance(e.getCause());
    }

    /** The bytes that the library took from the disk, and what opens them. */
    static final class Input {
        boolean withKeys;
        boolean lenient;
        byte[] bytes;
        byte[] keyFile;
        char[] password;
        char[] keyPassword;
        String alias;

        void wipe() {
            Secrets.wipe(bytes);
            Secrets.wipe(keyFile);
            Secrets.wipe(password);
            Secrets.wipe(keyPassword);
        }
    }
}
