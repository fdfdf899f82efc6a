package io.storewatch.kafka;

import java.util.Optional;

/** What a reload found for one store of one broker, or why a broker could not be asked. */
public final class ReloadAnswer {
    private static final String NONE = "NONE";

    private final String broker;
    private final String store;
    private final String path;
    private final String errorCode;
    private final String errorMessage;

    ReloadAnswer(String broker, String store, String path, String errorCode, String errorMessage) {
        this.broker = broker;
        this.store = store;
        this.path = path;
        this.errorCode = errorCode == null ? NONE : errorCode;
        this.errorMessage = errorMessage == null ? "" : errorMessage;
    }

    static ReloadAnswer ofBroker(String broker, String errorCode, String errorMessage) {
        return new ReloadAnswer(broker, null, null, errorCode, errorMessage);
    }

    /** Returns the broker as the options named it. */
    public String broker() {
        return broker;
    }

    /** Returns {@code key_store} or {@code trust_store}, or nothing if this is about the broker as a whole. */
    public Optional<String> store() {
        return Optional.ofNullable(store);
    }

    /** Returns the store's file on the broker, if it has one. */
    public Optional<String> path() {
        return Optional.ofNullable(path);
    }

    /** Returns whether what is on the broker's disk is in service. */
    public boolean succeeded() {
        return errorCode.equals(NONE);
    }

    /**
     * Returns {@code NONE}, or for a store the name of an {@link io.storewatch.ErrorCode}, or for a broker {@code
     * UNREACHABLE}, {@code TIMED_OUT}, {@code ACCESS_DENIED}, {@code NOT_INSTALLED} or {@code CALL_FAILED}. It is text
     * because a newer broker may know more codes.
     */
    public String errorCode() {
        return errorCode;
    }

    /** Returns the cause and the remedy, which are empty after a success. */
    public String errorMessage() {
        return errorMessage;
    }

    /** Returns one line of broker, store, path, code and message, with tabs between and a dash for what is absent. */
    @Override
    public String toString() {
        return String.join(
                "\t",
                Text.printable(broker),
                Text.printable(store().orElse("-")),
                Text.printable(path().orElse("-")),
                Text.printable(errorCode),
                errorMessage.isEmpty() ? "-" : Text.printable(errorMessage));
    }
}
