package io.storewatch.kafka;

import java.util.Map;

/** What one factory instance asks of the bundle that it shares with others. */
final class Member {
    private final StoreSettings stores;
    private final EngineSettings engines;
    private final String node;
    private final Tuning configured;
    private volatile boolean interBroker;

    Member(Map<String, ?> configs) {
        stores = new StoreSettings(configs);
        engines = new EngineSettings(configs);
        node = Nodes.ofFactory(configs);
        // A broker's settings may hold a stored dynamic value that nothing validated, and it must still start.
        configured = node == null ? Tuning.parse(configs) : Tuning.DEFAULT.updatedLeniently(configs);
    }

    StoreSettings stores() {
        return stores;
    }

    EngineSettings engines() {
        return engines;
    }

    Tuning tuning() {
        return Nodes.dynamicTuning(node).orElse(configured);
    }

    boolean isClient() {
        return node == null;
    }

    boolean isInterBroker() {
        return interBroker;
    }

    void markInterBroker() {
        interBroker = true;
    }
}
