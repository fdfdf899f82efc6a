package io.storewatch;

import java.security.GeneralSecurityException;
import java.security.Security;
import java.security.cert.CertPathBuilder;
import java.security.cert.CertPathValidator;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.CollectionCertStoreParameters;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.PKIXCertPathBuilderResult;
import java.security.cert.PKIXParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import javax.net.ssl.X509TrustManager;
import javax.security.auth.x500.X500Principal;

/** Asks the library's revocation lists about a chain, and then the sources that the JVM is told to ask. */
final class RevocationCheck {
    private final NativeLists lists;
    private final long edition;
    private final boolean standsInForJvm;

    /** With {@code standsInForJvm} the JVM's own checking is off, and this does what it would do with the lists. */
    RevocationCheck(NativeLists lists, long edition, boolean standsInForJvm) {
        this.lists = lists;
        this.edition = edition;
        this.standsInForJvm = standsInForJvm;
    }

    static boolean jvmAsksOnline() {
        return Boolean.getBoolean("com.sun.security.enableCRLDP") || usesOcsp();
    }

    /** The chain is as the peer sent it, and {@code verifier} has accepted it. */
    void check(X509Certificate[] sent, X509TrustManager verifier) throws CertificateException {
        Rejection rejection = lists.check(edition, Arrays.asList(sent));
        boolean online = standsInForJvm && jvmAsksOnline();
        if (rejection == null && !online) {
            return;
        }
        // A peer may send more than its path, and the JVM judges the path alone.
        List<X509Certificate> path;
        try {
            path = path(sent, verifier.getAcceptedIssuers());
        } catch (GeneralSecurityException e) {
            throw new CertificateException(
                    rejection == null ? "the chain has no path along which to check revocation." : rejection.message,
                    e);
        }
        rejection = lists.check(edition, path);
        if (rejection != null && !(online && rejection.lacksList)) {
            throw new CertificateException(rejection.message);
        }
        for (int i = path.size() - 2; online && i >= 0; i--) {
            askOnline(path.get(i), path.get(i + 1));
        }
    }

    /** As the JVM does: a responder comes before the local list, and that before the distribution point. */
    private void askOnline(X509Certificate certificate, X509Certificate issuer) throws CertificateException {
        boolean hasList = lists.hasCurrentList(edition, certificate, issuer);
        if (hasList && !usesOcsp()) {
            return;
        }
        try {
            CertPathValidator.getInstance("PKIX")
                    .validate(
                            CertificateFactory.getInstance("X.509").generateCertPath(List.of(certificate)),
                            new PKIXParameters(Set.of(new TrustAnchor(issuer, null))));
        } catch (GeneralSecurityException e) {
            boolean undetermined = e instanceof CertPathValidatorException
                    && ((CertPathValidatorException) e).getReason() != CertPathValidatorException.BasicReason.REVOKED;
            if (!(hasList && undetermined)) {
                throw new CertificateException(
                        "the JVM's revocation check refuses the certificate with serial "
                                + certificate.getSerialNumber().toString(16) + ": " + e.getMessage(),
                        e);
            }
        }
    }

    private static boolean usesOcsp() {
        return Boolean.parseBoolean(Security.getProperty("ocsp.enable"));
    }

    /** From the leaf to the trusted certificate. */
    private static List<X509Certificate> path(X509Certificate[] sent, X509Certificate[] trusted)
            throws GeneralSecurityException {
        if (Arrays.asList(trusted).contains(sent[0])) {
            return List.of(sent[0]);
        }
        Set<X500Principal> issuers =
                Arrays.stream(sent).map(X509Certificate::getIssuerX500Principal).collect(Collectors.toSet());
        Set<TrustAnchor> anchors = Arrays.stream(trusted)
                .filter(each -> issuers.contains(each.getSubjectX500Principal()))
                .map(each -> new TrustAnchor(each, null))
                .collect(Collectors.toSet());
        X509CertSelector leaf = new X509CertSelector();
        leaf.setCertificate(sent[0]);
        PKIXBuilderParameters parameters = new PKIXBuilderParameters(anchors, leaf);
        parameters.setRevocationEnabled(false);
        parameters.setMaxPathLength(-1);
        parameters.addCertStore(CertStore.getInstance("Collection", new CollectionCertStoreParameters(List.of(sent))));
        PKIXCertPathBuilderResult built =
                (PKIXCertPathBuilderResult) CertPathBuilder.getInstance("PKIX").build(parameters);

        List<X509Certificate> path = new ArrayList<>();
        built.getCertPath().getCertificates().forEach(link -> path.add((X509Certificate) link));
        path.add(built.getTrustAnchor().getTrustedCert());
        return path;
    }
}
