package io.storewatch.kafka;

import io.storewatch.Bundle;
import io.storewatch.Generation;
import io.storewatch.Reloader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The one reloader behind all factory instances, and their bundles. Each lasts until its last member leaves.
 *
 * <p>No file is read under this class's lock, and no callback takes it.
 */
final class Registry {
    static final String RELOADER_NAME = "kafka";

    /** Oldest first. */
    private static final List<SharedBundle> BUNDLES = new ArrayList<>();

    private static Reloader reloader;
    private static Duration appliedWindow;

    private Registry() {}

    /** See {@link SharedBundle#open} for {@code checked}. */
    static Bundle join(Member member, Generation checked) {
        SharedBundle shared = member.isClient() ? enrolClient(member) : enrolChannel(member);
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
        SharedBundle shared = BUNDLES.stream()
                .filter(bundle -> bundle.members().contains(member))
                .findFirst()
                .orElseThrow();
        shared.members().remove(member);
        if (shared.members().isEmpty()) {
            BUNDLES.remove(shared);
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
        BUNDLES.stream()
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
        BUNDLES.forEach(SharedBundle::requestReload);
    }

    /** A new client starts from what is on disk, or fails to, whatever other clients are open. */
    private static SharedBundle enrolClient(Member member) {
        Optional<SharedBundle> newest = bundlesOf(member.stores()).reduce((older, newer) -> newer);
        return enrol(member, newest.filter(SharedBundle::catchUp));
    }

    /** A broker opens channels as it runs, and they must serve what its others do, also while a file is refused. */
    private static synchronized SharedBundle enrolChannel(Member member) {
        return enrol(member, bundlesOf(member.stores()).findFirst());
    }

    private static synchronized Stream<SharedBundle> bundlesOf(StoreSettings stores) {
        return List.copyOf(BUNDLES).stream().filter(shared -> shared.settings().equals(stores));
    }

    private static synchronized SharedBundle enrol(Member member, Optional<SharedBundle> wanted) {
        if (reloader == null) {
            appliedWindow = member.tuning().window();
            reloader = Reloader.builder()
                    .name(RELOADER_NAME)
                    .refreshWindow(appliedWindow)
                    .build();
        }
        SharedBundle shared = wanted.filter(BUNDLES::contains).orElse(null);
        if (shared == null) {
            shared = new SharedBundle(reloader, unusedName(member.stores().name()), member.stores());
            BUNDLES.add(shared);
        }
        shared.members().add(member);
        return shared;
    }

    private static String unusedName(String wanted) {
        Set<String> taken = BUNDLES.stream().map(SharedBundle::name).collect(Collectors.toSet());
        String name = wanted;
        for (int number = 2; taken.contains(name); number++) {
            name = wanted + " #" + number;
        }
        return name;
    }
}
