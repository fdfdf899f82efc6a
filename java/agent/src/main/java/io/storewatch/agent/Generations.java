package io.storewatch.agent;

import io.storewatch.Bundle;
import io.storewatch.StoreKind;
import io.storewatch.internal.Tracker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509KeyManager;
import javax.net.ssl.X509TrustManager;

/**
 * Gives a new context, with the same managers of the program, whenever a store behind those has changed. The managers
 * follow by themselves, but a resumed session does not ask them.
 */
final class Generations implements Supplier<SSLContext> {
    private final List<Bundle> bundles = new ArrayList<>();
    private final Supplier<SSLContext> maker;
    /** That of the trust store which judges the peers, or null if they are not tracked. */
    private Tracker tracker;

    private volatile SSLContext context;
    /** Written after the context, and read before it. */
    private volatile long version = -1;

    private Generations(Supplier<SSLContext> maker) {
        this.maker = maker;
    }

    /** Returns null if the managers have nothing to do with a named file. Either array may be null. */
    static Generations of(KeyManager[] keys, TrustManager[] trust, Supplier<SSLContext> maker, Bundles all) {
        Generations generations = new Generations(maker);
        generations.addKeys(first(keys, X509KeyManager.class), all);
        generations.addTrust(first(trust, X509TrustManager.class), all);
        return generations.bundles.isEmpty() ? null : generations;
    }

    /** Returns a context that hands each request to the one that is current then. */
    SSLContext following(Supplier<SSLContext> current) {
        return Tracker.of(bundles.get(0).current()).following(current);
    }

    @Override
    public SSLContext get() {
        if (version != versionInService()) {
            renew();
        }
        return context;
    }

    private synchronized void renew() {
        long now = versionInService();
        if (version != now) {
            context = tracker == null ? maker.get() : tracker.context(maker, Tracker.Ending.ANY_HOST);
            version = now;
        }
    }

    private long versionInService() {
        long sum = 0;
        for (Bundle bundle : bundles) {
            sum += bundle.current().number();
        }
        return sum;
    }

    private void addKeys(X509KeyManager manager, Bundles all) {
        Follower<?> last = Managers.takeLastHandedOut(StoreKind.KEY_STORE);
        if (manager instanceof FollowingKeyManager) {
            addBare(((FollowingKeyManager) manager).follower);
        } else if (manager != null && Managers.mayWrap(manager)) {
            addWrapped(all.stores(StoreKind.KEY_STORE), () -> manager.getServerAliases("RSA", null), last);
        }
    }

    private void addTrust(X509TrustManager manager, Bundles all) {
        Follower<?> last = Managers.takeLastHandedOut(StoreKind.TRUST_STORE);
        if (manager instanceof FollowingTrustManager) {
            Follower<?> follower = ((FollowingTrustManager) manager).follower;
            addBare(follower);
            tracker = Tracker.of(follower.store.bundle.current());
        } else if (manager != null && Managers.mayWrap(manager)) {
            for (Follower<?> follower :
                    addWrapped(all.stores(StoreKind.TRUST_STORE), manager::getAcceptedIssuers, last)) {
                // The wrapper may admit peers that the store does not, and those must not be cut off.
                follower.store
                        .bundle
                        .notes()
                        .setPeersNotTracked("the program judges them with a trust manager of its own.");
                if (all.options.disconnect) {
                    StandardError.LOG.warn(
                            "bundle \"{}\": no peer is cut off where the program uses its own trust manager, {}.",
                            follower.store.bundle.name(),
                            manager.getClass().getName());
                }
            }
        }
    }

    private void addBare(Follower<?> follower) {
        follower.enterContext(true);
        bundles.add(follower.store.bundle);
    }

    /**
     * A wrapper need not show all that it holds, so its sessions end when any store of that kind changes. If it shows
     * nothing, it is taken to hold the manager that its thread has just got.
     */
    private Set<Follower<?>> addWrapped(List<FollowedStore> stores, Runnable question, Follower<?> last) {
        if (stores.isEmpty()) {
            return Set.of();
        }
        stores.forEach(store -> bundles.add(store.bundle));
        Set<Follower<?>> inside = Managers.reachedBy(question);
        if (inside.isEmpty() && last != null) {
            inside.add(last);
        }
        inside.forEach(follower -> follower.enterContext(false));
        return inside;
    }

    /** The JDK uses only the first manager of each kind. */
    private static <T> T first(Object[] managers, Class<T> kind) {
        return managers == null
                ? null
                : Arrays.stream(managers)
                        .filter(kind::isInstance)
                        .map(kind::cast)
                        .findFirst()
                        .orElse(null);
    }
}
