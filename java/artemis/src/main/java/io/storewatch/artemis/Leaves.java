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

/** The certificates of a generation's keys. */
record Leaves(List<X509Certificate> certificates) {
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

    private static boolean isCurrent(X509Certificate leaf) {
        Instant now = Instant.now();
        return !now.isBefore(leaf.getNotBefore().toInstant())
                && !now.isAfter(leaf.getNotAfter().toInstant());
    }
}
