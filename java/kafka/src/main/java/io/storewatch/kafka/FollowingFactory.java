package io.storewatch.kafka;

import io.storewatch.Bundle;
import io.storewatch.StorewatchException;
import io.storewatch.internal.LogText;
import io.storewatch.internal.SharedBundle;
import io.storewatch.internal.Tracker;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLEngine;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the engines of one of Kafka's channels from the bundle that its settings name. */
final class FollowingFactory implements SslEngineFactory {
    private static final Logger LOG = LoggerFactory.getLogger("io.storewatch.kafka.ReloadingSslEngineFactory");

    /*
     * For a config change Kafka builds several successors, adopts one and closes none of the others. A successor follows
     * its files from the moment that it loads them, so no change can slip by before it is adopted. It stops only when
     * Kafka is known to have dropped it.
     */
    private final AtomicReference<FollowingFactory> successor = new AtomicReference<>();

    /** Kafka keeps its connections when it changes the factory, and the successor's stores must judge them. */
    private final Set<SSLEngine> engines = Collections.newSetFromMap(new WeakHashMap<>());

    /** The successor that Kafka has adopted. Guarded by the engines. */
    private FollowingFactory heir;

    private Map<String, ?> configs;
    private BundleUser user;
    private volatile SharedBundle<BundleSettings, BundleUser> shared;
    private volatile boolean following;
    private volatile boolean closed;
    private boolean reportedNotFollowing;

    @Override
    public synchronized void configure(Map<String, ?> configs) {
        Optional<FollowingFactory> predecessor =
                KafkaInternals.takePredecessor(configs).map(FollowingFactory.class::cast);
        if (user != null) {
            throw new IllegalStateException("This factory is configured already. Make a new one for other settings.");
        }
        OtherPortsNotice.refuseOauthClient();
        SecurityProviders.install(configs);
        this.configs = new HashMap<>(configs);
        try {
            if (predecessor.isPresent()) {
                succeed(predecessor.get());
            } else {
                Channel channel = new Channel(configs);
                user = new BundleUser(configs, channel, Bundles.usersOfListener(channel));
                shared = Bundles.joinAtStart(user, () -> user.expectedUsers(configs));
                following = true;
                OtherPortsNotice.log(KafkaInternals.originals(configs));
            }
        } catch (StorewatchException e) {
            throw new KafkaException(e.getMessage(), e);
        }
    }

    @Override
    public SSLEngine createClientSslEngine(String peerHost, int peerPort, String endpointIdentification) {
        if (!user.channel().isClient() && !KafkaInternals.isInterBrokerSelfTest(peerHost, peerPort)) {
            user.dialled().add(new Node(peerHost, peerPort, endpointIdentification));
        }
        return user.engines().asClient(newEngine(user.clientSessions(), peerHost, peerPort), endpointIdentification);
    }

    @Override
    public SSLEngine createServerSslEngine(String peerHost, int peerPort) {
        SSLEngine engine = user.engines().asServer(newEngine(user.serverSessions(), peerHost, peerPort));
        if (user.channel().isDialledByNodes()) {
            ProbeProtocol.answer(engine, () -> bundle().current());
        }
        return engine;
    }

    @Override
    public boolean shouldBeRebuilt(Map<String, Object> nextConfigs) {
        if (closed) {
            // Kafka goes on reconfiguring a network thread that it has removed, and would never close a successor.
            return false;
        }
        dropSuccessor();
        followAgain();
        if (!nextConfigs.equals(configs)) {
            KafkaInternals.expectSuccessor(this, nextConfigs);
            return true;
        }
        // This is the metadata thread, under Kafka's config lock: ask for the check, and do not wait for it.
        bundle().requestReload();
        SamePathNotice.log();
        return false;
    }

    @Override
    public Set<String> reconfigurableConfigs() {
        return SslConfigs.RECONFIGURABLE_CONFIGS;
    }

    @Override
    public KeyStore keystore() {
        return bundle().current().keyStore();
    }

    @Override
    public KeyStore truststore() {
        return bundle().current().trustStore();
    }

    @Override
    public void close() {
        closed = true;
        if (KafkaInternals.isClosingChannel()) {
            dropSuccessor();
        }
        Optional.ofNullable(successor.getAndSet(null)).ifPresent(this::bequeath);
        stopFollowing();
    }

    private void succeed(FollowingFactory predecessor) {
        Channel channel = predecessor.user.channel();
        List<BundleUser> earlier = new ArrayList<>(List.of(predecessor.user));
        earlier.addAll(Bundles.usersOfListener(channel));
        user = new BundleUser(configs, channel, earlier);
        shared = Bundles.joinForChange(user, null);
        following = true;
        predecessor.successor.set(this);
        if (KafkaInternals.isTryingSettings()) {
            stopFollowing();
        }
    }

    private Bundle bundle() {
        return shared.bundle().orElseThrow();
    }

    private Tracker tracker() {
        return Tracker.of(bundle().current());
    }

    private SSLEngine newEngine(SessionScope sessions, String peerHost, int peerPort) {
        if (KafkaInternals.isInterBrokerSelfTest(peerHost, peerPort)) {
            user.markSelfTested();
            return user.settings().trialContext(bundle().current()).createSSLEngine(peerHost, peerPort);
        }
        if (!following && !closed) {
            followAgain();
        }
        SSLEngine engine = sessions.context(bundle().current()).createSSLEngine(peerHost, peerPort);
        remember(List.of(engine));
        return engine;
    }

    private void remember(List<SSLEngine> made) {
        synchronized (engines) {
            if (heir == null) {
                engines.addAll(made);
            } else {
                heir.tracker().adopt(tracker(), made);
                heir.remember(made);
            }
        }
    }

    private void bequeath(FollowingFactory adopted) {
        synchronized (engines) {
            heir = adopted;
            remember(List.copyOf(engines));
            engines.clear();
        }
    }

    private void dropSuccessor() {
        FollowingFactory dropped = successor.getAndSet(null);
        if (dropped != null) {
            dropped.stopFollowing();
        }
    }

    private synchronized void stopFollowing() {
        if (following) {
            following = false;
            Bundles.leave(shared, user);
        }
    }

    /** For a Kafka that uses a successor which it seemed to have dropped. No release is known to. */
    private synchronized void followAgain() {
        if (following || closed) {
            return;
        }
        try {
            shared = Bundles.joinForChange(user, bundle().current());
            following = true;
        } catch (StorewatchException e) {
            if (!reportedNotFollowing) {
                reportedNotFollowing = true;
                LOG.error(
                        "{} changed before Kafka adopted it: {} What Kafka checked is in effect, and each new"
                                + " connection tries the file again.",
                        LogText.escape(shared.name()),
                        e.getMessage());
            }
        }
    }
}
