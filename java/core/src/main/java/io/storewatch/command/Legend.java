package io.storewatch.command;

import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** Gives authorities letters, which keep the table narrow and tell two of the same name apart. */
final class Legend {
    /** Of a larger trust store, such as the JVM's, only the authorities that are in use or in dispute get a letter. */
    static final int SMALL = 6;

    private static final int LETTERS = 26;

    private final Survey survey;
    private final List<X509Certificate> authorities;

    Legend(Survey survey, List<Verdict> verdicts) {
        this.survey = survey;
        Set<X509Certificate> shown = new LinkedHashSet<>();
        for (Row row : survey.completeRows()) {
            row.bundle.leaves.forEach(leaf -> shown.add(survey.authorityOf(leaf)));
            row.bundle.leavesOnDisk.forEach(leaf -> shown.add(survey.authorityOf(leaf)));
            row.bundle.peers.recent().forEach(peers -> shown.add(peers.certificate));
            for (List<CertificateView> some :
                    List.of(row.bundle.trusted, row.bundle.trustedOnDisk, survey.lacking(row))) {
                if (some.size() <= SMALL) {
                    some.forEach(authority -> shown.add(authority.chain.get(0)));
                }
            }
        }
        verdicts.forEach(verdict -> shown.add(verdict.authority));
        Set<X509Certificate> ordered = new LinkedHashSet<>(survey.authorities.keySet());
        ordered.retainAll(shown);
        shown.stream().filter(Objects::nonNull).forEach(ordered::add);
        authorities = List.copyOf(ordered);
    }

    boolean isEmpty() {
        return authorities.isEmpty();
    }

    /** A question mark stands for an unknown authority. */
    String letter(X509Certificate authority) {
        if (authority == null) {
            return "?";
        }
        int index = authorities.indexOf(authority);
        return (char) ('A' + index % LETTERS) + (index < LETTERS ? "" : Integer.toString(index / LETTERS + 1));
    }

    /** Such as {@code A B}, or {@code A +140} if the others have no letter. */
    String letters(List<CertificateView> trusted) {
        Set<X509Certificate> all =
                trusted.stream().map(authority -> authority.chain.get(0)).collect(Collectors.toSet());
        List<String> words = new ArrayList<>();
        authorities.stream().filter(all::contains).forEach(authority -> words.add(letter(authority)));
        if (words.size() < all.size()) {
            words.add("+" + (all.size() - words.size()));
        }
        return words.isEmpty() ? "-" : String.join(" ", words);
    }

    /** Such as {@code A (CN=Example)}. */
    String name(X509Certificate authority) {
        return letter(authority) + " (" + subject(authority) + ")";
    }

    List<String> lines() {
        Columns table = new Columns("AUTHORITY", "SUBJECT", "EXPIRES", "SHA-256 FINGERPRINT");
        for (X509Certificate authority : authorities) {
            table.add(
                    letter(authority),
                    subject(authority),
                    Words.date(authority.getNotAfter().toInstant()),
                    Issuers.fingerprint(authority).substring(0, "01:23:45:67:89:ab:cd:ef".length()) + "...");
        }
        return table.lines();
    }

    private String subject(X509Certificate authority) {
        return survey.authorities.getOrDefault(
                authority, authority.getSubjectX500Principal().toString());
    }
}
