package io.storewatch.command;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** Who issued what. Names are not enough, since a new authority often has the name of the old one. */
final class Issuers {
    private Issuers() {}

    /** Whether the certificate is the authority's own, possibly issued again, or was signed by it. */
    static boolean belongsTo(X509Certificate certificate, X509Certificate authority) {
        boolean same = certificate.getSubjectX500Principal().equals(authority.getSubjectX500Principal())
                && certificate.getPublicKey().equals(authority.getPublicKey());
        return same || isSignedBy(certificate, authority);
    }

    static boolean isRoot(X509Certificate certificate) {
        return isSignedBy(certificate, certificate);
    }

    /** The chain, and after it those of the authorities that it leads to. A key store need not hold its issuers. */
    static List<X509Certificate> complete(List<X509Certificate> chain, List<X509Certificate> authorities) {
        List<X509Certificate> path = new ArrayList<>(chain);
        for (int next = 0; next < path.size(); next++) {
            for (X509Certificate authority : authorities) {
                if (isSignedBy(path.get(next), authority) && !path.contains(authority)) {
                    path.add(authority);
                }
            }
        }
        return path;
    }

    /** As the nodes write it. */
    static String fingerprint(X509Certificate certificate) {
        try {
            StringJoiner text = new StringJoiner(":");
            for (byte part : MessageDigest.getInstance("SHA-256").digest(certificate.getEncoded())) {
                text.add(String.format("%02x", part));
            }
            return text.toString();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static boolean isSignedBy(X509Certificate certificate, X509Certificate authority) {
        if (!certificate.getIssuerX500Principal().equals(authority.getSubjectX500Principal())) {
            return false;
        }
        try {
            certificate.verify(authority.getPublicKey());
            return true;
        } catch (NoSuchAlgorithmException e) {
            // The name is then all that there is, and overlooking a user would be the worse mistake.
            return true;
        } catch (GeneralSecurityException e) {
            return false;
        }
    }
}
