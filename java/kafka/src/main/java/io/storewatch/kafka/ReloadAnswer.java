package io.storewatch.kafka;

import io.storewatch.internal.LogText;
import java.util.Optional;

/** What a reload found for one store of one broker, or why a broker could not be asked. */
public final class ReloadAnswer {
    private static final String NONE = "NONE";

    private final String broker;
    private final String store;
    private final String path;
    private final String errorCode;
    private final String errorMessage;
    private final String notFollowed;

    ReloadAnswer(String broker, String store, String path, String errorCode, String errorMessage) {
        this(broker, store, path, errorCode, errorMessage, null);
    }

    private ReloadAnswer(
            String broker, String store, String path, String errorCode, String errorMessage, String notFollowed) {
        this.notFollowed = notFollowed;
        this.broker = broker;
        this.store = store;
        this.path = path;
        this.errorCode = errorCode == null ? NONE : errorCode;
        this.errorMessage = errorMessage == null ? "" : errorMessage;
    }

    static ReloadAnswer ofBroker(String broker, String errorCode, String errorMessage) {
        return new ReloadAnswer(broker, null, null, errorCode, errorMessage);
    }

    /** A store fails for not being followed only if a newer one may be on disk that the reload did not read. */
    ReloadAnswer withNotFollowed(String reason) {
        boolean unread = reason != null
                && succeeded()
                && !reason.endsWith(StoreSettings.IS_TEXT)
                && !reason.endsWith(StoreSettings.IS_IN_PROVIDER)
                && !reason.endsWith(StoreSettings.PASSWORD_REMEDY);
        return unread
                ? new ReloadAnswer(broker, store, path, "NOT_FOLLOWED", reason, reason)
                : new ReloadAnswer(broker, store, path, errorCode, errorMessage, reason);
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
     * Returns {@code NONE}, or for a store the name of an {@link io.storewatch.ErrorCode} or {@code NOT_FOLLOWED}, or
     * for a broker {@code UNREACHABLE}, {@code TIMED_OUT}, {@code ACCESS_DENIED}, {@code NOT_INSTALLED} or {@code
     * CALL_FAILED}. It is text because a newer broker may know more codes.
     */
    public String errorCode() {
        return errorCode;
    }

    /** Returns the cause and the remedy, which are empty after a success. */
    public String errorMessage() {
        return errorMessage;
    }

    /** Returns why the broker does not follow this store or its password, or nothing if it does. */
    public Optional<String> notFollowed() {
        return Optional.ofNullable(notFollowed);
    }

    /** Returns one line of broker, store, path, code and message, with tabs between and a dash for what is absent. */
    @Override
    public String toString() {
        String message = errorMessage.isEmpty()
                ? notFollowed().map(reason -> "Not followed: " + reason).orElse("-")
                : errorMessage;
        return String.join(
                "\t",
                LogText.escape(broker),
                LogText.escape(store().orElse("-")),
                LogText.escape(path().orElse("-")),
                LogText.escape(errorCode),
                LogText.escape(message));
    }
}
