package io.storewatch.kafka;

import io.storewatch.Bundle;
import io.storewatch.Generation;
import io.storewatch.Reloader;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The one reloader behind all factory instances, and their bundles. Each lasts until its last member leaves.
 *
 * <p>No file is read under this class's lock, and no callback takes it.
 */
final class Registry {
    static final String RELOADER_NAME = "kafka";

    private static final Map<StoreSettings, SharedBundle> BUNDLES = new HashMap<>();
    private static Reloader reloader;
    private static Duration appliedWindow;

    private Registry() {}

    /** See {@link SharedBundle#open} for {@code checked}. */
    static Bundle join(Member member, Generation checked) {
        SharedBundle shared = enrol(member);
        boolean opened = false;
        try {
            applyWindow();
            Bundle bundle = shared.open(checked);
            opened = true;
            return bundle;
        } finally {
            if (!opened) {
                leave(member);
            }
        }
    }

    static synchronized void leave(Member member) {
        SharedBundle shared = BUNDLES.get(member.stores());
        shared.members().remove(member);
        if (shared.members().isEmpty()) {
            BUNDLES.remove(member.stores());
            shared.close();
        }
        if (BUNDLES.isEmpty()) {
            Reloader unused = reloader;
            reloader = null;
            unused.close();
        } else {
            applyWindow();
        }
    }

    /** A window is a longest wait, so the shortest one satisfies every member. */
    static synchronized void applyWindow() {
        BUNDLES.values().stream()
                .flatMap(shared -> shared.members().stream())
                .map(member -> member.tuning().window())
                .min(Comparator.naturalOrder())
                // A window written over JMX stands until the settings change.
                .filter(window -> !window.equals(appliedWindow))
                .ifPresent(window -> {
                    reloader.setRefreshWindow(window);
                    appliedWindow = window;
                });
    }

    static synchronized void requestReload() {
        BUNDLES.values().forEach(SharedBundle::requestReload);
    }

    private static synchronized SharedBundle enrol(Member member) {
        if (reloader == null) {
            appliedWindow = member.tuning().window();
            reloader = Reloader.builder()
                    .name(RELOADER_NAME)
                    .refreshWindow(appliedWindow)
                    .build();
        }
        SharedBundle shared = BUNDLES.get(member.stores());
        if (shared == null) {
            shared = new SharedBundle(reloader, unusedName(member.stores().name()), member.stores());
            BUNDLES.put(member.stores(), shared);
        }
        shared.members().add(member);
        return shared;
    }

    private static String unusedName(String wanted) {
        Set<String> taken = BUNDLES.values().stream().map(SharedBundle::name).collect(Collectors.toSet());
        String name = wanted;
        for (int number = 2; taken.contains(name); number++) {
            name = wanted + " #" + number;
        }
        return name;
    }
}
