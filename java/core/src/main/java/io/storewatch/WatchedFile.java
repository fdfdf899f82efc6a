package io.storewatch;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;

/** A plain file, such as a list of users, that is followed as a store is. */
public final class WatchedFile implements AutoCloseable {
    private final String name;
    private final Handle handle;
    private final Supplier<Status> status;
    private final Supplier<byte[]> content;

    private WatchedFile(String name, Handle handle) {
        this.name = name;
        this.handle = handle;
        Notes none = new Notes(name, false);
        this.status = handle.query(id -> Bridge.status(id, none, 0));
        this.content = handle.query(Bridge::content);
    }

    /** Returns the name that it was registered under. */
    public String name() {
        return name;
    }

    /** Returns a copy of the last good content. */
    public byte[] current() {
        return content.get().clone();
    }

    /** Returns how the file stands now, or how it stood when it was closed. */
    public Status status() {
        return status.get();
    }

    /** Reads the file now and waits for the outcome. A refusal is in the answer, and is not thrown. */
    public List<ReloadResult> reload() {
        return Bridge.reload(handle.id(), file -> null);
    }

    /** Stops following the file. Closing again does nothing. */
    @Override
    public void close() {
        handle.close();
    }

    /** The callbacks of a watched file. Each call gets its own copy of the content. */
    public static final class Builder {
        private final Reloader reloader;
        private final String name;
        private final Path path;
        private final List<Callback<? super byte[]>> checks = new ArrayList<>();
        private final List<Callback<? super byte[]>> callbacks = new ArrayList<>();
        private boolean primaryOnly;

        Builder(Reloader reloader, String name, Path path) {
            this.reloader = reloader;
            this.name = name;
            this.path = path;
        }

        /** Adds a check that throws to refuse new content, as {@link Bundle.Builder#validate} does. */
        public Builder validate(Callback<? super byte[]> check) {
            checks.add(Objects.requireNonNull(check, "check"));
            return this;
        }

        /** Adds a callback for each new content, as {@link Bundle.Builder#onReload} does. */
        public Builder onReload(Callback<? super byte[]> callback) {
            callbacks.add(Objects.requireNonNull(callback, "callback"));
            return this;
        }

        /** Keeps the reload callbacks from running on a standby, and runs them at each promotion. */
        public Builder primaryOnly() {
            primaryOnly = true;
            return this;
        }

        /**
         * Reads the file and starts following it.
         *
         * @throws StorewatchException if it cannot be read or a callback throws; nothing is left behind
         */
        public WatchedFile register() {
            Handle owner = reloader.handle();
            Handle handle = owner.child();
            WatchedFile file = new WatchedFile(name, handle);
            handle.open(group -> Bridge.openFile(owner.id(), name, path, primaryOnly, checks, callbacks, group));
            Jmx.register(handle, reloader.objectName("File"), name, new Beans.FileBean(file::status, file::reload));
            return file;
        }
    }
}
