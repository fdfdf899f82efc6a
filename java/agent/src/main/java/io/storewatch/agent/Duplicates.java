package io.storewatch.agent;

import io.storewatch.Bundle;
import io.storewatch.Status;
import io.storewatch.StoreKind;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/** Counts the agent's reloads of files that another copy of storewatch in this JVM, such as a broker's, counts too. */
final class Duplicates {
    private final Map<String, Map<Path, Entry>> byStoreType = new HashMap<>();

    synchronized void add(StoreKind kind, Path file, Bundle bundle) {
        entry(kind.name().toLowerCase(Locale.ROOT), file).bundles.put(bundle, new long[2]);
    }

    /** The other copy counts the file's changes until the result is run. */
    synchronized Runnable countedElsewhere(String storeType, Path file) {
        Entry entry = entry(storeType, file);
        changeClaims(entry, 1);
        AtomicBoolean ended = new AtomicBoolean();
        return () -> changeClaims(entry, ended.getAndSet(true) ? 0 : -1);
    }

    synchronized long count(String storeType, boolean successes) {
        return byStoreType.getOrDefault(storeType, Map.of()).values().stream()
                .mapToLong(entry -> entry.count(successes ? 0 : 1))
                .sum();
    }

    private synchronized void changeClaims(Entry entry, int change) {
        if ((entry.claims == 0) != (entry.claims + change == 0)) {
            entry.settle();
        }
        entry.claims += change;
    }

    private Entry entry(String storeType, Path file) {
        return byStoreType
                .computeIfAbsent(storeType, type -> new HashMap<>())
                .computeIfAbsent(file.toAbsolutePath().normalize(), path -> new Entry());
    }

    /** One file. Each pair of counts is its successes and its failures. */
    private static final class Entry {
        /** With the counts that each had when the claims last began or ended. */
        final Map<Bundle, long[]> bundles = new HashMap<>();

        int claims;
        private final long[] settled = new long[2];

        /** Several bundles of one file count a change once between them. */
        long count(int outcome) {
            long most = 0;
            for (Bundle bundle : claims == 0 ? List.<Bundle>of() : new ArrayList<>(bundles.keySet())) {
                most = Math.max(most, counts(bundle)[outcome] - bundles.get(bundle)[outcome]);
            }
            return settled[outcome] + most;
        }

        void settle() {
            settled[0] = count(0);
            settled[1] = count(1);
            bundles.replaceAll((bundle, before) -> counts(bundle));
        }

        private static long[] counts(Bundle bundle) {
            Status status = bundle.status();
            return new long[] {status.successes(), status.failures()};
        }
    }
}
