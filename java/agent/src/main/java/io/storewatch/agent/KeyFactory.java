package io.storewatch.agent;

import io.storewatch.StoreKind;
import java.io.IOException;
import java.lang.reflect.Method;
import java.security.GeneralSecurityException;
import java.security.InvalidAlgorithmParameterException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.NoSuchAlgorithmException;
import java.security.UnrecoverableKeyException;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.KeyManagerFactorySpi;
import javax.net.ssl.KeyStoreBuilderParameters;
import javax.net.ssl.ManagerFactoryParameters;

/** Gives a key manager that follows its file if that is named, and otherwise the JDK's own. */
final class KeyFactory extends KeyManagerFactorySpi {
    private final KeyManagerFactory jdk;
    private FollowingKeyManager following;

    KeyFactory(String algorithm) throws NoSuchAlgorithmException {
        this.jdk = KeyManagerFactory.getInstance(algorithm, Jdk.provider("KeyManagerFactory", algorithm));
    }

    /** The JDK's factory goes first, so that the program gets the errors that it always got. */
    @Override
    protected void engineInit(KeyStore store, char[] password)
            throws KeyStoreException, NoSuchAlgorithmException, UnrecoverableKeyException {
        jdk.init(store, password);
        Origin origin = ObservedStore.originOf(store);
        following = origin == null ? null : follow(origin, FollowedStore.keyAliases(store), password);
    }

    @Override
    protected void engineInit(ManagerFactoryParameters parameters) throws InvalidAlgorithmParameterException {
        jdk.init(parameters);
        following = null;
        // The JDK takes no other kind.
        ((KeyStoreBuilderParameters) parameters).getParameters().forEach(KeyFactory::reportIfNamed);
    }

    /** Only a builder around a loaded store is asked, since another might prompt for a password. */
    private static void reportIfNamed(KeyStore.Builder builder) {
        Method maker = builder.getClass().getEnclosingMethod();
        if (maker == null || !Jdk.owns(builder) || maker.getParameterTypes()[0] != KeyStore.class) {
            return;
        }
        try {
            Origin origin = ObservedStore.originOf(builder.getKeyStore());
            if (origin != null) {
                origin.file.cannotFollow(StoreKind.KEY_STORE, "the program takes its keys through a KeyStore.Builder.");
            }
        } catch (KeyStoreException e) {
            StandardError.LOG.debug("The program will learn of that in its first handshake.", e);
        }
    }

    @Override
    protected KeyManager[] engineGetKeyManagers() {
        if (following == null) {
            Managers.handedOut(StoreKind.KEY_STORE, null);
            return jdk.getKeyManagers();
        }
        Managers.handedOut(StoreKind.KEY_STORE, following.follower);
        return new KeyManager[] {following};
    }

    /** Some programs hand their trust store to this factory too, and then have no key to follow. */
    private FollowingKeyManager follow(Origin origin, List<String> aliases, char[] password) {
        if (aliases.isEmpty()) {
            return null;
        }
        if (origin.isChanged) {
            origin.file.cannotFollow(StoreKind.KEY_STORE, "the program changes its entries after loading it.");
            return null;
        }
        char[] keyPassword = origin.copy == null ? password : origin.copy.password;
        FollowedStore store = origin.file.follow(Opening.ofKeys(origin.type, origin.password, keyPassword));
        if (store == null) {
            return null;
        }
        try {
            KeyRecipe recipe = new KeyRecipe(jdk, aliases, origin.copy, store.bundle.current());
            return new FollowingKeyManager(Follower.start(store, recipe));
        } catch (GeneralSecurityException | IOException e) {
            origin.file.cannotFollow(StoreKind.KEY_STORE, "no key manager can be made of it (" + e + ").");
            return null;
        }
    }
}
