package io.storewatch.benchmarks;

import io.storewatch.fixtures.Authority;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * How long after a rename half of all new connections get the new store, in a warm JVM.
 *
 * <p>A handshake takes longer than a fast reload, so connecting again and again would time the handshake. Each rotation
 * is probed once instead, after a delay that is cut when the probe got the new store and raised when it did not.
 */
final class Rotations {
    private static final int WARM_UP_ROUNDS = 60;
    private static final int ROUNDS = 120;
    /** One that takes seconds sits out the other rounds. */
    private static final int SLOW_TURN_EVERY = 12;

    private static final double STEP = 1.06;

    private final Server server;
    private final List<Long> warmUps = new ArrayList<>();
    private final List<Long> probes = new ArrayList<>();
    private double delay;

    private Rotations(Server server) {
        this.server = server;
    }

    static void run(Path parent, Authority authority) throws Exception {
        List<Rotations> all = new ArrayList<>();
        for (Contender contender : Contender.values()) {
            all.add(new Rotations(new Server(contender, Folder.create(parent, authority))));
        }
        for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
            for (Rotations each : all) {
                if (each.server.contender != Contender.JETTY || round % SLOW_TURN_EVERY == 0) {
                    each.server.folder.stage(authority.issue());
                    each.turn(round < WARM_UP_ROUNDS);
                }
            }
        }

        Map<Contender, Double> millis = new EnumMap<>(Contender.class);
        all.forEach(each -> millis.put(each.server.contender, Table.medianMillis(each.probes)));
        double zooKeeper = Math.min(millis.get(Contender.ZOOKEEPER), millis.get(Contender.ZOOKEEPER_FASTEST));
        double ratio = millis.get(Contender.STOREWATCH) / zooKeeper;
        millis.forEach((contender, time) -> Table.row("PKCS12 rotation: " + contender.label, "%.1f ms", time));
        Table.row("PKCS12 rotation: to the faster ZooKeeper", "%.2f", ratio, "at most 0.5", ratio <= 0.5);
    }

    /** The warm-up is timed by polling, which gives the first delay. */
    private void turn(boolean isWarmUp) throws Exception {
        if (isWarmUp) {
            warmUps.add(server.timeRotation());
            delay = Table.medianMillis(warmUps.subList(warmUps.size() / 2, warmUps.size())) * 1e6;
            return;
        }
        Server.Probe probe = server.probeRotation((long) delay);
        probes.add(probe.nanos());
        delay = probe.hit() ? delay / STEP : delay * STEP;
    }
}
