package io.storewatch.kafka;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Carries dynamic settings from a node's reporter to that node's factories. One JVM may hold clients or more nodes. */
final class Nodes {
    private static final String NODE_ID = "node.id";
    /** Kafka's default, which a factory is given and a reporter is not. */
    private static final String UNSET = "-1";

    private static final Map<String, Tuning> DYNAMIC = new ConcurrentHashMap<>();

    private Nodes() {}

    /** Null for a client, whose settings hold no parsed node id. */
    static String ofFactory(Map<String, ?> configs) {
        Object id = configs.get(NODE_ID);
        return id instanceof Integer ? id.toString() : null;
    }

    static String ofReporter(Map<String, ?> configs) {
        Object id = configs.get(NODE_ID);
        return id == null ? UNSET : id.toString().trim();
    }

    static Optional<Tuning> dynamicTuning(String node) {
        return Optional.ofNullable(node).map(DYNAMIC::get);
    }

    static void setDynamicTuning(String node, Tuning tuning) {
        DYNAMIC.put(node, tuning);
    }

    static void clearDynamicTuning(String node) {
        DYNAMIC.remove(node);
    }
}
