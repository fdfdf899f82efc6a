package io.storewatch.kafka;

import io.storewatch.Generation;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** A generation in service and the one that is to follow it. */
final class Change {
    private final Generation before;
    private final Generation after;
    private final List<List<Certificate>> chainsBefore;
    private final List<List<Certificate>> chainsAfter;
    private final boolean trustChanged;

    Change(Generation before, Generation after) {
        this.before = before;
        this.after = after;
        try {
            chainsBefore = chains(before.keyStore());
            chainsAfter = chains(after.keyStore());
            trustChanged = !trusted(before.trustStore()).equals(trusted(after.trustStore()));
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
        return trustChanged;
    }

    /** The chain of each key of a generation. */
    List<X509Certificate[]> chainsOf(Generation generation) {
        return (generation.equals(before) ? chainsBefore : chainsAfter)
                .stream().map(chain -> chain.toArray(new X509Certificate[0])).collect(Collectors.toList());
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
