package io.storewatch;

import io.storewatch.internal.LogText;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;

/**
 * What a host knows about a bundle and storewatch cannot find out. It shows in {@link Status}, in the bundle's MBean
 * and in the answer of a reload. Any thread may call these methods, callbacks too.
 */
public final class Notes {
    /** Its trust store is the JVM's default, which the host did not ask for. */
    final boolean followsDefaultTrust;

    private final String bundle;
    private volatile List<String> listeners = List.of();
    private volatile Map<StoreKind, String> notFollowed = Map.of();
    private volatile Map<StoreKind, String> unreadableByHost = Map.of();
    private volatile String peersNotTracked;

    Notes(String bundle, boolean followsDefaultTrust) {
        this.followsDefaultTrust = followsDefaultTrust;
        this.bundle = bundle;
    }

    /** Names the listeners, acceptors or connectors that the bundle serves, in place of those named before. */
    public void setListeners(Collection<String> names) {
        listeners = List.copyOf(new TreeSet<>(names));
    }

    /**
     * Says that changes to a store do not reach the bundle, for example because the host read its file only once.
     *
     * @param reason sentences that give the cause and the remedy, and are logged once; null withdraws the note
     */
    public synchronized void setNotFollowed(StoreKind store, String reason) {
        notFollowed = with(notFollowed, store, reason, "is not followed");
    }

    /**
     * Says that the host would fail to read a store if storewatch were removed.
     *
     * @param reason sentences that give the cause and the remedy, and are logged once; null withdraws the note
     */
    public synchronized void setUnreadableByHost(StoreKind store, String reason) {
        unreadableByHost = with(unreadableByHost, store, reason, "can be read only with storewatch");
    }

    /**
     * Says that some connections with these stores do not pass through the bundle, so that its peers are incomplete.
     *
     * @param reason sentences that give the cause; null withdraws the note
     */
    public void setPeersNotTracked(String reason) {
        peersNotTracked = reason == null ? null : LogText.escape(reason);
    }

    String peersNotTracked() {
        return peersNotTracked;
    }

    List<String> listeners() {
        return listeners;
    }

    Map<StoreKind, String> notFollowed() {
        return notFollowed;
    }

    Map<StoreKind, String> unreadableByHost() {
        return unreadableByHost;
    }

    private Map<StoreKind, String> with(Map<StoreKind, String> notes, StoreKind store, String reason, String finding) {
        Map<StoreKind, String> changed = new EnumMap<>(StoreKind.class);
        changed.putAll(notes);
        changed.remove(Objects.requireNonNull(store, "store"));
        if (reason != null) {
            String line = LogText.escape(reason);
            changed.put(store, line);
            if (!line.equals(notes.get(store))) {
                Log.LOG.warn("bundle \"{}\": the {} {}: {}", LogText.escape(bundle), store.inWords(), finding, line);
            }
        }
        return Collections.unmodifiableMap(changed);
    }
}
