package io.storewatch;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.NoSuchAlgorithmException;
import java.security.NoSuchProviderException;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.time.Instant;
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

    private final boolean always;
    private final String type;
    private final String provider;
    private final boolean hidesExpired;
    private final TlsOptions options;
    // A candidate is always made from the latest reading.
    private Material lastReading;
    private long lastToken;

    /** With {@code hidesExpired} the library is not told of expired authorities, and so does not warn of them. */
    JvmReader(Store store, TlsOptions options, boolean hidesExpired) {
        this.options = options;
        this.hidesExpired = hidesExpired;
        type = store.type;
        provider = store.provider;
        boolean nativeType = type == null || NATIVE_TYPES.contains(type.toUpperCase(Locale.ROOT));
        always = store.isSystem || !nativeType || (provider != null && !"PEM".equalsIgnoreCase(type));
    }

    /** Whether the JVM reads every version of the store, and not only those that the library does not support. */
    boolean always() {
        return always;
    }

    /** Whether the provider has the entries itself, and there is no file to follow. */
    boolean needsNoFile(Path path) {
        return readsToken() || (always && Path.of("/dev/null").equals(path));
    }

    synchronized Material reading(long token) {
        if (token != lastToken) {
            throw new StorewatchException(ErrorCode.INTERNAL, "the JVM's reading of the store is gone. Reload again.");
        }
        return lastReading;
    }

    /** Fills {@code entries}, and returns the token under which the reading is kept. */
    long read(Input input, Entries entries) {
        char[] keyPassword = input.keyPassword == null ? input.password : input.keyPassword;
        try {
            KeyStore store = load(always ? declaredType() : input.detectedType, input.bytes, input.password);
            Material material = new Material(
                    store, input.withKeys && keyPassword != null ? keyPassword.clone() : Material.NO_PASSWORD);
            if (input.alias != null) {
                material = only(input.alias, material, input.withKeys);
            }
            export(material, input.withKeys, entries);
            if (input.withKeys) {
                makeKeyManagers(material);
            }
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

    private boolean readsToken() {
        return "PKCS11".equalsIgnoreCase(type);
    }

    /** This opens the keys again, which is as slow as reading them, so it is done on the reader's own thread. */
    private void makeKeyManagers(Material material) {
        try {
            material.keyManagers(options);
        } catch (GeneralSecurityException | RuntimeException e) {
            Log.LOG.debug("The key managers could not be made yet. The installer will say why.", e);
        }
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

    private void export(Material material, boolean withKeys, Entries entries) throws GeneralSecurityException {
        KeyStore store = material.store;
        for (String alias : Collections.list(store.aliases())) {
            if (withKeys && isPrivateKey(store, alias)) {
                List<byte[]> chain = new ArrayList<>();
                for (Certificate certificate : store.getCertificateChain(alias)) {
                    chain.add(certificate.getEncoded());
                }
                Key key = store.getKey(alias, material.keyPassword);
                byte[] pkcs8 = "PKCS#8".equals(key.getFormat()) ? key.getEncoded() : null;
                entries.keys.add(new Entries.Key(alias, pkcs8, chain));
                if (pkcs8 != null) {
                    material.keyKinds.putIfAbsent(
                            KeyKind.of(store.getCertificate(alias).getPublicKey(), pkcs8), alias);
                }
            } else if (store.getCertificate(alias) != null
                    && !(hidesExpired && hasExpired(store.getCertificate(alias)))) {
                // As a trust store, the JVM trusts the leaves of key entries too.
                entries.trusted.add(
                        new Entries.Trusted(alias, store.getCertificate(alias).getEncoded()));
            }
        }
    }

    static boolean hasExpired(Certificate certificate) {
        return certificate instanceof X509Certificate
                && ((X509Certificate) certificate).getNotAfter().toInstant().isBefore(Instant.now());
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
        String detectedType;
        byte[] bytes;
        char[] password;
        char[] keyPassword;
        String alias;

        void wipe() {
            Secrets.wipe(bytes);
            Secrets.wipe(password);
            Secrets.wipe(keyPassword);
        }
    }
}
