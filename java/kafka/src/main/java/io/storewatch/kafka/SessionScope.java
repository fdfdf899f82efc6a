package io.storewatch.kafka;

import io.storewatch.Generation;
import io.storewatch.internal.Tracker;
import java.util.Map;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/**
 * The connections that may resume each other's TLS sessions: those of one client, one outgoing channel or one listener.
 * A bundle's own context would let a session made under the settings of one be resumed under those of another.
 */
final class SessionScope {
    private final BundleSettings settings;
    private volatile Map.Entry<Generation, SSLContext> made;

    SessionScope(BundleSettings settings) {
        this.settings = settings;
    }

    synchronized SSLContext context(Generation generation) {
        Map.Entry<Generation, SSLContext> current = made;
        if (current == null || !current.getKey().equals(generation)) {
            KeyManager[] keys = generation.keyManagers();
            TrustManager[] trust = generation.trustManagers();
            // On TLS 1.3, Kafka takes an exception before the first data for a fatal error of authentication.
            current = Map.entry(
                    generation,
                    Tracker.of(generation).context(() -> settings.newContext(keys, trust), Tracker.Ending.CLOSED));
            made = current;
        }
        return current.getValue();
    }

    /** Keeps an idle channel from holding on to replaced keys and lists. */
    void dropUnlessOf(Generation generation) {
        Map.Entry<Generation, SSLContext> current = made;
        if (current != null && !current.getKey().equals(generation)) {
            made = null;
        }
    }
}
