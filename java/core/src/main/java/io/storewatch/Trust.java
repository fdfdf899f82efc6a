package io.storewatch;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509CRL;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import javax.net.ssl.CertPathTrustManagerParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** Whom a generation trusts. Generations share it until the trust store or the revocation lists change. */
final class Trust {
    /** Null if there is no store, and the JVM's default is not followed. */
    final Material material;

    final TrustManager[] managers;
    private final boolean isDefault;
    private final NativeLists lists;
    private final long edition;
    /** Not in the managers, which each connection holds on to. */
    private List<X509CRL> parsed;

    private Trust(Material material, TrustManager[] managers, boolean isDefault, NativeLists lists, long edition) {
        this.material = material;
        this.managers = managers;
        this.isDefault = isDefault;
        this.lists = lists;
        this.edition = edition;
    }

    /** Returns the store that the bundle was given, or null. */
    KeyStore ownStore() {
        return material == null || isDefault ? null : material.store;
    }

    synchronized List<X509CRL> lists() {
        if (parsed == null) {
            parsed = edition == 0 ? List.of() : lists.parse(edition);
        }
        return parsed;
    }

    /** Makes those of one bundle. Its calls never overlap. */
    static final class Factory {
        private final String label;
        private final TlsOptions options;
        private final boolean isDefault;
        private final boolean hasListStore;
        private final Activity activity;
        private volatile NativeLists lists;
        private volatile TrustManager[] inService = {};

        Factory(String label, TlsOptions options, Activity activity, boolean isDefault, boolean hasListStore) {
            this.label = label;
            this.options = options;
            this.activity = activity;
            this.isDefault = isDefault;
            this.hasListStore = hasListStore;
        }

        /** Takes over the library's handle. This comes before all that can refuse the candidate, or it would leak. */
        void adoptLists(Candidate candidate) {
            if (lists == null && candidate.edition != 0) {
                lists = new NativeLists(candidate.lists);
                announce(candidate.strictRevocation);
            }
        }

        void committed(Trust trust) {
            inService = trust.managers;
        }

        Trust next(Trust base, Material material, Candidate candidate) throws GeneralSecurityException, IOException {
            if (base != null && base.material == material && base.edition == candidate.edition) {
                return base;
            }
            KeyStore store = material == null ? null : material.store;
            if (candidate.edition == 0) {
                return new Trust(material, reporting(options.trustManagers(store)), isDefault, null, 0);
            }
            TrustManager[] usual = options.trustManagers(without(candidate.distrusted, store));
            if (hasListStore && Boolean.getBoolean("com.sun.net.ssl.checkRevocation")) {
                usual = withoutJvmRevocation(usual);
            }
            RevocationCheck check =
                    new RevocationCheck(lists, candidate.edition, hasListStore, () -> issuers(inService));
            TrustManager[] managers = CheckingTrustManager.around(usual, (sent, verifier, staples, engine) -> {
                check.check(sent, verifier, staples);
                activity.recordPeer(sent, engine);
            });
            return new Trust(material, managers, isDefault, lists, candidate.edition);
        }

        private TrustManager[] reporting(TrustManager[] usual) {
            return Arrays.stream(usual).allMatch(Activity::mayWrap)
                    ? CheckingTrustManager.around(
                            usual, (sent, verifier, staples, engine) -> activity.recordPeer(sent, engine))
                    : usual;
        }

        private void announce(boolean strict) {
            String fate = strict ? "is turned away" : "is admitted, unlike in the JVM. Strict revocation turns it away";
            Log.LOG.info(
                    "{}: revocation lists are enforced, also on the authorities in the trust store and against an OCSP"
                            + " response. A stapled response starts no online check of the rest of its chain. A peer"
                            + " whose issuer has no current list {}.",
                    label,
                    hasListStore && RevocationCheck.jvmAsksOnline() ? "is left to the JVM's online check" : fate);
        }

        /** The JVM's own checking does not see the lists, and would turn everybody away for want of one. */
        private TrustManager[] withoutJvmRevocation(TrustManager[] usual) throws GeneralSecurityException {
            Set<TrustAnchor> anchors = new HashSet<>();
            for (X509Certificate trusted : issuers(usual)) {
                anchors.add(new TrustAnchor(trusted, null));
            }
            TrustManagerFactory factory = options.trustManagerFactory();
            if (anchors.isEmpty() || !factory.getAlgorithm().equalsIgnoreCase("PKIX")) {
                return usual;
            }
            PKIXBuilderParameters parameters = new PKIXBuilderParameters(anchors, null);
            parameters.setRevocationEnabled(false);
            factory.init(new CertPathTrustManagerParameters(parameters));
            return factory.getTrustManagers();
        }

        private static List<X509Certificate> issuers(TrustManager[] managers) {
            List<X509Certificate> issuers = new ArrayList<>();
            for (TrustManager manager : managers) {
                if (manager instanceof X509TrustManager) {
                    Collections.addAll(issuers, ((X509TrustManager) manager).getAcceptedIssuers());
                }
            }
            return issuers;
        }

        /** Otherwise a peer could hide a revoked intermediate that is in the trust store, by not sending it. */
        private static KeyStore without(List<byte[]> distrusted, KeyStore trusted)
                throws GeneralSecurityException, IOException {
            if (distrusted.isEmpty()) {
                return trusted;
            }
            Set<ByteBuffer> dropped = new HashSet<>();
            for (byte[] der : distrusted) {
                dropped.add(ByteBuffer.wrap(der));
            }
            KeyStore kept = Material.emptyStore();
            for (String alias : Collections.list(trusted.aliases())) {
                Certificate certificate = trusted.getCertificate(alias);
                if (certificate != null && !dropped.contains(ByteBuffer.wrap(certificate.getEncoded()))) {
                    kept.setCertificateEntry(Integer.toString(kept.size()), certificate);
                }
            }
            return kept;
        }
    }
}
