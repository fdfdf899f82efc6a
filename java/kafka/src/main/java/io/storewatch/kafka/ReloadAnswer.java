package io.storewatch.kafka;

import io.storewatch.command.StoreAnswer;
import java.util.Optional;

/** What a reload found for one store of one broker, or why a broker could not be asked. */
public final class ReloadAnswer {
    private final StoreAnswer answer;

    ReloadAnswer(StoreAnswer answer) {
        this.answer = answer;
    }

    /** Returns the broker as the options named it. */
    public String broker() {
        return answer.node;
    }

    /** Returns {@code key_store} or {@code trust_store}, or nothing if this is about the broker as a whole. */
    public Optional<String> store() {
        return Optional.ofNullable(answer.store);
    }

    /** Returns the store's file on the broker, if it has one. */
    public Optional<String> path() {
        return Optional.ofNullable(answer.path);
    }

    /** Returns whether what is on the broker's disk is in service. */
    public boolean succeeded() {
        return answer.succeeded();
    }

    /**
     * Returns {@code NONE}, or for a store the name of an {@link io.storewatch.ErrorCode}, {@code NOT_FOLLOWED} or
     * {@code HANDOVER}, or for a broker {@code UNREACHABLE}, {@code TIMED_OUT}, {@code ACCESS_DENIED}, {@code
     * NOT_INSTALLED} or {@code CALL_FAILED}. It is text because a newer broker may know more codes.
     */
    public String errorCode() {
        return answer.errorCode;
    }

    /** Returns the cause and the remedy, which are empty after a success. */
    public String errorMessage() {
        return answer.errorMessage;
    }

    /** Returns why the broker does not follow this store or its password, or nothing if it does. */
    public Optional<String> notFollowed() {
        return Optional.ofNullable(answer.notFollowed);
    }

    /** Returns one line of broker, store, path, code and message, with tabs between and a dash for what is absent. */
    @Override
    public String toString() {
        return answer.toString();
    }
}
