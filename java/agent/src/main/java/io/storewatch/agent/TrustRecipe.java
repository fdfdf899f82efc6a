package io.storewatch.agent;

import io.storewatch.Generation;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.Provider;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509Certificate;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import javax.net.ssl.CertPathTrustManagerParameters;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;

/** Makes the trust managers that must all accept a peer: one with the program's settings, and one for the lists. */
final class TrustRecipe implements Follower.Recipe<List<X509ExtendedTrustManager>> {
    private final String algorithm;
    private final Provider provider;
    private final boolean hasLists;
    /** Null if the program gave a plain store. */
    private final PKIXBuilderParameters parameters;
    /** PKIX parameters take no anchor from a key entry, unlike a plain store and a generation. */
    private final Supplier<Set<String>> keyAliases;

    private TrustRecipe(
            String algorithm,
            Provider provider,
            boolean hasLists,
            PKIXBuilderParameters parameters,
            Supplier<Set<String>> keyAliases) {
        this.algorithm = algorithm;
        this.provider = provider;
        this.hasLists = hasLists;
        this.parameters = parameters;
        this.keyAliases = keyAliases;
    }

    static TrustRecipe of(TrustManagerFactory model, boolean hasLists) {
        return new TrustRecipe(model.getAlgorithm(), model.getProvider(), hasLists, null, Set::of);
    }

    TrustRecipe with(PKIXBuilderParameters parameters, Supplier<Set<String>> keyAliases) {
        return new TrustRecipe(algorithm, provider, hasLists, parameters, keyAliases);
    }

    @Override
    public List<X509ExtendedTrustManager> make(Generation generation) throws GeneralSecurityException {
        X509ExtendedTrustManager bundles = (X509ExtendedTrustManager) generation.trustManagers()[0];
        if (parameters == null && !algorithm.equalsIgnoreCase("SunX509")) {
            return List.of(bundles);
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance(algorithm, provider);
        if (parameters == null) {
            factory.init(generation.trustStore());
        } else {
            PKIXBuilderParameters renewed = (PKIXBuilderParameters) parameters.clone();
            renewed.setTrustAnchors(anchors(generation.trustStore()));
            factory.init(new CertPathTrustManagerParameters(renewed));
        }
        X509ExtendedTrustManager programs = (X509ExtendedTrustManager) factory.getTrustManagers()[0];
        return hasLists ? List.of(programs, bundles) : List.of(programs);
    }

    private Set<TrustAnchor> anchors(KeyStore store) throws GeneralSecurityException {
        Set<String> ofKeys = keyAliases.get();
        Set<TrustAnchor> anchors = new HashSet<>();
        for (String alias : Collections.list(store.aliases())) {
            if (store.isCertificateEntry(alias) && !ofKeys.contains(alias)) {
                anchors.add(new TrustAnchor((X509Certificate) store.getCertificate(alias), null));
            }
        }
        return anchors;
    }
}
