package io.storewatch.kafka;

/** A store breaks one of the rules that Kafka has for its own updates. The message gives the cause and the remedy. */
final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Refusal(String message) {
        super(message);
    }
}
