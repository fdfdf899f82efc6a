package io.storewatch;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.management.ObjectName;

/**
 * Watches any number of bundles and plain files, on one daemon thread.
 *
 * <pre>{@code
 * try (Reloader reloader = Reloader.builder().build()) {
 *     Bundle bundle = reloader.bundle("internal")
 *             .keyStore(Store.at(keyPath).password(secret))
 *             .trustStore(Store.at(trustPath))
 *             .register();
 *     serve(bundle.sslContext());
 * }
 * }</pre>
 *
 * <p>A reloader and its bundles live until they are closed, referenced or not. They do not keep the JVM alive. A call
 * that fails throws {@link StorewatchException}.
 */
public final class Reloader implements AutoCloseable {
    /** The thread ends at once after a close, unless a callback holds it. */
    private static final long THREAD_END_MS = 1000;

    private final Handle handle = new Handle();
    private final Supplier<Role> role = handle.query(Bridge::role);
    private final Supplier<Duration> refreshWindow = handle.query(Bridge::refreshWindow);
    private final Supplier<Boolean> eventsWorking = handle.query(Bridge::eventsWorking);
    private final Supplier<Long> lastCheckAgeMs = handle.query(Bridge::lastCheckAgeMs);
    private final Map<String, Notes> notesByBundle = new ConcurrentHashMap<>();
    private final Housekeeper housekeeper = new Housekeeper();
    private final String name;
    private final Thread thread;

    private Reloader(Builder options) {
        handle.open(group -> Bridge.openReloader(options.refreshWindow, options.timeout, options.fileEvents, group));
        try {
            handle.onRelease(housekeeper::stop);
            Meters.register();
            name = Jmx.register(handle, "type=Reloader", options.name, new Beans.ReloaderBean(this));
            thread = new Upcalls.OwnThread(this::drive, "storewatch-" + name);
            thread.start();
        } catch (RuntimeException | Error e) {
            handle.close();
            throw e;
        }
    }

    /** Returns a builder with the defaults. */
    public static Builder builder() {
        return new Builder();
    }

    /** Starts to describe a bundle. The name appears in logs and in its MBean. */
    public Bundle.Builder bundle(String name) {
        return new Bundle.Builder(this, Objects.requireNonNull(name, "name"));
    }

    /** Starts to describe a plain file to follow. */
    public WatchedFile.Builder file(String name, Path path) {
        return new WatchedFile.Builder(
                this, Objects.requireNonNull(name, "name"), Objects.requireNonNull(path, "path"));
    }

    /** Returns the role, which is primary at first. */
    public Role role() {
        return role.get();
    }

    /**
     * Reads every file and gives each primary-only callback the newest good content, changed or not. Call it before
     * opening ports. A refused store is in the answer, and its last good content is used.
     *
     * @throws StorewatchException if a callback fails; the role then stays standby
     */
    public List<ReloadResult> promote() {
        return Bridge.promote(handle.id(), notesByBundle::get);
    }

    /** Becomes a standby. When this returns, no primary-only callback is running or will start. */
    public void demote() {
        Bridge.demote(handle.id());
    }

    /** Adds a callback for each promotion and demotion. */
    public Subscription onRoleChange(Callback<? super Role> callback) {
        Objects.requireNonNull(callback, "callback");
        return Subscription.add(handle, group -> Bridge.onRoleChange(handle.id(), callback, group));
    }

    /** Reads every file now and waits for the outcome. A refused store is in the answer, and is not thrown. */
    public List<ReloadResult> reload() {
        return Bridge.reload(handle.id(), notesByBundle::get);
    }

    /**
     * As {@link #reload()}, past the rules that only compare the files with what is in service. It is logged as a
     * warning. A file that is bad in itself is still refused.
     */
    public List<ReloadResult> forceReload() {
        return Bridge.forceReload(handle.id(), notesByBundle::get);
    }

    /** Returns the longest time between two reads of a file. */
    public Duration refreshWindow() {
        return refreshWindow.get();
    }

    /** Changes the refresh window at once. It must be at least 100 ms. */
    public void setRefreshWindow(Duration window) {
        Bridge.setRefreshWindow(handle.id(), Objects.requireNonNull(window, "window"));
    }

    /**
     * Closes every bundle and file, and waits for running callbacks unless it is called from one. Their last
     * generations stay in service. Closing again does nothing.
     */
    @Override
    public void close() {
        handle.close();
        if (!thread.equals(Thread.currentThread()) && !JvmExit.isExiting(thread)) {
            try {
                thread.join(THREAD_END_MS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    Handle handle() {
        return handle;
    }

    Housekeeper housekeeper() {
        return housekeeper;
    }

    boolean eventsWorking() {
        return eventsWorking.get();
    }

    long lastCheckAgeMs() {
        return lastCheckAgeMs.get();
    }

    /** Has the reloader's own answers show a bundle's notes, for as long as that is open. */
    void showNotes(String bundle, Notes notes, Handle lifetime) {
        notesByBundle.put(bundle, notes);
        lifetime.onRelease(() -> notesByBundle.remove(bundle, notes));
    }

    /** The leading keys of the MBean name of a bundle or file. */
    String objectName(String type) {
        return "type=" + type + ",reloader=" + ObjectName.quote(name);
    }

    private void drive() {
        try {
            Bridge.run(handle.id());
        } catch (StorewatchException e) {
            if (e.code() != ErrorCode.CLOSED) {
                Log.LOG.error("Stores are no longer reloaded. Those in service stay in effect.", e);
            }
        }
    }

    /** The options of a reloader. */
    public static final class Builder {
        private String name = "default";
        private Duration refreshWindow;
        private Duration timeout;
        private boolean fileEvents = true;

        private Builder() {}

        /** Names the MBean and the thread. A name that is taken gets a number. The default is {@code default}. */
        public Builder name(String name) {
            this.name = Objects.requireNonNull(name, "name");
            return this;
        }

        /** Has every file read at least this often, events or not. The default is five minutes, the least 100 ms. */
        public Builder refreshWindow(Duration refreshWindow) {
            this.refreshWindow = Objects.requireNonNull(refreshWindow, "refreshWindow");
            return this;
        }

        /** Switches file events on, which is the default, or off, which leaves the refresh window alone at work. */
        public Builder fileEvents(boolean fileEvents) {
            this.fileEvents = fileEvents;
            return this;
        }

        /** Bounds each call that waits for files or callbacks, which then fails with {@link ErrorCode#TIMED_OUT}. */
        public Builder timeout(Duration timeout) {
            this.timeout = Objects.requireNonNull(timeout, "timeout");
            return this;
        }

        /**
         * Starts the reloader.
         *
         * @throws StorewatchException if an option is out of range, or the native library does not load
         */
        public Reloader build() {
            NativeLibrary.load();
            return new Reloader(this);
        }
    }
}
