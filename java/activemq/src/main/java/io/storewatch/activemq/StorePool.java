package io.storewatch.activemq;

import io.storewatch.Bundle;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/**
 * The stores of one build of a broker. They outlive it, so that the next build takes over those whose settings have not
 * changed, with their last good generation. Each goes to one {@code sslContext} only, since ActiveMQ's own contexts
 * share no sessions.
 */
final class StorePool implements AutoCloseable {
    private final List<Entry> held = new CopyOnWriteArrayList<>();
    /** The entries of the previous build that no context has taken yet. */
    private final List<Entry> offered = new ArrayList<>();

    private final List<Runnable> reopenings = new ArrayList<>();
    private final boolean hasPredecessor;

    private static final class Entry {
        final List<?> settings;
        final FollowedStores stores;

        Entry(List<?> settings, FollowedStores stores) {
            this.settings = settings;
            this.stores = stores;
        }
    }

    /** The previous pool is null for the first build. */
    StorePool(StorePool previous) {
        if (previous != null) {
            previous.held.forEach(entry -> offered.add(new Entry(entry.settings, entry.stores.retain())));
        }
        hasPredecessor = !offered.isEmpty();
    }

    /** Whether there are good stores to fall back on, so that new ones can be checked as strictly as in a reload. */
    boolean hasPredecessor() {
        return hasPredecessor;
    }

    /** Returns stores that the caller must release. */
    synchronized FollowedStores obtain(List<?> settings, ReloaderOptions options, FollowedStores.Loader loader)
            throws IOException, GeneralSecurityException {
        for (Entry entry : offered) {
            if (entry.settings.equals(settings)) {
                held.add(entry);
                offered.remove(entry);
                return entry.stores.retain();
            }
        }
        FollowedStores stores = new FollowedStores(options, loader);
        held.add(new Entry(settings, stores));
        if (hasPredecessor) {
            // For now their MBeans have a number, because those of the stores that they replace have the name.
            reopenings.add(() -> stores.reopen(options, loader));
        }
        return stores.retain();
    }

    /** Call this once the previous pool is closed. */
    synchronized void takeOver() {
        release(offered);
        reopenings.forEach(Runnable::run);
        reopenings.clear();
        held.forEach(entry -> entry.stores.forgetClientSessions());
    }

    List<Bundle> bundles() {
        return held.stream().map(entry -> entry.stores.bundle()).collect(Collectors.toList());
    }

    @Override
    public synchronized void close() {
        release(offered);
        release(held);
    }

    private static void release(List<Entry> entries) {
        List<Entry> released = List.copyOf(entries);
        entries.clear();
        released.forEach(entry -> entry.stores.release());
    }
}
