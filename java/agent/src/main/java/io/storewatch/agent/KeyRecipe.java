package io.storewatch.agent;

import io.storewatch.Generation;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.X509ExtendedKeyManager;

/** Makes key managers with the program's algorithm, and under the aliases that the program knows. */
final class KeyRecipe implements Follower.Recipe<X509ExtendedKeyManager> {
    private final KeyManagerFactory model;
    /** The alias under which the program has its one key, or null if it has several. */
    private final String onlyAlias;
    /** The alias in the file of the one key that the program took out, or null. */
    private final String copiedAlias;

    private final boolean fileHadOneKey;

    KeyRecipe(KeyManagerFactory model, List<String> aliases, Origin.CopiedKey copy, Generation first)
            throws GeneralSecurityException {
        this.model = KeyManagerFactory.getInstance(model.getAlgorithm(), model.getProvider());
        this.onlyAlias = aliases.size() == 1 ? aliases.get(0) : null;
        this.copiedAlias = copy == null ? null : copy.alias;
        this.fileHadOneKey = FollowedStore.keyAliases(first.keyStore()).size() == 1;
    }

    @Override
    public X509ExtendedKeyManager make(Generation generation) throws GeneralSecurityException, IOException {
        KeyStore keys = generation.keyStore();
        char[] password = generation.keyPassword();
        String alias = singleAlias(keys);
        if (alias != null) {
            KeyStore one = Jdk.emptyStore();
            one.setKeyEntry(onlyAlias, keys.getKey(alias, password), password, keys.getCertificateChain(alias));
            keys = one;
        }
        KeyManagerFactory factory = KeyManagerFactory.getInstance(model.getAlgorithm(), model.getProvider());
        factory.init(keys, password);
        return (X509ExtendedKeyManager) factory.getKeyManagers()[0];
    }

    /** Jetty's wrappers, for example, know each key by the alias that it had at the start. */
    @Override
    public void checkForWrappers(Generation candidate, Generation served) throws GeneralSecurityException {
        if (singleAlias(candidate.keyStore()) != null) {
            return;
        }
        boolean wasSingle = singleAlias(served.keyStore()) != null;
        for (String alias : wasSingle ? List.of(onlyAlias) : FollowedStore.keyAliases(served.keyStore())) {
            if (!candidate.keyStore().isKeyEntry(alias)) {
                throw new KeyStoreException("it has no key with the alias \"" + alias
                        + "\", by which the program may choose its key. Keep that alias, or force the reload.");
            }
        }
    }

    /** Returns the key that stands for the program's only one, whatever it is called now, or null for all keys. */
    private String singleAlias(KeyStore keys) throws KeyStoreException {
        List<String> aliases = FollowedStore.keyAliases(keys);
        if (onlyAlias != null && aliases.size() == 1 && (copiedAlias == null || fileHadOneKey)) {
            return aliases.get(0);
        }
        if (copiedAlias != null && !keys.isKeyEntry(copiedAlias)) {
            throw new KeyStoreException("it has no key with the alias \"" + copiedAlias
                    + "\", which is the one that the program serves. Give the new key that alias.");
        }
        return copiedAlias;
    }
}
