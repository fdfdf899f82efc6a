package io.storewatch;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** How a bundle or a watched file stood at one moment. */
public final class Status {
    private final Document document;
    private final Peers peers;
    private final List<String> listeners;
    private final Map<StoreKind, String> notFollowed;
    private final Map<StoreKind, String> unreadableByHost;

    Status(Document document, Notes notes) {
        this.document = document;
        this.peers = new Peers(document.peers, notes.peersNotTracked());
        this.listeners = notes.listeners();
        this.notFollowed = notes.notFollowed();
        this.unreadableByHost = notes.unreadableByHost();
    }

    /** Returns the number of the generation in service, from 1. */
    public long generation() {
        return document.generation;
    }

    /** Returns false while the disk differs from what is served, so that a restart would hurt. */
    public boolean inSync() {
        return document.inSync;
    }

    /** Returns the refusal or failed callback that still stands. */
    public Optional<StorewatchException> lastError() {
        return Optional.ofNullable(document.lastError);
    }

    /** Returns when new content last went into service. The first load is not a reload. */
    public Optional<Instant> lastReload() {
        return Optional.ofNullable(document.lastReload);
    }

    /** Returns how often a store's new content went into service. */
    public long successes() {
        return document.successes;
    }

    /** Returns how many distinct bad states were reported. */
    public long failures() {
        return document.failures;
    }

    /** Returns when the first expires of the served certificates and the issuers that they need. */
    public Optional<Instant> chainExpiry() {
        return Optional.ofNullable(document.chainExpiry);
    }

    /**
     * Returns when the first expires of the trusted authorities that are in use: those of the served certificates, and
     * those of the peers seen since the bundle was registered.
     */
    public Optional<Instant> authorityExpiry() {
        return Optional.ofNullable(document.authorityExpiry);
    }

    /** Returns when the first of the revocation lists is due to be replaced. */
    public Optional<Instant> nextListUpdate() {
        return Optional.ofNullable(document.nextListUpdate);
    }

    /** Returns why the last good copy is not up to date, if the bundle keeps one and it is not. */
    public Optional<StorewatchException> lastGoodError() {
        return Optional.ofNullable(document.lastGoodError);
    }

    /** Returns the certificates that it serves and trusts. A watched file has none. */
    public Inventory served() {
        return document.served;
    }

    /** Returns what its files hold, if that differs. A store that cannot be read gives no certificates. */
    public Optional<Inventory> onDisk() {
        return Optional.ofNullable(document.onDisk);
    }

    /** Returns the step that a handover waits for. Meanwhile the bundle is not in sync, and has no error. */
    public Optional<Handover> handover() {
        return Optional.ofNullable(document.handover);
    }

    /** Returns who is connected through the bundle, and who has been. */
    public Peers peers() {
        return peers;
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
        return "generation " + generation() + (inSync() ? ", in sync" : ", out of sync")
                + lastError().map(error -> ": " + error.getMessage()).orElse("");
    }

    /** The served leaf that expires first. */
    Optional<CertificateInfo> leaf() {
        return served().leaves().stream().min(Comparator.comparing(CertificateInfo::expiry));
    }

    /** What the library says. Null stands for none. */
    static final class Document {
        long generation;
        boolean inSync;
        StorewatchException lastError;
        Instant lastReload;
        long successes;
        long failures;
        Instant chainExpiry;
        Instant authorityExpiry;
        Instant nextListUpdate;
        StorewatchException lastGoodError;
        Inventory served;
        Inventory onDisk;
        Handover handover;
        Peers.Document peers;
    }
}
