package io.storewatch.artemis;

import io.storewatch.Generation;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The certificates of a generation's keys. */
record Leaves(List<X509Certificate> certificates) {
    /** The extended key usages serverAuth and anyExtendedKeyUsage. */
    private static final Set<String> SERVER_USAGES = Set.of("1.3.6.1.5.5.7.3.1", "2.5.29.37.0");

    static Leaves of(Generation generation) {
        List<X509Certificate> leaves = new ArrayList<>();
        KeyStore keys = generation.keyStore();
        try {
            for (String alias : keys == null ? List.<String>of() : Collections.list(keys.aliases())) {
                if (keys.isKeyEntry(alias) && keys.getCertificate(alias) instanceof X509Certificate leaf) {
                    leaves.add(leaf);
                }
            }
        } catch (KeyStoreException e) {
            throw new IllegalStateException("the key store cannot be listed", e);
        }
        return new Leaves(leaves);
    }

    /** Throws if there are certificates and no client would accept any of them now. */
    void requireCurrent() throws CertificateException {
        if (!certificates.isEmpty() && certificates.stream().noneMatch(Leaves::isCurrent)) {
            X509Certificate leaf = certificates.get(0);
            throw new CertificateException("the certificate " + leaf.getSubjectX500Principal() + " is valid only from "
                    + leaf.getNotBefore().toInstant() + " to "
                    + leaf.getNotAfter().toInstant()
                    + ". Install a current one.");
        }
    }

    /** Throws if there are certificates and a client would accept none of them from a server. */
    void requireServerUsage() throws CertificateException {
        for (X509Certificate leaf : certificates) {
            List<String> usages = leaf.getExtendedKeyUsage();
            if (usages == null || !Collections.disjoint(usages, SERVER_USAGES)) {
                return;
            }
        }
        if (!certificates.isEmpty()) {
            throw new CertificateException("the certificate lacks the usage serverAuth. Install one for servers.");
        }
    }

    /** The length of a public key tells its size or curve. */
    Set<String> keyTypes() {
        return certificates.stream()
                .map(X509Certificate::getPublicKey)
                .map(key -> key.getAlgorithm() + key.getEncoded().length)
                .collect(Collectors.toSet());
    }

    private static boolean isCurrent(X509Certificate leaf) {
        Instant now = Instant.now();
        return !now.isBefore(leaf.getNotBefore().toInstant())
                && !now.isAfter(leaf.getNotAfter().toInstant());
    }
}
