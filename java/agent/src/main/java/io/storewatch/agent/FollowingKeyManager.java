package io.storewatch.agent;

import io.storewatch.StorewatchException;
import io.storewatch.Usage;
import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;

/**
 * Hands each call to the key manager of the generation in service.
 *
 * <p>A handshake asks for an alias, then for its key, and then for its chain. A swap between those would pair one key
 * with the other's certificate, so a thread stays with one generation until it has all three.
 */
final class FollowingKeyManager extends X509ExtendedKeyManager {
    /** Bounds the stay of a caller that does not ask in that order. */
    private static final long LONGEST_STAY_NANOS = TimeUnit.SECONDS.toNanos(1);

    final Follower<X509ExtendedKeyManager> follower;
    private final Set<Usage> played = ConcurrentHashMap.newKeySet();

    @SuppressWarnings("ThreadLocalUsage") // One wrapper of the program may ask several managers in turn.
    private final ThreadLocal<Stay> stay = new ThreadLocal<>();

    FollowingKeyManager(Follower<X509ExtendedKeyManager> follower) {
        this.follower = follower;
    }

    @Override
    public String chooseEngineServerAlias(String keyType, Principal[] issuers, SSLEngine engine) {
        return plays(Usage.SERVER, begin().manager.chooseEngineServerAlias(keyType, issuers, engine));
    }

    @Override
    public String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
        return plays(Usage.SERVER, begin().manager.chooseServerAlias(keyType, issuers, socket));
    }

    @Override
    public String chooseEngineClientAlias(String[] keyTypes, Principal[] issuers, SSLEngine engine) {
        return plays(Usage.CLIENT, begin().manager.chooseEngineClientAlias(keyTypes, issuers, engine));
    }

    @Override
    public String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
        return plays(Usage.CLIENT, begin().manager.chooseClientAlias(keyTypes, issuers, socket));
    }

    @Override
    public String[] getServerAliases(String keyType, Principal[] issuers) {
        return Managers.answersProbe(follower)
                ? null
                : plays(Usage.SERVER, begin().manager.getServerAliases(keyType, issuers));
    }

    @Override
    public String[] getClientAliases(String keyType, Principal[] issuers) {
        return plays(Usage.CLIENT, begin().manager.getClientAliases(keyType, issuers));
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
        follower.use();
        Stay now = resume();
        now.hasKey = true;
        return now.manager.getPrivateKey(alias);
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
        Stay now = resume();
        if (now.hasKey) {
            stay.remove();
        }
        return now.manager.getCertificateChain(alias);
    }

    private Stay begin() {
        Stay now = new Stay(follower.get());
        stay.set(now);
        return now;
    }

    private Stay resume() {
        Stay now = stay.get();
        return now != null && System.nanoTime() - now.since < LONGEST_STAY_NANOS ? now : begin();
    }

    /** A renewal that loses a usage is refused only if the bundle is known to need it. */
    private <T> T plays(Usage usage, T answer) {
        if (answer != null && played.add(usage)) {
            try {
                follower.store.bundle.plays(usage);
            } catch (StorewatchException e) {
                played.remove(usage);
            }
        }
        return answer;
    }

    private static final class Stay {
        final X509ExtendedKeyManager manager;
        final long since = System.nanoTime();
        boolean hasKey;

        Stay(X509ExtendedKeyManager manager) {
            this.manager = manager;
        }
    }
}
