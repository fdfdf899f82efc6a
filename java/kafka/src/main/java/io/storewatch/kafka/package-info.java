/**
 * Store reloading for unmodified Kafka brokers and clients. Start with {@link
 * io.storewatch.kafka.ReloadingSslEngineFactory}.
 */
package io.storewatch.kafka;
