package io.storewatch.agent;

import io.storewatch.StoreKind;
import java.io.IOException;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.security.InvalidAlgorithmParameterException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.NoSuchAlgorithmException;
import java.security.cert.PKIXBuilderParameters;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import javax.net.ssl.CertPathTrustManagerParameters;
import javax.net.ssl.ManagerFactoryParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.TrustManagerFactorySpi;
import javax.net.ssl.X509TrustManager;

/** Gives a trust manager that follows its file if that is named, and otherwise the JDK's own. */
final class TrustFactory extends TrustManagerFactorySpi {
    private final TrustManagerFactory jdk;
    private final NamedFiles files;
    private FollowingTrustManager following;

    TrustFactory(String algorithm, NamedFiles files) throws NoSuchAlgorithmException {
        this.jdk = TrustManagerFactory.getInstance(algorithm, Jdk.provider("TrustManagerFactory", algorithm));
        this.files = files;
    }

    /** The JDK's factory goes first, so that the program gets the errors that it always got. */
    @Override
    protected void engineInit(KeyStore store) throws KeyStoreException {
        if (store == null) {
            following = followDefault();
            return;
        }
        jdk.init(store);
        reportCopy(ObservedStore.copiedInto(store));
        Origin origin = ObservedStore.originOf(store);
        following = origin == null ? null : follow(origin, TrustRecipe.of(jdk, hasLists(origin.file)));
    }

    @Override
    protected void engineInit(ManagerFactoryParameters given) throws InvalidAlgorithmParameterException {
        jdk.init(given);
        // The JDK takes no other kind.
        PKIXBuilderParameters parameters =
                (PKIXBuilderParameters) ((CertPathTrustManagerParameters) given).getParameters();
        ObservedStore source = ObservedStore.sourceOf(parameters.getTrustAnchors());
        if (source == null) {
            following = null;
            parameters.getTrustAnchors().forEach(it -> reportCopy(TakenAuthorities.sourceOf(it.getTrustedCert())));
            return;
        }
        Origin origin = source.origin();
        Set<String> atFirst = source.aliases(false);
        Opening opening = Opening.ofTrust(origin.type, origin.password);
        following = follow(
                origin,
                TrustRecipe.of(jdk, hasLists(origin.file))
                        .with(parameters, () -> opening.keyAliases(origin.file.look(), atFirst)));
    }

    @Override
    protected TrustManager[] engineGetTrustManagers() {
        if (following == null) {
            Managers.handedOut(StoreKind.TRUST_STORE, null);
            return jdk.getTrustManagers();
        }
        Managers.handedOut(StoreKind.TRUST_STORE, following.follower);
        return new TrustManager[] {following};
    }

    /** Once the default trust store is followed, a bad file on disk fails no new context either. */
    private FollowingTrustManager followDefault() throws KeyStoreException {
        NamedFile file = files.ofProperty(NamedFiles.TRUST_STORE);
        String type = System.getProperty(NamedFiles.TRUST_STORE + "Type", KeyStore.getDefaultType());
        Opening opening = Opening.ofTrust(type, DefaultContext.password(NamedFiles.TRUST_STORE));
        if (file == null || file.followed(opening) == null) {
            jdk.init((KeyStore) null);
            if (file == null || !mayFollowDefault(file, type) || trustsNobody(file)) {
                return null;
            }
        }
        return follow(file, opening, TrustRecipe.of(jdk, hasLists(file)));
    }

    private static boolean mayFollowDefault(NamedFile file, String type) {
        String cause = null;
        if (!Files.isRegularFile(file.path) || !Files.isReadable(file.path)) {
            cause = "it cannot be read, so the JVM trusts its own authorities instead. Check the path.";
        } else if (!List.of("PKCS12", "JKS", "JCEKS").contains(type.toUpperCase(Locale.ROOT))
                || !System.getProperty(NamedFiles.TRUST_STORE + "Provider", "").isEmpty()) {
            cause = "the program names a provider for it, or a type that the agent does not follow.";
        }
        if (cause != null) {
            file.cannotFollow(StoreKind.TRUST_STORE, cause);
        }
        return cause == null;
    }

    private FollowingTrustManager follow(Origin origin, TrustRecipe recipe) {
        if (origin.copy != null || origin.isChanged) {
            origin.file.cannotFollow(StoreKind.TRUST_STORE, "the program changes its entries after loading it.");
            return null;
        }
        return trustsNobody(origin.file)
                ? null
                : follow(origin.file, Opening.ofTrust(origin.type, origin.password), recipe);
    }

    /** storewatch may find certificates where the JVM finds none, and the program would then admit more than before. */
    private boolean trustsNobody(NamedFile file) {
        boolean isEmpty = ((X509TrustManager) jdk.getTrustManagers()[0]).getAcceptedIssuers().length == 0;
        if (isEmpty) {
            file.cannotFollow(StoreKind.TRUST_STORE, "the JVM finds no certificate in it. Check its password.");
        }
        return isEmpty;
    }

    private static FollowingTrustManager follow(NamedFile file, Opening opening, TrustRecipe recipe) {
        FollowedStore store = file.follow(opening);
        try {
            return store == null ? null : new FollowingTrustManager(file, Follower.start(store, recipe));
        } catch (GeneralSecurityException | IOException e) {
            file.cannotFollow(StoreKind.TRUST_STORE, "no trust manager can be made of it (" + e + ").");
            return null;
        }
    }

    private static void reportCopy(NamedFile file) {
        if (file != null) {
            file.cannotFollow(StoreKind.TRUST_STORE, "the program trusts a copy that it has made of its authorities.");
        }
    }

    private boolean hasLists(NamedFile file) {
        return files.bundles.options.revocationListOf(file.path) != null;
    }
}
