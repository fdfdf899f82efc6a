package io.storewatch.agent;

import io.storewatch.Bundle;
import io.storewatch.Generation;
import io.storewatch.StoreKind;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;

/** A bundle of one store, and the managers that the program has made from that store. */
final class FollowedStore {
    final Bundle bundle;
    final StoreKind kind;
    private final Set<User> users = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
    private final Set<User> outside = Collections.newSetFromMap(new WeakHashMap<>());

    /** A manager in the hands of the program. */
    interface User {
        /** Gets ready to serve the candidate, or throws to refuse it. */
        void prepare(Generation candidate) throws Exception;
    }

    FollowedStore(Bundle bundle, StoreKind kind) {
        this.bundle = bundle;
        this.kind = kind;
        bundle.validate(candidate -> {
            for (User user : List.of(users.toArray(new User[0]))) {
                user.prepare(candidate);
            }
        });
    }

    static List<String> keyAliases(KeyStore store) throws KeyStoreException {
        List<String> aliases = new ArrayList<>();
        for (String alias : Collections.list(store.aliases())) {
            if (store.isKeyEntry(alias) && store.getCertificateChain(alias) != null) {
                aliases.add(alias);
            }
        }
        return aliases;
    }

    void add(User user) {
        users.add(user);
    }

    void afterEachReload(Runnable action) {
        bundle.onReload(generation -> {
            if (generation.number() > 1) {
                action.run();
            }
        });
    }

    /** Reports a manager that is at work although no context of the agent has it, until one has. */
    synchronized void setOutside(User user, boolean isOutside) {
        if (!(isOutside ? outside.add(user) : outside.remove(user))) {
            return;
        }
        String risk = kind == StoreKind.KEY_STORE
                ? "it may keep the old key"
                : "a peer of a removed authority may resume its session";
        String reason = "a part of the program uses it outside the JVM's default TLS provider, so " + risk
                + ". Have it use that provider without naming it, or restart after each change.";
        bundle.notes().setNotFollowed(kind, outside.isEmpty() ? null : reason);
    }
}
