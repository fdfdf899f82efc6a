package io.storewatch.kafka;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * The nodes that were dialled with one listener's settings. They outlast the channel that dialled them, since a replica
 * fetcher comes and goes with the leaders of its partitions.
 */
final class DialledNodes {
    /** Where nodes advertise their IP addresses, each restart may leave one behind. */
    private static final int MOST = 500;

    private final Deque<Node> nodes = new ArrayDeque<>();

    synchronized void add(Node node) {
        nodes.remove(node);
        nodes.addFirst(node);
        if (nodes.size() > MOST) {
            nodes.removeLast();
        }
    }

    synchronized List<Node> latestFirst() {
        return List.copyOf(nodes);
    }
}
