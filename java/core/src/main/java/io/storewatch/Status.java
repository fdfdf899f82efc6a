package io.storewatch;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** How a bundle or a watched file stood at one moment. */
public final class Status {
    private final long generation;
    private final boolean inSync;
    private final StorewatchException lastError;
    private final Instant lastReload;
    private final long successes;
    private final long failures;
    private final Leaf leaf;
    private final List<String> listeners;
    private final Map<StoreKind, String> notFollowed;
    private final Map<StoreKind, String> unreadableByHost;

    Status(
            long generation,
            boolean inSync,
            StorewatchException lastError,
            Instant lastReload,
            long successes,
            long failures,
            Leaf leaf,
            Notes notes) {
        this.generation = generation;
        this.inSync = inSync;
        this.lastError = lastError;
        this.lastReload = lastReload;
        this.successes = successes;
        this.failures = failures;
        this.leaf = leaf;
        this.listeners = notes.listeners();
        this.notFollowed = notes.notFollowed();
        this.unreadableByHost = notes.unreadableByHost();
    }

    /** Returns the number of the generation in service, from 1. */
    public long generation() {
        return generation;
    }

    /** Returns false while the disk differs from what is served, so that a restart would hurt. */
    public boolean inSync() {
        return inSync;
    }

    /** Returns the refusal or failed callback that still stands. */
    public Optional<StorewatchException> lastError() {
        return Optional.ofNullable(lastError);
    }

    /** Returns when new content last went into service. The first load is not a reload. */
    public Optional<Instant> lastReload() {
        return Optional.ofNullable(lastReload);
    }

    /** Returns how often a store's new content went into service. */
    public long successes() {
        return successes;
    }

    /** Returns how many distinct bad states were reported. */
    public long failures() {
        return failures;
    }

    /** Returns, in alphabetical order, the listeners that the host has named with {@link Notes#setListeners}. */
    public List<String> listeners() {
        return listeners;
    }

    /** Returns the stores whose changes do not reach the bundle, each with the reason. */
    public Map<StoreKind, String> notFollowed() {
        return notFollowed;
    }

    /** Returns the stores that the host could not read without storewatch, each with the reason. */
    public Map<StoreKind, String> unreadableByHost() {
        return unreadableByHost;
    }

    @Override
    public String toString() {
        return "generation " + generation + (inSync ? ", in sync" : ", out of sync")
                + (lastError == null ? "" : ": " + lastError.getMessage());
    }

    Optional<Leaf> leaf() {
        return Optional.ofNullable(leaf);
    }

    /** The served leaf that expires first. */
    static final class Leaf {
        final String subject;
        final String serial;
        final String fingerprint;
        final Instant expiry;

        Leaf(String subject, String serial, String fingerprint, Instant expiry) {
            this.subject = subject;
            this.serial = serial;
            this.fingerprint = fingerprint;
            this.expiry = expiry;
        }
    }
}
