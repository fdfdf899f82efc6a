package io.storewatch;

import java.io.ByteArrayInputStream;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateEncodingException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509CRL;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;

/**
 * The revocation lists of one bundle, which stay in the library. Each change to them is a numbered edition.
 *
 * <p>A closed bundle goes on serving, so they are freed only when its last trust manager has been collected.
 */
final class NativeLists {
    private static final Cleaner CLEANER = Cleaner.create();

    private final long handle;

    NativeLists(long handle) {
        this.handle = handle;
        CLEANER.register(this, () -> Bridge.free(handle));
    }

    /** Returns why the lists turn a verified chain away, or null. */
    Rejection check(long edition, List<X509Certificate> chain) throws CertificateEncodingException {
        List<byte[]> encoded = new ArrayList<>();
        for (X509Certificate certificate : chain) {
            encoded.add(certificate.getEncoded());
        }
        return ask(lists -> Bridge.checkChain(lists, edition, encoded));
    }

    boolean hasCurrentList(long edition, X509Certificate certificate, X509Certificate issuer)
            throws CertificateEncodingException {
        byte[] encoded = certificate.getEncoded();
        byte[] encodedIssuer = issuer.getEncoded();
        return ask(lists -> Bridge.hasCurrentList(lists, edition, encoded, encodedIssuer));
    }

    /** Once this is false, the lists in service answer for the edition. */
    boolean keeps(long edition) {
        return ask(lists -> Bridge.keepsEdition(lists, edition));
    }

    List<X509CRL> parse(long edition) {
        try {
            CertificateFactory factory = CertificateFactory.getInstance("X.509");
            List<X509CRL> parsed = new ArrayList<>();
            for (byte[] der : ask(lists -> Bridge.lists(lists, edition))) {
                parsed.add((X509CRL) factory.generateCRL(new ByteArrayInputStream(der)));
            }
            return List.copyOf(parsed);
        } catch (GeneralSecurityException e) {
            throw new StorewatchException(
                    ErrorCode.UNSUPPORTED,
                    "the JVM cannot parse a revocation list (" + e + "). It is enforced all the same.",
                    e);
        }
    }

    private <T> T ask(LongFunction<T> question) {
        try {
            return question.apply(handle);
        } finally {
            Reference.reachabilityFence(this);
        }
    }
}
