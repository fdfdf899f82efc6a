package io.storewatch.activemq;

import io.storewatch.Reloader;
import java.time.Duration;
import java.util.Objects;

/** The properties that both beans pass on to their reloader. Null means that the user did not set one. */
final class ReloaderOptions {
    static final ReloaderOptions UNSET = new ReloaderOptions(null, null);

    private static final long LEAST_WINDOW_MS = 100;
    private static final long DEFAULT_WINDOW_MS = Duration.ofMinutes(5).toMillis();

    private final Duration refreshWindow;
    private final Boolean fileEvents;

    private ReloaderOptions(Duration refreshWindow, Boolean fileEvents) {
        this.refreshWindow = refreshWindow;
        this.fileEvents = fileEvents;
    }

    Duration refreshWindow() {
        return refreshWindow;
    }

    ReloaderOptions withRefreshWindowMs(long millis) {
        return new ReloaderOptions(Duration.ofMillis(millis), fileEvents);
    }

    /** Takes the period of ActiveMQ's own poll for the window, unless the default is shorter. */
    ReloaderOptions withCheckPeriodMs(long millis) {
        return withRefreshWindowMs(Math.max(LEAST_WINDOW_MS, Math.min(millis, DEFAULT_WINDOW_MS)));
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

    @Override
    public boolean equals(Object other) {
        return other instanceof ReloaderOptions
                && Objects.equals(refreshWindow, ((ReloaderOptions) other).refreshWindow)
                && Objects.equals(fileEvents, ((ReloaderOptions) other).fileEvents);
    }

    @Override
    public int hashCode() {
        return Objects.hash(refreshWindow, fileEvents);
    }
}
