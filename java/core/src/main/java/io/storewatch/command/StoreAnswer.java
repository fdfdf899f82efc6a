package io.storewatch.command;

import io.storewatch.internal.LogText;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a reload found for one store of one node, or why a node could not be asked. What is absent is null. */
public final class StoreAnswer {
    private static final String NONE = "NONE";

    public final String node;
    public final String store;
    public final String path;
    /** {@code NONE} after a success. */
    public final String errorCode;
    /** Empty after a success. */
    public final String errorMessage;

    public final String notFollowed;

    public StoreAnswer(
            String node, String store, String path, String errorCode, String errorMessage, String notFollowed) {
        this.node = node;
        this.store = store;
        this.path = path;
        this.errorCode = Objects.requireNonNullElse(errorCode, NONE);
        this.errorMessage = Objects.requireNonNullElse(errorMessage, "");
        this.notFollowed = notFollowed;
    }

    static StoreAnswer ofNode(String node, String errorCode, String errorMessage) {
        return new StoreAnswer(node, null, null, errorCode, errorMessage, null);
    }

    public boolean succeeded() {
        return errorCode.equals(NONE);
    }

    /** Returns one line of node, store, path, code and message, with tabs between and a dash for what is absent. */
    @Override
    public String toString() {
        String note = notFollowed == null ? null : "Not followed: " + notFollowed;
        return Stream.of(node, store, path, errorCode, errorMessage.isEmpty() ? note : errorMessage)
                .map(field -> field == null ? "-" : LogText.escape(field))
                .collect(Collectors.joining("\t"));
    }
}
