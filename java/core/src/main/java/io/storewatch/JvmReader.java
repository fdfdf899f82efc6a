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

/**
 * Has the JVM read a store that the library does not, from the bytes that the library took from the disk.
 *
 * <p>The entries go back to be checked like any others. The JVM's own object stays here under a token, and is what
 * serves.
 */
final class JvmReader implements Upcalls.Handler {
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

    JvmReader(boolean always, String type, String provider) {
        this.always = always;
        this.type = type;
        this.provider = provider;
    }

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

    @Override
    public void handle(Wire.Reader in, Wire.Writer out) {
        boolean withKeys = StoreKind.read(in) == StoreKind.KEY_STORE;
        boolean lenient = in.flag();
        byte[] bytes = in.bytes();
        byte[] keyFile = in.bytes();
        char[] password = in.secret();
        char[] givenKeyPassword = in.secret();
        char[] keyPassword = givenKeyPassword == null ? password : givenKeyPassword;
        String alias = in.text();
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
            writeEntries(material, withKeys, out);
            out.number(keep(material));
        } catch (StorewatchException e) {
            throw e;
        } catch (GeneralSecurityException | IOException | RuntimeException e) {
            throw refusal(e);
        } finally {
            Wire.wipe(bytes);
            Wire.wipe(keyFile);
            Wire.wipe(password);
            Wire.wipe(givenKeyPassword);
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

    private static void writeEntries(Material material, boolean withKeys, Wire.Writer out)
            throws GeneralSecurityException {
        KeyStore store = material.store;
        List<String> keys = withKeys ? keyAliases(store) : List.of();
        out.number(keys.size());
        for (String alias : keys) {
            Key key = store.getKey(alias, material.keyPassword);
            byte[] pkcs8 = "PKCS#8".equals(key.getFormat()) ? key.getEncoded() : null;
            Certificate[] chain = store.getCertificateChain(alias);
            out.text(alias).bytes(pkcs8).number(chain.length);
            Wire.wipe(pkcs8);
            for (Certificate certificate : chain) {
                out.bytes(certificate.getEncoded());
            }
        }
        // As a trust store, the JVM trusts the leaves of key entries too.
        List<String> trusted = new ArrayList<>();
        for (String alias : Collections.list(store.aliases())) {
            if (!keys.contains(alias) && store.getCertificate(alias) != null) {
                trusted.add(alias);
            }
        }
        out.number(trusted.size());
        for (String alias : trusted) {
            out.text(alias).bytes(store.getCertificate(alias).getEncoded());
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
}
