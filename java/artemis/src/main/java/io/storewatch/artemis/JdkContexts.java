package io.storewatch.artemis;

import io.storewatch.Bundle;
import io.storewatch.Generation;
import io.storewatch.internal.Tracker;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;

/**
 * Makes the contexts of {@code sslProvider=JDK}.
 *
 * <p>Artemis gives each acceptor and each outgoing connection a context of its own, and so must we: a resumed session
 * brings along the server name, and the outcome of the checks, of the connection that began it.
 */
final class JdkContexts {
    private JdkContexts() {}

    /** Returns a context that follows the generations, and shares its sessions with no other. */
    static SSLContext following(Supplier<Bundle> bundle) {
        Supplier<Generation> current = () -> bundle.get().current();
        return Tracker.of(current.get()).following(new PerGeneration<>(current, JdkContexts::tracked));
    }

    /** Netty keeps a channel open when its engine reports that it is closed, and closes it when the engine throws. */
    private static SSLContext tracked(Generation generation) {
        return Tracker.of(generation).context(() -> create(generation), Tracker.Ending.EXCEPTION);
    }

    private static SSLContext create(Generation generation) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(generation.keyManagers(), generation.trustManagers(), new SecureRandom());
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("The JVM cannot make a TLS context.", e);
        }
    }
}
