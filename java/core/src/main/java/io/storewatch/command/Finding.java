package io.storewatch.command;

/** Sentences about one place. The node or the listener is null where they concern all of them. */
final class Finding {
    final String node;
    final String listener;
    final String message;

    Finding(String node, String listener, String message) {
        this.node = node;
        this.listener = listener;
        this.message = message;
    }

    @Override
    public String toString() {
        if (node == null && listener == null) {
            return message;
        }
        return (node == null ? listener : listener == null ? node : listener + " on " + node) + ": " + message;
    }
}
