package io.storewatch.artemis;

import io.storewatch.Reloader;
import java.nio.file.Path;
import java.time.Duration;

/** The options that apply to the whole JVM. A mistyped value leaves the stores to Artemis, with a warning. */
final class SystemProperties {
    static final String STRICT_REVOCATION = "security.store.revocation.strict.enable";

    private static final String STRICT = "security.store.strict.enable";
    private static final String LAST_GOOD_DIR = "security.store.last.good.dir";
    private static final String HANDOVER = "security.store.handover.ms";
    private static final String DISCONNECT = "security.store.disconnect.enable";
    private static final String WINDOW = "security.store.refresh.window.ms";
    private static final String EVENTS = "security.store.file.events.enable";

    private SystemProperties() {}

    static Reloader.Builder reloader() throws NotFollowedException {
        Reloader.Builder builder = Reloader.builder().fileEvents(flag(EVENTS, true));
        String window = property(WINDOW, "[1-9]\\d{2,17}", "a number of milliseconds, at least 100");
        return window == null ? builder : builder.refreshWindow(Duration.ofMillis(Long.parseLong(window)));
    }

    static boolean strict() throws NotFollowedException {
        return flag(STRICT, false);
    }

    /** Returns null if no copies are kept. */
    static Path lastGoodDir() {
        String folder = System.getProperty(LAST_GOOD_DIR, "");
        return folder.isBlank() ? null : Path.of(folder).toAbsolutePath();
    }

    static boolean strictRevocation() throws NotFollowedException {
        return flag(STRICT_REVOCATION, false);
    }

    static Duration handover() throws NotFollowedException {
        String millis = property(HANDOVER, "\\d{1,18}", "a number of milliseconds, or 0 for no handover");
        return millis == null ? Duration.ZERO : Duration.ofMillis(Long.parseLong(millis));
    }

    static boolean disconnect() throws NotFollowedException {
        return flag(DISCONNECT, false);
    }

    private static boolean flag(String name, boolean unset) throws NotFollowedException {
        String value = property(name, "(?i)true|false", "true or false");
        return value == null ? unset : Boolean.parseBoolean(value);
    }

    private static String property(String name, String form, String expected) throws NotFollowedException {
        String value = System.getProperty(name);
        if (value != null && !value.matches(form)) {
            throw new NotFollowedException(
                    "the system property " + name + " is \"" + value + "\". Make it " + expected + ".");
        }
        return value;
    }
}
