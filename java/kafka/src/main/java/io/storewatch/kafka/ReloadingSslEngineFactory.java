package io.storewatch.kafka;

import io.storewatch.Bundle;
import io.storewatch.StorewatchException;
import java.security.KeyStore;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLEngine;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a Kafka broker or client reload the stores that its {@code ssl.*} settings name. Give this class as {@code
 * ssl.engine.factory.class}; Kafka calls it, and nothing else needs to.
 */
public final class ReloadingSslEngineFactory implements SslEngineFactory {
    private static final Logger LOG = LoggerFactory.getLogger(ReloadingSslEngineFactory.class);

    /*
     * For a config change Kafka asks shouldBeRebuilt and at once, on that thread, builds a trial instance. It drops most
     * of them without closing them, so a trial holds no watch. Kafka adopts one by closing its predecessor and using it.
     */
    private static final ThreadLocal<Rebuild> REBUILD = new ThreadLocal<>();

    private Map<String, ?> configs;
    private Member member;
    private volatile Bundle bundle;
    private volatile ReloadingSslEngineFactory predecessor;
    private volatile boolean closed;
    private boolean following;

    @Override
    public synchronized void configure(Map<String, ?> configs) {
        Rebuild rebuild = REBUILD.get();
        REBUILD.remove();
        if (member != null) {
            throw new IllegalStateException("This factory is configured already. Make a new one for other settings.");
        }
        SecurityProviders.install(configs);
        this.configs = new HashMap<>(configs);
        member = new Member(configs);
        try {
            bundle = Registry.join(member, null);
        } catch (StorewatchException e) {
            throw new KafkaException(e.getMessage(), e);
        }
        if (rebuild != null && rebuild.configs.equals(configs)) {
            predecessor = rebuild.predecessor;
            Registry.leave(member);
        } else {
            following = true;
        }
    }

    @Override
    public SSLEngine createClientSslEngine(String peerHost, int peerPort, String endpointIdentification) {
        return member.engines().asClient(newEngine(peerHost, peerPort), endpointIdentification);
    }

    @Override
    public SSLEngine createServerSslEngine(String peerHost, int peerPort) {
        return member.engines().asServer(newEngine(peerHost, peerPort));
    }

    @Override
    public synchronized boolean shouldBeRebuilt(Map<String, Object> nextConfigs) {
        if (closed) {
            // Kafka goes on reconfiguring a network thread that it has removed, and would never close a successor.
            return false;
        }
        follow();
        if (!nextConfigs.equals(configs)) {
            REBUILD.set(new Rebuild(this, nextConfigs));
            return true;
        }
        // This is the metadata thread, under Kafka's config lock: ask for the check, and do not wait for it.
        if (following) {
            bundle.requestReload();
            SamePathNotice.log();
        }
        return false;
    }

    @Override
    public Set<String> reconfigurableConfigs() {
        return SslConfigs.RECONFIGURABLE_CONFIGS;
    }

    @Override
    public KeyStore keystore() {
        followIfAdopted();
        return bundle.current().keyStore();
    }

    @Override
    public KeyStore truststore() {
        followIfAdopted();
        return bundle.current().trustStore();
    }

    /** Stops following the files. Engines can still be made: Kafka closes a factory before it stops using it. */
    @Override
    public synchronized void close() {
        closed = true;
        predecessor = null;
        if (following) {
            following = false;
            Registry.leave(member);
        }
    }

    private SSLEngine newEngine(String peerHost, int peerPort) {
        if ("".equals(peerHost) && peerPort == 0) {
            // Only for the inter-broker listener does Kafka run a handshake with no peer. Nothing else marks it.
            member.markInterBroker();
        } else if (predecessor != null) {
            follow();
        }
        return bundle.current().sslContext().createSSLEngine(peerHost, peerPort);
    }

    private void followIfAdopted() {
        ReloadingSslEngineFactory replaced = predecessor;
        if (replaced != null && replaced.closed) {
            follow();
        }
    }

    private synchronized void follow() {
        if (following || closed) {
            return;
        }
        predecessor = null;
        try {
            bundle = Registry.join(member, bundle.current());
            following = true;
        } catch (StorewatchException e) {
            LOG.error(
                    "{} changed just as Kafka adopted it, and is not being watched: {} What Kafka checked is in effect."
                            + " Repair the file, then repeat the config change.",
                    Text.printable(member.stores().name()),
                    e.getMessage());
        }
    }

    private static final class Rebuild {
        final ReloadingSslEngineFactory predecessor;
        final Map<String, Object> configs;

        Rebuild(ReloadingSslEngineFactory predecessor, Map<String, Object> configs) {
            this.predecessor = predecessor;
            this.configs = configs;
        }
    }
}
