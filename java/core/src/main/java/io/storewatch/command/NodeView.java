package io.storewatch.command;

import java.util.List;

/** What one node answered. */
final class NodeView {
    final String address;
    final List<BundleView> bundles;
    /** Sentences about the node as a whole, such as that it would not come up again. */
    final List<String> warnings;
    /** Null, as the message is, if the node told all that was asked. */
    final String errorCode;

    final String errorMessage;

    NodeView(String address, List<BundleView> bundles, List<String> warnings, String errorCode, String errorMessage) {
        this.address = address;
        this.bundles = bundles;
        this.warnings = warnings;
        this.errorCode = errorCode;
        this.errorMessage = errorMessage;
    }

    static NodeView failed(String address, String errorCode, String errorMessage) {
        return new NodeView(address, List.of(), List.of(), errorCode, errorMessage);
    }
}
