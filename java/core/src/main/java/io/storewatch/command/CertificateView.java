package io.storewatch.command;

import java.io.ByteArrayInputStream;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;

/** A certificate as a node describes it. */
final class CertificateView {
    final String subject;
    final String issuer;
    final String serial;
    final String fingerprint;
    final Instant expiry;
    /** The certificate and the issuers that it is served with. It is empty for a peer. */
    final List<X509Certificate> chain = new ArrayList<>();

    CertificateView(Attributes items) {
        subject = items.text("subject");
        issuer = items.text("issuer");
        serial = items.text("serial");
        fingerprint = items.text("fingerprint");
        expiry = items.time("expiry");
        items.texts("chain").forEach(der -> chain.add(parse(der)));
        if (chain.isEmpty() && items.isSet("der")) {
            chain.add(parse(items.text("der")));
        }
    }

    static List<CertificateView> listOf(Iterable<Attributes> certificates) {
        List<CertificateView> views = new ArrayList<>();
        certificates.forEach(items -> views.add(new CertificateView(items)));
        return views;
    }

    static List<String> fingerprints(List<CertificateView> certificates) {
        return certificates.stream()
                .map(certificate -> certificate.fingerprint)
                .distinct()
                .sorted()
                .collect(Collectors.toList());
    }

    static X509Certificate parse(String base64) {
        try {
            return (X509Certificate) CertificateFactory.getInstance("X.509")
                    .generateCertificate(
                            new ByteArrayInputStream(Base64.getDecoder().decode(base64)));
        } catch (CertificateException e) {
            throw new IllegalStateException("this JVM cannot read one of the node's certificates", e);
        }
    }

    String inWords() {
        return subject + " (serial " + serial + ")";
    }
}
