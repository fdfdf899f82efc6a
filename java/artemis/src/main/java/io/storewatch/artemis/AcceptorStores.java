package io.storewatch.artemis;

import io.storewatch.Bundle;
import io.storewatch.Generation;
import io.storewatch.artemis.BundleLoader.Start;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;

/** The stores of one broker's acceptors, loaded before Artemis asks for them and tried again while they are bad. */
final class AcceptorStores {
    private static final Map<Object, AcceptorStores> BY_SERVER = new ConcurrentHashMap<>();
    /** No event tells of a store that only Artemis reads, and reading it may mean a download. */
    private static final Duration ARTEMIS_RETRY = Duration.ofSeconds(30);

    private final List<Entry> entries = new ArrayList<>();

    private AcceptorStores() {}

    static AcceptorStores attach(Object server) {
        return BY_SERVER.computeIfAbsent(server, unused -> new AcceptorStores());
    }

    /** Acceptors that are open keep following their bundles. */
    static void detach(Object server) {
        BY_SERVER.remove(server);
    }

    static Set<Object> servers() {
        return BY_SERVER.keySet();
    }

    /** Returns those of the endpoint's broker, if it is an acceptor and its broker has the plug-in. */
    static Optional<AcceptorStores> of(Endpoint endpoint) {
        return Optional.ofNullable(endpoint.acceptor() ? endpoint.server() : null)
                .map(BY_SERVER::get);
    }

    /** Returns what an acceptor that Artemis is creating will serve, or nothing if its settings name no store. */
    synchronized Optional<Supplier<Bundle>> open(Endpoint acceptor, Settings settings, Callable<?> artemis)
            throws NotFollowedException {
        return entries.stream()
                .filter(each -> each.acceptor.equals(acceptor) && each.settings.equals(settings))
                .findFirst()
                .orElseGet(() -> add(acceptor, settings, artemis, Start.CHECKED))
                .open();
    }

    /** Notes that Artemis could not create the acceptor, for want of its stores. */
    synchronized void openFailed(Endpoint acceptor) {
        latest(acceptor).ifPresent(entry -> entry.state = State.CLOSED);
    }

    /** Loads the acceptor's stores if that is still to do, and returns why it would not open on what is on disk. */
    synchronized Optional<String> check(Endpoint acceptor, Start start) {
        if (!Settings.isOn(acceptor.parameters(), "sslEnabled")) {
            return Optional.empty();
        }
        try {
            return latest(acceptor).orElseGet(() -> add(acceptor, start)).check();
        } catch (RuntimeException | LinkageError e) {
            return Optional.of(Log.describe(e));
        }
    }

    /** Whether the acceptor stayed closed for want of its stores, which are good now. Says so once. */
    synchronized boolean takeRepair(Endpoint acceptor) {
        Optional<Entry> repaired =
                latest(acceptor).filter(entry -> entry.state == State.CLOSED && entry.problem == null);
        repaired.ifPresent(entry -> entry.state = State.FOLLOWING);
        return repaired.isPresent();
    }

    /** Returns the acceptors that have stores here. */
    synchronized List<Endpoint> acceptors() {
        return entries.stream().map(entry -> entry.acceptor).toList();
    }

    synchronized void release(Collection<Endpoint> acceptors) {
        entries.removeIf(entry -> acceptors.contains(entry.acceptor));
        Bundles.release((settings, user) -> acceptors.contains(user));
    }

    private Optional<Entry> latest(Endpoint acceptor) {
        return entries.stream().filter(each -> each.acceptor.equals(acceptor)).reduce((older, newer) -> newer);
    }

    private Entry add(Endpoint acceptor, Start start) {
        Map<String, Object> parameters = acceptor.parameters();
        SSLContextConfig config = HostAssumptions.acceptorConfig(parameters);
        boolean openSsl = "OPENSSL".equals(parameters.get("sslProvider"));
        Callable<?> artemis = openSsl
                ? () -> Factories.openSsl().getServerSslContext(config, parameters)
                : () -> Factories.jdk().getSSLContext(config, parameters);
        return add(acceptor, Settings.of(config, parameters, openSsl), artemis, start);
    }

