package io.storewatch.artemis;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.StorewatchException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;

/**
 * The JVM's bundles, one for each distinct set of settings.
 *
 * <p>One is closed only when its acceptors have all been replaced. Artemis does not say when an acceptor lets go of its
 * context, and a server that restarts in place, as a backup does at failback, must find the last good stores here.
 */
final class Bundles {
    private static final String WINDOW = "security.store.refresh.window.ms";
    private static final String EVENTS = "security.store.file.events.enable";

    private static final Map<Settings, Shared> BUNDLES = new ConcurrentHashMap<>();
    /** A lock for each, so that a hung mount holds up its own connections alone. */
    private static final Map<Settings, Object> LOCKS = new ConcurrentHashMap<>();

    private static final Set<String> NAMES = ConcurrentHashMap.newKeySet();
    private static Reloader reloader;
    /** Kept, or each connection of a connector would unpack the native library again. */
    private static String whyNoReloader;

    private record Shared(Bundle bundle, Set<Endpoint> users) {}

    private Bundles() {}

    static boolean isFollowed(Settings settings) {
        return BUNDLES.containsKey(settings);
    }

    /**
     * Lets go of the stores that this acceptor had before {@code broker.xml} was edited. They would otherwise alert
     * for ever once their file is deleted or has another password. Artemis stops the old acceptor first, so an address
     * that is still taken is that of another acceptor, which needs its stores.
     */
    static void releaseReplaced(Endpoint acceptor, Settings current) {
        BUNDLES.forEach((settings, shared) -> {
            if (settings.equals(current) || !shared.users().contains(acceptor) || !acceptor.isVacant()) {
                return;
            }
            synchronized (LOCKS.get(settings)) {
                if (shared.users().remove(acceptor) && shared.users().isEmpty()) {
                    BUNDLES.remove(settings);
                    close(shared.bundle());
                }
            }
        });
    }

    /** Returns the bundle for these settings, or null if they name no store. */
    static Bundle follow(Settings settings, Endpoint user) throws Unwatchable {
        synchronized (LOCKS.computeIfAbsent(settings, unused -> new Object())) {
            Shared known = BUNDLES.get(settings);
            if (known != null) {
                known.users().add(user);
                return known.bundle();
            }
            settings.requireHonoured();
            StoreFiles stores = StoreFiles.of(settings);
            if (stores.isEmpty()) {
                return null;
            }
            Reloader shared = reloader();
            String name = takeName(settings);
            try {
                Bundle bundle = shared.bundle(name)
                        .keyStore(stores.keys())
                        .trustStore(stores.trust())
                        .revocationList(stores.revocations())
                        .lenientStart()
                        .register();
                BUNDLES.put(settings, new Shared(bundle, new CopyOnWriteArraySet<>(Set.of(user))));
                return bundle;
            } catch (StorewatchException e) {
                NAMES.remove(name);
                throw new Unwatchable(e.getMessage(), e);
            }
        }
    }

    static synchronized Reloader reloader() throws Unwatchable {
        if (whyNoReloader != null) {
            throw new Unwatchable(whyNoReloader);
        }
        if (reloader == null) {
            Reloader.Builder builder = Reloader.builder().name("artemis");
            String window = property(WINDOW, "[1-9]\\d{2,17}", "a number of milliseconds, at least 100");
            if (window != null) {
                builder.refreshWindow(Duration.ofMillis(Long.parseLong(window)));
            }
            builder.fileEvents(!"false".equalsIgnoreCase(property(EVENTS, "(?i)true|false", "true or false")));
            try {
                reloader = builder.build();
            } catch (StorewatchException e) {
                whyNoReloader = e.getMessage();
                throw new Unwatchable(whyNoReloader, e);
            }
        }
        return reloader;
    }

    private static void close(Bundle bundle) {
        try {
            bundle.close();
            NAMES.remove(bundle.name());
        } catch (StorewatchException e) {
            Log.LOG.warn("The replaced stores of {} could not be closed.", Log.text(bundle.name()), e);
        }
    }

    private static String property(String name, String form, String expected) throws Unwatchable {
        String value = System.getProperty(name);
        if (value != null && !value.matches(form)) {
            throw new Unwatchable("the system property " + name + " is \"" + value + "\". Make it " + expected + ".");
        }
        return value;
    }

    /** The file name of the key store, else of the trust store, numbered if it is taken. */
    private static String takeName(Settings settings) {
        String path = settings.path("keystore") == null ? settings.path("truststore") : settings.path("keystore");
        String wanted = path == null ? "PKCS11" : path.substring(path.lastIndexOf('/') + 1);
        String name = wanted;
        for (int number = 2; !NAMES.add(name); number++) {
            name = wanted + "-" + number;
        }
        return name;
    }
}
