package io.storewatch.kafka;

import io.storewatch.internal.LeftToHost;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.KeyStore;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLEngine;
import org.apache.kafka.common.security.auth.SslEngineFactory;

/**
 * Makes a Kafka broker or client reload the stores that its {@code ssl.*} settings name. Give this class as {@code
 * ssl.engine.factory.class}; Kafka calls it, and nothing else needs to. On a system for which there is no native
 * library, it hands everything to Kafka's own factory.
 */
public final class ReloadingSslEngineFactory implements SslEngineFactory {
    private final SslEngineFactory factory =
            LeftToHost.applies("Kafka") ? KafkaInternals.ownFactory() : new FollowingFactory();

    @Override
    public void configure(Map<String, ?> configs) {
        factory.configure(configs);
    }

    @Override
    public SSLEngine createClientSslEngine(String peerHost, int peerPort, String endpointIdentification) {
        return factory.createClientSslEngine(peerHost, peerPort, endpointIdentification);
    }

    @Override
    public SSLEngine createServerSslEngine(String peerHost, int peerPort) {
        return factory.createServerSslEngine(peerHost, peerPort);
    }

    @Override
    public boolean shouldBeRebuilt(Map<String, Object> nextConfigs) {
        return factory.shouldBeRebuilt(nextConfigs);
    }

    @Override
    public Set<String> reconfigurableConfigs() {
        return factory.reconfigurableConfigs();
    }

    @Override
    public KeyStore keystore() {
        return factory.keystore();
    }

    @Override
    public KeyStore truststore() {
        return factory.truststore();
    }

    /** Stops following the files. Engines can still be made: Kafka closes a factory before it stops using it. */
    @Override
    public void close() {
        try {
            factory.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