    /** The stores from before an edit may stand in only if they admit the same peers as the new ones would. */
    private Entry add(Endpoint acceptor, Settings settings, Callable<?> artemis, Start start) {
        Entry entry = new Entry(acceptor, settings, artemis, start);
        entries.stream()
                .filter(old -> old.acceptor.name().equals(acceptor.name()) && old.bundle != null)
                .filter(old -> old.served.differsOnlyInKeys(settings))
                .reduce((older, newer) -> newer)
                .ifPresent(entry::fallBackOn);
        entries.add(entry);
        return entry;
    }

    private enum State {
        FOLLOWING,
        LEFT_TO_ARTEMIS,
        CLOSED
    }

    private static final class Entry {
        private final Endpoint acceptor;
        private final Settings settings;
        private final Callable<?> artemis;
        private final Start start;
        private final Supplier<Leaves> leaves = new PerGeneration<>(this::current, Leaves::of);
        /** Its own, or that of the acceptor before an edit, or null. */
        private volatile Bundle bundle;
        /** The settings of that bundle. */
        private Settings served;
        /** What its PEMCFG files said when it loaded its own bundle. */
        private List<Properties> listings;

        private State state = State.FOLLOWING;
        private String problem;
        private boolean tried;
        private String artemisFailure;
        private long nextArtemisTry = System.nanoTime();

        Entry(Endpoint acceptor, Settings settings, Callable<?> artemis, Start start) {
            this.acceptor = acceptor;
            this.settings = settings;
            this.artemis = artemis;
            this.start = start;
        }

        Generation current() {
            return bundle.current();
        }

        void fallBackOn(Entry old) {
            if (Bundles.share(old.served, acceptor)) {
                bundle = old.bundle;
                served = old.served;
                listings = old.listings;
            }
        }

        Optional<Supplier<Bundle>> open() throws NotFollowedException {
            state = State.FOLLOWING;
            try {
                load(bundle == null ? Start.LENIENT : Start.CHECKED);
            } catch (NotFollowedException e) {
                if (bundle == null) {
                    state = State.LEFT_TO_ARTEMIS;
                    throw e;
                }
            }
            return bundle == null ? Optional.empty() : Optional.of(() -> bundle);
        }

        Optional<String> check() {
            if (!tried || bundle != null || !settings.namesToken()) {
                problem = state == State.LEFT_TO_ARTEMIS ? tryArtemis() : tryLoad();
                tried = true;
            }
            return Optional.ofNullable(problem);
        }

        private String tryLoad() {
            try {
                load(start);
                if (bundle != null) {
                    leaves.get().requireCurrent();
                    if (!StoreFiles.listings(settings).equals(listings)) {
                        return "its PEMCFG file has changed, and is read only once. Restart the broker, or undo the edit.";
                    }
                }
                return null;
            } catch (CertificateException e) {
                return e.getMessage();
            } catch (NotFollowedException e) {
                if (!e.isRefusal()) {
                    return tryArtemis();
                }
                // What the broker started with may be a store that only Artemis reads.
                return start == Start.LENIENT && tryArtemis() == null ? null : e.getMessage();
            }
        }

        private void load(Start check) throws NotFollowedException {
            if (settings.equals(served)) {
                return;
            }
            try {
                listings = StoreFiles.listings(settings);
                serve(Bundles.follow(settings, acceptor, check).orElse(null), settings);
            } catch (NotFollowedException e) {
                if (!e.isRefusal() || settings.namesToken()) {
                    serve(null, null);
                }
                throw e;
            }
        }

        private void serve(Bundle next, Settings nextSettings) {
            Settings previous = served;
            bundle = next;
            served = nextSettings;
            Bundles.release((other, user) -> other.equals(previous) && user.equals(acceptor));
        }

        private String tryArtemis() {
            if (System.nanoTime() - nextArtemisTry >= 0) {
                try {
                    artemis.call();
                    artemisFailure = null;
                } catch (Exception e) {
                    artemisFailure = "Artemis cannot load its stores (" + Log.describe(e) + ").";
                }
                nextArtemisTry = System.nanoTime() + ARTEMIS_RETRY.toNanos();
            }
            return artemisFailure;
        }
    }
}
