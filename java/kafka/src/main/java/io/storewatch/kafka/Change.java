package io.storewatch.kafka;

import io.storewatch.Generation;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.PublicKey;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.security.auth.x500.X500Principal;

/** A generation in service and the one that is to follow it. */
final class Change {
    private final Generation before;
    private final Generation after;
    private final List<List<Certificate>> chainsBefore;
    private final List<List<Certificate>> chainsAfter;
    private final Set<Certificate> trustedBefore;
    private final Set<Certificate> trustedAfter;

    Change(Generation before, Generation after) {
        this.before = before;
        this.after = after;
        try {
            chainsBefore = chains(before.keyStore());
            chainsAfter = chains(after.keyStore());
            trustedBefore = trusted(before.trustStore());
            trustedAfter = trusted(after.trustStore());
        } catch (KeyStoreException e) {
            throw new Refusal("its entries cannot be listed (" + e.getMessage() + "). Write the store again.");
        }
    }

    Generation before() {
        return before;
    }

    Generation after() {
        return after;
    }

    /** The certificate of each key, in the order of the store, which decides the one that is served. */
    List<X509Certificate> leavesBefore() {
        return leaves(chainsBefore);
    }

    List<X509Certificate> leavesAfter() {
        return leaves(chainsAfter);
    }

    boolean keysChanged() {
        return !chainsBefore.equals(chainsAfter);
    }

    boolean trustChanged() {
        return !trustedBefore.equals(trustedAfter);
    }

    boolean removesAuthority() {
        return !trustedAfter.containsAll(trustedBefore);
    }

    /** False for a routine renewal, whose chain leads through the same keys as the old one. */
    boolean changesIssuer() {
        return keysChanged()
                && !(issuerNames(chainsBefore).equals(issuerNames(chainsAfter))
                        && authoritiesOf(before).equals(authoritiesOf(after)));
    }

    /** The keys of which a peer must trust one to accept a generation's certificate, as far as the stores show them. */
    Set<PublicKey> authoritiesOf(Generation generation) {
        Set<PublicKey> keys = new HashSet<>();
        for (X509Certificate[] chain : chainsOf(generation)) {
            Arrays.stream(chain).skip(1).forEach(issuer -> keys.add(issuer.getPublicKey()));
            Stream.concat(trustedBefore.stream(), trustedAfter.stream())
                    .distinct()
                    .filter(trusted -> trusted.equals(chain[0]) || hasSigned(trusted, chain[chain.length - 1]))
                    .forEach(trusted -> keys.add(trusted.getPublicKey()));
        }
        return keys;
    }

    /** Equal for two changes from the same certificates to the same certificates. It holds no private key. */
    Object content() {
        return List.of(chainsBefore, trustedBefore, chainsAfter, trustedAfter);
    }

    /** The chain of each key of a generation. */
    List<X509Certificate[]> chainsOf(Generation generation) {
        return (generation.equals(before) ? chainsBefore : chainsAfter)
                .stream().map(chain -> chain.toArray(new X509Certificate[0])).collect(Collectors.toList());
    }

    private static boolean hasSigned(Certificate issuer, X509Certificate certificate) {
        if (!(issuer instanceof X509Certificate)
                || !((X509Certificate) issuer).getSubjectX500Principal().equals(certificate.getIssuerX500Principal())) {
            return false;
        }
        try {
            certificate.verify(issuer.getPublicKey());
            return true;
        } catch (GeneralSecurityException e) {
            return false;
        }
    }

    private static Set<X500Principal> issuerNames(List<List<Certificate>> chains) {
        return leaves(chains).stream()
                .map(X509Certificate::getIssuerX500Principal)
                .collect(Collectors.toSet());
    }

    private static List<X509Certificate> leaves(List<List<Certificate>> chains) {
        return chains.stream().map(chain -> (X509Certificate) chain.get(0)).collect(Collectors.toList());
    }

    private static List<List<Certificate>> chains(KeyStore store) throws KeyStoreException {
        List<List<Certificate>> chains = new ArrayList<>();
        for (String alias : aliases(store)) {
            Certificate[] chain = store.getCertificateChain(alias);
            if (chain != null && chain.length > 0 && chain[0] instanceof X509Certificate) {
                chains.add(List.of(chain));
            }
        }
        return chains;
    }

    private static Set<Certificate> trusted(KeyStore store) throws KeyStoreException {
        Set<Certificate> certificates = new HashSet<>();
        for (String alias : aliases(store)) {
            certificates.add(store.getCertificate(alias));
        }
        return certificates;
    }

    private static List<String> aliases(KeyStore store) throws KeyStoreException {
        return store == null ? List.of() : Collections.list(store.aliases());
    }
}
