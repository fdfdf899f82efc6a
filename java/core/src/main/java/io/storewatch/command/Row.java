package io.storewatch.command;

/** One bundle of one listener of one node. A listener has two bundles while it moves from one store to another. */
final class Row {
    final String node;
    final String listener;
    final BundleView bundle;

    Row(String node, String listener, BundleView bundle) {
        this.node = node;
        this.listener = listener;
        this.bundle = bundle;
    }

    Finding finding(String message) {
        return new Finding(node, listener, message);
    }
}
