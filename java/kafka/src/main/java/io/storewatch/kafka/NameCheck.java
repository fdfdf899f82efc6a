package io.storewatch.kafka;

import static io.storewatch.kafka.BundleSettings.ALLOW_DN_CHANGES;
import static io.storewatch.kafka.BundleSettings.ALLOW_SAN_CHANGES;

import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import javax.security.auth.x500.X500Principal;

/** Kafka's rule that a key keeps its subject, which ACLs name, and the host names by which peers reach it. */
final class NameCheck {
    private static final List<String> KINDS =
            List.of("otherName", "email", "DNS", "x400Address", "dirName", "ediPartyName", "URI", "IP", "RID");

    private NameCheck() {}

    static void require(Change change, BundleSettings settings) {
        if (settings.allowsDnChanges() && settings.allowsSanChanges()) {
            return;
        }
        List<X509Certificate> before = change.leavesBefore();
        List<X509Certificate> after = change.leavesAfter();
        if (before.size() != after.size()) {
            throw new Refusal("the number of keys would change from " + before.size() + " to " + after.size()
                    + ". Keep the same keys, force a reload, or restart with " + ALLOW_DN_CHANGES + "=true and "
                    + ALLOW_SAN_CHANGES
                    + "=true.");
        }
        for (int i = 0; i < before.size(); i++) {
            if (!settings.allowsDnChanges()) {
                requireSameSubject(before.get(i), after.get(i));
            }
            if (!settings.allowsSanChanges()) {
                requireAllNames(before.get(i), after.get(i));
            }
        }
    }

    private static void requireSameSubject(X509Certificate before, X509Certificate after) {
        X500Principal was = before.getSubjectX500Principal();
        X500Principal is = after.getSubjectX500Principal();
        // Canonical names differ when only the ASN.1 string type does, which a new authority may choose otherwise.
        if (!was.equals(is) && !was.getName().equalsIgnoreCase(is.getName())) {
            throw new Refusal("the subject would change from " + was.getName() + " to " + is.getName()
                    + ". Issue the certificate to the same subject, force a reload, or restart with " + ALLOW_DN_CHANGES
                    + "=true.");
        }
    }

    private static void requireAllNames(X509Certificate before, X509Certificate after) {
        List<String> kept = alternativeNames(after);
        List<String> lost = alternativeNames(before).stream()
                .filter(name -> !kept.contains(name))
                .collect(Collectors.toList());
        if (!lost.isEmpty()) {
            throw new Refusal("the new certificate lacks the alternative names " + String.join(", ", lost)
                    + ". Issue it with every name of the old one, force a reload, or restart with " + ALLOW_SAN_CHANGES
                    + "=true.");
        }
    }

    private static List<String> alternativeNames(X509Certificate certificate) {
        Collection<List<?>> names;
        try {
            names = certificate.getSubjectAlternativeNames();
        } catch (CertificateParsingException e) {
            throw new Refusal(
                    "alternative names cannot be read (" + e.getMessage() + "). Issue the certificate again.");
        }
        return names == null
                ? List.of()
                : names.stream().map(NameCheck::describe).collect(Collectors.toList());
    }

    /** The JVM gives the number of the kind of name, then text or, for kinds such as otherName, DER. */
    private static String describe(List<?> name) {
        Object value = name.get(1);
        String text = value instanceof byte[] ? Base64.getEncoder().encodeToString((byte[]) value) : value.toString();
        return KINDS.get((Integer) name.get(0)) + ":" + text;
    }
}
