package io.storewatch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/**
 * Reads PEM as Kafka does, for a lenient start alone: the complete blocks count, the certificates stay in their order,
 * and nobody asks whether the key is theirs.
 */
final class LenientPem {
    private LenientPem() {}

    static Material trustStore(byte[] text) throws GeneralSecurityException, IOException {
        KeyStore store = Material.emptyStore();
        for (Certificate certificate : certificates(text)) {
            store.setCertificateEntry(Integer.toString(store.size() + 1), certificate);
        }
        return new Material(store, Material.NO_PASSWORD);
    }

    static Material keyStore(byte[] chainText, byte[] keyText, char[] password)
            throws GeneralSecurityException, IOException {
        List<byte[]> keys = blocks(keyText, "PRIVATE KEY");
        try {
            for (byte[] encrypted : blocks(keyText, "ENCRYPTED PRIVATE KEY")) {
                keys.add(decrypt(encrypted, password));
            }
            if (keys.size() != 1) {
                throw new KeyStoreException("it holds " + keys.size() + " PKCS#8 keys instead of one");
            }
            KeyStore store = Material.emptyStore();
            Material.putKey(store, "1", keys.get(0), certificates(chainText).toArray(new Certificate[0]));
            return new Material(store, Material.NO_PASSWORD);
        } finally {
            keys.forEach(Secrets::wipe);
        }
    }

    private static List<Certificate> certificates(byte[] text) throws CertificateException {
        CertificateFactory factory = CertificateFactory.getInstance("X.509");
        List<Certificate> certificates = new ArrayList<>();
        for (byte[] der : blocks(text, "CERTIFICATE")) {
            certificates.add(factory.generateCertificate(new ByteArrayInputStream(der)));
        }
        if (certificates.isEmpty()) {
            throw new CertificateException("it holds no complete certificate");
        }
        return certificates;
    }

    /** Makes no String, which could not be wiped. */
    private static List<byte[]> blocks(byte[] text, String label) {
        CharBuffer characters = ISO_8859_1.decode(ByteBuffer.wrap(text));
        Matcher block = Pattern.compile("-BEGIN " + label + "-++([A-Za-z0-9+/=\\s]++)-++END " + label + "-")
                .matcher(characters);
        List<byte[]> blocks = new ArrayList<>();
        while (block.find()) {
            byte[] base64 = Arrays.copyOfRange(text, block.start(1), block.end(1));
            blocks.add(Base64.getMimeDecoder().decode(base64));
            Secrets.wipe(base64);
        }
        Secrets.wipe(characters.array());
        return blocks;
    }

    private static byte[] decrypt(byte[] der, char[] password) throws GeneralSecurityException, IOException {
        EncryptedPrivateKeyInfo info = new EncryptedPrivateKeyInfo(der);
        PBEKeySpec secret = new PBEKeySpec(password);
        try {
            Cipher cipher = Cipher.getInstance(info.getAlgName());
            cipher.init(
                    Cipher.DECRYPT_MODE,
                    SecretKeyFactory.getInstance(info.getAlgName()).generateSecret(secret),
                    info.getAlgParameters());
            return cipher.doFinal(info.getEncryptedData());
        } finally {
            secret.clearPassword();
        }
    }
}
