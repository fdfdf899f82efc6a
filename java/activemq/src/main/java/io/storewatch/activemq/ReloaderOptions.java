package io.storewatch.activemq;

import io.storewatch.Reloader;
import java.time.Duration;

/** The properties that both beans pass on to their reloader. Null means that the user did not set one. */
record ReloaderOptions(Duration refreshWindow, Boolean fileEvents) {
    static final ReloaderOptions UNSET = new ReloaderOptions(null, null);

    ReloaderOptions withRefreshWindowMs(long millis) {
        return new ReloaderOptions(Duration.ofMillis(millis), fileEvents);
    }

    ReloaderOptions withFileEvents(boolean on) {
        return new ReloaderOptions(refreshWindow, on);
    }

    Reloader build(String name) {
        Reloader.Builder builder = Reloader.builder().name(name);
        if (refreshWindow != null) {
            builder.refreshWindow(refreshWindow);
        }
        if (fileEvents != null) {
            builder.fileEvents(fileEvents);
        }
        return builder.build();
    }
}
