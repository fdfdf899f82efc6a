package io.storewatch.artemis;

import io.storewatch.Bundle;
import io.storewatch.Generation;
import io.storewatch.StoreKind;
import io.storewatch.Usage;
import io.storewatch.internal.LogText;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.KeyManagerFactory;
import org.apache.activemq.artemis.core.remoting.impl.ssl.SSLSupport;

/** Registers the bundle of one set of settings, with the checks that are particular to Artemis. */
final class BundleLoader {
    private final Settings settings;
    private final StoreFiles stores;
    private final boolean strict = SystemProperties.strict();
    private final boolean strictRevocation = SystemProperties.strictRevocation();
    private final Duration handover = SystemProperties.handover();
    private final boolean disconnect = SystemProperties.disconnect();
    private volatile boolean registered;
    // The checks of one bundle never overlap.
    private volatile Generation lastAccepted;
    private volatile Generation serving;

    /** How the first content of a new bundle is checked. */
    enum Start {
        /** Takes what Artemis would take, so that a broker which started before still starts. */
        LENIENT,
        /** For an acceptor's stores that an edit has just named: they must be able to serve. */
        CHECKED
    }

    private BundleLoader(Settings settings, StoreFiles stores) throws NotFollowedException {
        this.settings = settings;
        this.stores = stores;
    }

    /** Returns nothing if the settings name no store. */
    static Optional<BundleLoader> of(Settings settings) throws NotFollowedException {
        settings.requireHonoured();
        StoreFiles stores = StoreFiles.of(settings);
        return stores.isEmpty() ? Optional.empty() : Optional.of(new BundleLoader(settings, stores));
    }

    Bundle register(Bundle.Builder builder, boolean acceptor, Start start) {
        builder.keyStore(stores.keys())
                .trustStore(stores.trust())
                .revocationList(stores.revocations())
                // Naming it keeps the JVM's choice among several keys.
                .keyManagerAlgorithm(stores.keys() == null ? null : KeyManagerFactory.getDefaultAlgorithm())
                .strict(strict)
                // The property is for the whole JVM, and would shut every peer out where there are no lists.
                .strictRevocation(strictRevocation && stores.revocations() != null)
                .handover(handover)
                .disconnect(disconnect)
                .lastGoodDir(SystemProperties.lastGoodDir());
        if (acceptor) {
            builder.plays(Usage.SERVER);
        }
        if (start == Start.LENIENT) {
            builder.lenientStart();
        } else if (stores.keys() != null) {
            builder.validate(this::requireServableAtFirst);
        }
        if (settings.openSsl()) {
            builder.validate(this::requireUsableByOpenSsl);
        }
        if (stores.firstCertificateOnly() != null) {
            builder.onReload(generation -> warnOfIgnoredCertificates(stores.firstCertificateOnly()));
        }
        Bundle bundle = builder.register();
        registered = true;
        if (!settings.namesToken()) {
            noteIfOnlyStorewatchReads(bundle, StoreKind.KEY_STORE, "keystore");
            noteIfOnlyStorewatchReads(bundle, StoreKind.TRUST_STORE, "truststore");
        }
        return bundle;
    }

    /** A registration has nothing to compare with, so it would take what a reload refuses. */
    private void requireServableAtFirst(Generation candidate) throws CertificateException {
        if (registered) {
            return;
        }
        Leaves leaves = Leaves.of(candidate);
        leaves.requireCurrent();
        leaves.requireServerUsage();
        if (!TrialHandshake.succeeds(candidate, settings.openSsl())) {
            throw new CertificateException("no handshake succeeds with this key. Install an RSA or a P-256 key.");
        }
    }

    private void requireUsableByOpenSsl(Generation candidate) throws CertificateException {
        if (lastAccepted != null && lastAccepted.number() < candidate.number()) {
            serving = lastAccepted;
        }
        if (serving != null
                && !candidate.isForced()
                && !Leaves.of(candidate).keyTypes().equals(Leaves.of(serving).keyTypes())
                && !TrialHandshake.succeeds(candidate, true)
                && TrialHandshake.succeeds(serving, true)) {
            throw new CertificateException("sslProvider=OPENSSL cannot complete a handshake with this key."
                    + " Install an RSA or a P-256 key, or remove sslProvider.");
        }
        lastAccepted = candidate;
    }

    private void warnOfIgnoredCertificates(Path file) {
        try {
            if (Files.readString(file, StandardCharsets.ISO_8859_1).split("-----BEGIN CERTIFICATE", -1).length > 2) {
                Log.LOG.warn(
                        "With trustStoreType={}, only the first certificate of {} is trusted, as in Artemis itself."
                                + " Set trustStoreType=PEMCA to trust them all.",
                        settings.text("truststoreType"),
                        LogText.escape(file));
            }
        } catch (IOException e) {
            Log.LOG.debug("The trust store is being replaced, and will be looked at again.", e);
        }
    }

    private void noteIfOnlyStorewatchReads(Bundle bundle, StoreKind kind, String store) {
        try {
            if (settings.path(store) != null) {
                SSLSupport.loadKeystore(
                        settings.text(store + "Provider"),
                        settings.text(store + "Type"),
                        settings.path(store),
                        settings.text(store + "Password"));
            }
        } catch (Exception | LinkageError e) {
            // A bundle that began on its last good copy says nothing about what Artemis can read.
            if (bundle.status().inSync()) {
                bundle.notes()
                        .setUnreadableByHost(
                                kind,
                                "Artemis's own factory fails on it (" + Log.describe(e)
                                        + "). Name one file of the right type before you remove the jar.");
            }
        }
    }
}
