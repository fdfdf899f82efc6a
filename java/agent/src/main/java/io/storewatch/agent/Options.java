package io.storewatch.agent;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.Store;
import io.storewatch.StoreKind;
import java.nio.file.Path;
import java.time.Duration;

/** The system properties, as they are when the JVM starts. A mistyped value is an {@link IllegalArgumentException}. */
final class Options {
    private static final String PREFIX = "security.store.";
    private static final Duration LONGEST = Duration.ofDays(365);

    /** How long the program has to load a named file before that is reported. */
    final Duration patience = time("agent.wait.ms", 0, Duration.ofMinutes(1));

    final boolean disconnect = flag("disconnect.enable", false);
    private final Path revocationList = path("revocation.list.location");
    private final Path listedTrustStore = path("revocation.truststore.location");

    private final Duration window = time("refresh.window.ms", 100, null);
    private final boolean fileEvents = flag("file.events.enable", true);
    private final boolean strict = flag("strict.enable", false);
    private final boolean strictRevocation = flag("revocation.strict.enable", false);
    private final Path lastGoodDir = path("last.good.dir");
    private final Duration handover = time("handover.ms", 0, null);

    Reloader.Builder reloader() {
        Reloader.Builder builder = Reloader.builder().name("agent").fileEvents(fileEvents);
        return window == null ? builder : builder.refreshWindow(window);
    }

    Bundle.Builder describe(Bundle.Builder bundle, StoreKind kind, Store store, Path file) {
        Path list = revocationListOf(file);
        bundle.lenientStart()
                .defaultTrust(false)
                .strict(strict)
                .lastGoodDir(lastGoodDir)
                .handover(handover);
        return kind == StoreKind.KEY_STORE
                ? bundle.keyStore(store)
                : bundle.trustStore(store)
                        .trustManagerAlgorithm("PKIX")
                        .revocationList(list == null ? null : Store.at(list))
                        .strictRevocation(strictRevocation && list != null)
                        .disconnect(disconnect);
    }

    /** Returns null if no list applies to that trust store. */
    Path revocationListOf(Path trustStore) {
        boolean applies =
                listedTrustStore == null || listedTrustStore.normalize().equals(trustStore.normalize());
        return applies ? revocationList : null;
    }

    private static boolean flag(String name, boolean unset) {
        String value = property(name);
        if (value != null && !value.matches("(?i)true|false")) {
            throw mistyped(name, "true or false");
        }
        return value == null ? unset : Boolean.parseBoolean(value);
    }

    private static Duration time(String name, long least, Duration unset) {
        String value = property(name);
        if (value == null) {
            return unset;
        }
        long millis = value.matches("\\d{1,18}") ? Long.parseLong(value) : -1;
        if (millis < least || millis > LONGEST.toMillis()) {
            throw mistyped(name, "a number of milliseconds, from " + least + " up to 365 days");
        }
        return Duration.ofMillis(millis);
    }

    private static Path path(String name) {
        String value = property(name);
        return value == null ? null : Path.of(value).toAbsolutePath();
    }

    private static String property(String name) {
        String value = System.getProperty(PREFIX + name, "").strip();
        return value.isEmpty() ? null : value;
    }

    private static IllegalArgumentException mistyped(String name, String expected) {
        return new IllegalArgumentException(
                "the system property " + PREFIX + name + " is \"" + property(name) + "\". Make it " + expected + ".");
    }
}
