package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Identity;
import java.security.InvalidAlgorithmParameterException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.NoSuchAlgorithmException;
import java.security.Provider;
import java.security.Security;
import java.security.UnrecoverableKeyException;
import java.util.Map;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.KeyManagerFactorySpi;
import javax.net.ssl.ManagerFactoryParameters;
import javax.net.ssl.X509ExtendedKeyManager;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A key manager that is not the JVM's own takes no wrapper. */
class OtherProviderTest extends WithReloader {
    private volatile KeyManager made;

    @AfterEach
    void removeProvider() {
        Security.removeProvider("Other");
    }

    @Test
    void itsManagerServesAsItIsAndOnlyADeclaredPartCounts() throws Exception {
        Security.addProvider(new Other());
        Identity first = authority.issue();
        Bundle bundle = reloader.bundle("server")
                .keyStore(keys(first.pem()))
                .keyManagerAlgorithm("Other")
                .register();
        assertThat(bundle.current().keyManagers()).containsExactly(made);
        assertThat(served(bundle)).isEqualTo(first.serial());

        put("keys", authority.leaf().clientOnly().issue().pem());
        assertThat(refusals(bundle.reload())).isEmpty();

        rotate(bundle, "keys", first.pem());
        bundle.plays(Usage.SERVER);
        put("keys", authority.leaf().clientOnly().issue().pem());
        assertThat(refusals(bundle.reload())).containsExactly(ErrorCode.UNSAFE_RENEWAL);
    }

    private final class Other extends Provider {
        private static final long serialVersionUID = 1L;

        Other() {
            super("Other", "1", "a key manager from outside the JVM");
            putService(new Service(this, "KeyManagerFactory", "Other", Factory.class.getName(), null, null) {
                @Override
                public Object newInstance(Object parameter) {
                    return new Factory();
                }
            });
        }
    }

    private final class Factory extends KeyManagerFactorySpi {
        @Override
        protected void engineInit(KeyStore keys, char[] password)
                throws KeyStoreException, NoSuchAlgorithmException, UnrecoverableKeyException {
            KeyManagerFactory usual = KeyManagerFactory.getInstance("SunX509");
            usual.init(keys, password);
            // Any class from outside the JVM would do. This one reports to no bundle.
            made = new BundleKeyManager(
                    (X509ExtendedKeyManager) usual.getKeyManagers()[0], Map.of(), new Activity(new SessionExpiry()));
        }

        @Override
        protected void engineInit(ManagerFactoryParameters parameters) throws InvalidAlgorithmParameterException {
            throw new InvalidAlgorithmParameterException("it takes a key store");
        }

        @Override
        protected KeyManager[] engineGetKeyManagers() {
            return new KeyManager[] {made};
        }
    }
}
