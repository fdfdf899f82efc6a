package io.storewatch;

import io.storewatch.internal.LogText;
import io.storewatch.internal.Tracker;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedKeyManager;

/**
 * Puts one bundle's generations into service in the JVM. All the work is done while a candidate can still be refused,
 * so that the swap is one write.
 */
final class Installer {
    private final String label;
    private final TlsOptions options;
    private final BundleTracker tracker;
    private final JvmReader keyReader;
    private final JvmReader trustReader;
    private final Activity activity;
    private final KeyProbe probe;
    private final Trust.Factory trustFactory;
    private volatile Generation prepared;
    private volatile List<String> preparedWarnings;
    private volatile Generation current;

    Installer(BundleSettings settings, TlsOptions options, BundleTracker tracker, boolean followsDefaultTrust) {
        this.label = "bundle \"" + LogText.escape(settings.name) + "\"";
        this.options = options;
        this.tracker = tracker;
        this.activity = new Activity(tracker.connections.expiry);
        this.keyReader = firstReader(settings.keyStore);
        this.trustReader = firstReader(settings.trustStore);
        this.probe = new KeyProbe(options);
        this.trustFactory =
                new Trust.Factory(label, options, activity, followsDefaultTrust, !settings.revocationList.isEmpty());
    }

    Generation current() {
        return current;
    }

    Activity activity() {
        return activity;
    }

    /** Tells a callback of the host about the generation that the library names. */
    Callback<Long> byId(Callback<? super Generation> callback) {
        return id -> {
            try {
                callback.accept(find(id));
            } finally {
                tracker.callbackEnded();
            }
        };
    }

    void prepare(Candidate candidate) {
        trustFactory.adoptLists(candidate);
        try {
            prepared = build(candidate, current);
            preparedWarnings = candidate.warnings;
        } catch (StorewatchException e) {
            throw e;
        } catch (GeneralSecurityException | IOException | RuntimeException e) {
            throw new StorewatchException(
                    ErrorCode.REJECTED,
                    "the JVM cannot use it (" + e + "). Check the TLS options and the JVM's security providers.",
                    e);
        }
    }

    /** Either fails and changes nothing, or swaps. The settings that the host made for sessions are kept. */
    synchronized void commit(long id) {
        Generation next = find(id);
        if (current != null) {
            SessionSettings.copy(current.sslContext(), next.sslContext());
        }
        for (String warning : preparedWarnings) {
            Log.LOG.warn("{}: {}", label, warning);
        }
        trustFactory.committed(next.trust);
        current = next;
    }

    private Generation find(long id) {
        Generation serving = current;
        Generation found = serving != null && serving.id == id ? serving : prepared;
        if (found == null || found.id != id) {
            throw new StorewatchException(ErrorCode.INTERNAL, "the generation is unknown to the JVM. Reload again.");
        }
        return found;
    }

    private Generation build(Candidate candidate, Generation base) throws GeneralSecurityException, IOException {
        Material keys = material(candidate.keys, keyReader, base == null ? null : base.keys);
        KeyManager[] keyManagers =
                base != null && keys == base.keys ? base.keyManagers() : keyManagers(keys, candidate.serverNames);
        if (base != null && keys != base.keys && !candidate.forced) {
            probe.requireUsable(keys, base.keys);
        }
        Material trusted = material(candidate.trust, trustReader, base == null ? null : base.trust.material);
        Trust trust = trustFactory.next(base == null ? null : base.trust, trusted, candidate);
        SSLContext first = options.context(keyManagers, trust.managers);
        SSLContext context =
                tracker.context(maker(first, options, keyManagers, trust.managers), Tracker.Ending.ANY_HOST);
        return new Generation(candidate, keys, keyManagers, trust, context);
    }

    /** Gives the context that has been made already, and then others like it. */
    private static Supplier<SSLContext> maker(
            SSLContext first, TlsOptions options, KeyManager[] keys, TrustManager[] trust) {
        AtomicReference<SSLContext> unused = new AtomicReference<>(first);
        return () -> {
            try {
                SSLContext made = unused.getAndSet(null);
                return made == null ? options.context(keys, trust) : made;
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        };
    }

    private KeyManager[] keyManagers(Material keys, Map<String, List<String>> serverNames)
            throws GeneralSecurityException {
        KeyManager[] managers = (keys == null ? options.keyManagers(null, null) : keys.keyManagers(options)).clone();
        Map<String, List<String>> names = options.choosesKeyByServerName() ? serverNames : Map.of();
        for (int i = 0; i < managers.length; i++) {
            if (managers[i] instanceof X509ExtendedKeyManager && Activity.mayWrap(managers[i])) {
                managers[i] = new BundleKeyManager((X509ExtendedKeyManager) managers[i], names, activity);
            }
        }
        return managers;
    }

    /** The JVM's own object serves only a store that has one source. */
    private static JvmReader firstReader(List<BundleSettings.Source> store) {
        return store.isEmpty() ? null : store.get(0).reader;
    }

    private static Material material(Candidate.Content content, JvmReader reader, Material inService)
            throws GeneralSecurityException, IOException {
        if (content.form == Candidate.Form.ABSENT) {
            return null;
        }
        if (content.form == Candidate.Form.UNCHANGED) {
            return inService;
        }
        return content.form == Candidate.Form.READ_BY_JVM
                ? reader.reading(content.token)
                : Material.of(content.entries, content.fromJks);
    }
}
