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
import java.security.cert.PKIXRevocationChecker;
import java.security.cert.TrustAnchor;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import javax.net.ssl.X509TrustManager;
import javax.security.auth.x500.X500Principal;

/** Asks the library's revocation lists about a chain, and then the sources that the JVM is told to ask. */
final class RevocationCheck {
    private final NativeLists lists;
    private final long edition;
    private final boolean standsInForJvm;
    private final Supplier<List<X509Certificate>> trustedInService;

    /** With {@code standsInForJvm} the JVM's own checking is off, and this does what it would do with the lists. */
    RevocationCheck(
            NativeLists lists, long edition, boolean standsInForJvm, Supplier<List<X509Certificate>> trustedInService) {
        this.lists = lists;
        this.edition = edition;
        this.standsInForJvm = standsInForJvm;
        this.trustedInService = trustedInService;
    }

    static boolean jvmAsksOnline() {
        return Boolean.getBoolean("com.sun.security.enableCRLDP") || usesOcsp();
    }

    /** See {@link CheckingTrustManager.Check}. */
    void check(X509Certificate[] sent, X509TrustManager verifier, Supplier<List<byte[]>> staples)
            throws CertificateException {
        Rejection rejection = lists.check(edition, Arrays.asList(sent));
        Map<X509Certificate, byte[]> stapled = standsInForJvm ? byCertificate(sent, staples.get()) : Map.of();
        boolean online = standsInForJvm && jvmAsksOnline();
        // A peer may send more than its path, or leave the JVM to fetch a part of it. The JVM judges the path alone.
        if (rejection != null || online || !stapled.isEmpty() || jvmFetchesIssuers()) {
            List<X509Certificate> trusted = List.of(verifier.getAcceptedIssuers());
            String failure =
                    rejection == null ? "the chain has no path along which to check revocation." : rejection.message;
            checkPath(path(sent, trusted, failure), trusted, stapled, online);
        }
        // The lists in service have answered, and they say nothing of an authority that has left with its list.
        if (!lists.keeps(edition)) {
            path(
                    sent,
                    trustedInService.get(),
                    "this generation's revocation lists have been replaced, and the peer's authority is no longer trusted.");
        }
    }

    /** As the JVM does: a staple comes first, then a responder, the local list, and the distribution point. */
    private void checkPath(
            List<X509Certificate> path,
            List<X509Certificate> trusted,
            Map<X509Certificate, byte[]> stapled,
            boolean online)
            throws CertificateException {
        Rejection rejection = lists.check(edition, path);
        if (rejection != null && !(rejection.lacksList && (online || !stapled.isEmpty()))) {
            throw new CertificateException(rejection.message);
        }
        for (int i = path.size() - 2; i >= 0; i--) {
            X509Certificate certificate = path.get(i);
            X509Certificate issuer = path.get(i + 1);
            byte[] staple = stapled.get(certificate);
            if (staple != null && askJvm(certificate, issuer, trusted, staple) == null) {
                continue;
            }
            boolean hasList = lists.hasCurrentList(edition, certificate, issuer);
            if (online && (!hasList || usesOcsp())) {
                CertPathValidatorException doubt = askJvm(certificate, issuer, trusted, null);
                if (doubt != null && !hasList) {
                    throw refusal(certificate, doubt);
                }
            } else if (rejection != null && !hasList) {
                throw new CertificateException(rejection.message);
            }
        }
    }

    /**
     * Asks about the staple alone, or else online. Throws if the certificate is revoked, and returns null if it is
     * good, or why the JVM cannot tell.
     */
    private static CertPathValidatorException askJvm(
            X509Certificate certificate, X509Certificate issuer, List<X509Certificate> trusted, byte[] staple)
            throws CertificateException {
        try {
            CertPathValidator validator = CertPathValidator.getInstance("PKIX");
            PKIXParameters parameters = new PKIXParameters(Set.of(new TrustAnchor(issuer, null)));
            // The security properties may name one of these as the responder.
            parameters.addCertStore(store(trusted));
            if (staple != null) {
                PKIXRevocationChecker checker = (PKIXRevocationChecker) validator.getRevocationChecker();
                checker.setOptions(Set.of(PKIXRevocationChecker.Option.NO_FALLBACK));
                checker.setOcspResponses(Map.of(certificate, staple));
                parameters.addCertPathChecker(checker);
            }
            validator.validate(
                    CertificateFactory.getInstance("X.509").generateCertPath(List.of(certificate)), parameters);
            return null;
        } catch (CertPathValidatorException e) {
            if (e.getReason() == CertPathValidatorException.BasicReason.REVOKED) {
                throw refusal(certificate, e);
            }
            return e;
        } catch (GeneralSecurityException e) {
            throw refusal(certificate, e);
        }
    }

    private static CertificateException refusal(X509Certificate certificate, GeneralSecurityException cause) {
        return new CertificateException(
                "the JVM's revocation check refuses the certificate with serial "
                        + certificate.getSerialNumber().toString(16) + ": " + cause.getMessage(),
                cause);
    }

    private static Map<X509Certificate, byte[]> byCertificate(X509Certificate[] sent, List<byte[]> staples) {
        Map<X509Certificate, byte[]> stapled = new HashMap<>();
        for (int i = 0; i < Math.min(sent.length, staples.size()); i++) {
            if (staples.get(i) != null && staples.get(i).length > 0) {
                stapled.putIfAbsent(sent[i], staples.get(i));
            }
        }
        return stapled;
    }

    private static boolean jvmFetchesIssuers() {
        return Boolean.getBoolean("com.sun.security.enableAIAcaIssuers");
    }

    private static boolean usesOcsp() {
        return Boolean.parseBoolean(Security.getProperty("ocsp.enable"));
    }

    /** From the leaf to the trusted certificate. If there is none, the peer is refused with {@code failure}. */
    private static List<X509Certificate> path(X509Certificate[] sent, List<X509Certificate> trusted, String failure)
            throws CertificateException {
        if (trusted.contains(sent[0])) {
            return List.of(sent[0]);
        }
        Set<X500Principal> issuers =
                Arrays.stream(sent).map(X509Certificate::getIssuerX500Principal).collect(Collectors.toSet());
        boolean fetches = jvmFetchesIssuers();
        Set<TrustAnchor> anchors = trusted.stream()
                .filter(each -> fetches || issuers.contains(each.getSubjectX500Principal()))
                .map(each -> new TrustAnchor(each, null))
                .collect(Collectors.toSet());
        X509CertSelector leaf = new X509CertSelector();
        leaf.setCertificate(sent[0]);
        PKIXCertPathBuilderResult built;
        try {
            PKIXBuilderParameters parameters = new PKIXBuilderParameters(anchors, leaf);
            parameters.setRevocationEnabled(false);
            parameters.setMaxPathLength(-1);
            parameters.addCertStore(store(List.of(sent)));
            built = (PKIXCertPathBuilderResult)
                    CertPathBuilder.getInstance("PKIX").build(parameters);
        } catch (GeneralSecurityException e) {
            throw new CertificateException(failure, e);
        }

        List<X509Certificate> path = new ArrayList<>();
        built.getCertPath().getCertificates().forEach(link -> path.add((X509Certificate) link));
        path.add(built.getTrustAnchor().getTrustedCert());
        return path;
    }

    private static CertStore store(List<X509Certificate> certificates) throws GeneralSecurityException {
        return CertStore.getInstance("Collection", new CollectionCertStoreParameters(certificates));
    }
}
