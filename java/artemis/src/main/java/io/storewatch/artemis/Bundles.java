package io.storewatch.artemis;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.StorewatchException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The JVM's bundles, one for each distinct set of settings.
 *
 * <p>None is ever closed. Artemis does not say when an acceptor lets go of its context, and a server that restarts in
 * place, as a backup does at failback, must find the last good stores still here.
 */
final class Bundles {
    private static final String WINDOW = "security.store.refresh.window.ms";
    private static final String EVENTS = "security.store.file.events.enable";

    private static final Map<Settings, Bundle> BUNDLES = new ConcurrentHashMap<>();
    /** A lock for each, so that a hung mount holds up its own connections alone. */
    private static final Map<Settings, Object> LOCKS = new ConcurrentHashMap<>();

    private static final Set<String> NAMES = ConcurrentHashMap.newKeySet();
    private static Reloader reloader;
    /** Kept, or each connection of a connector would unpack the native library again. */
    private static String whyNoReloader;

    private Bundles() {}

    /** Returns the bundle that is already followed for these settings, or null. */
    static Bundle find(Settings settings) {
        return BUNDLES.get(settings);
    }

    /** Returns the bundle for these settings, or null if they name no store. */
    static Bundle follow(Settings settings) throws Unwatchable {
        synchronized (LOCKS.computeIfAbsent(settings, unused -> new Object())) {
            Bundle known = find(settings);
            if (known != null) {
                return known;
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
                BUNDLES.put(settings, bundle);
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
