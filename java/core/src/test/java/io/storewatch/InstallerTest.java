package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Identity;
import java.security.KeyManagementException;
import java.security.NoSuchAlgorithmException;
import java.security.Provider;
import java.security.SecureRandom;
import java.security.Security;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLContextSpi;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A TLS provider runs out of memory while a context is built, or while it is swapped in. */
class InstallerTest extends WithReloader {
    private volatile String failingStep = "none";

    @AfterEach
    void removeProvider() {
        Security.removeProvider("Fragile");
    }

    @ParameterizedTest
    @ValueSource(strings = {"prepare", "commit"})
    void runningOutOfMemoryIsCountedAndTriedAgain(String step) throws Exception {
        Security.addProvider(new Fragile());
        Identity first = authority.issue();
        Identity next = authority.issue();
        Bundle bundle = reloader.bundle("server")
                .keyStore(keys(first.pem()))
                .provider("Fragile")
                .register();

        failingStep = step;
        put("keys", next.pem());
        await(() -> bundle.status().failures() == 1);

        Status status = bundle.status();
        assertThat(status.inSync()).isFalse();
        assertThat(status.generation()).isEqualTo(1);
        assertThat(status.lastError().orElseThrow()).hasCauseInstanceOf(OutOfMemoryError.class);
        assertThat(served(bundle)).isEqualTo(first.serial());

        failingStep = "none";
        await(() -> bundle.status().inSync());
        assertThat(served(bundle)).isEqualTo(next.serial());
        assertThat(bundle.status().failures()).isEqualTo(1);
    }

    private void step(String step) {
        if (failingStep.equals(step)) {
            throw new OutOfMemoryError("Java heap space");
        }
    }

    private final class Fragile extends Provider {
        private static final long serialVersionUID = 1L;

        Fragile() {
            super("Fragile", "1", "the JVM's TLS, short of memory");
            putService(new Service(this, "SSLContext", "TLS", Context.class.getName(), null, null) {
                @Override
                public Object newInstance(Object parameter) throws NoSuchAlgorithmException {
                    return new Context(SSLContext.getInstance("TLS", Security.getProvider("SunJSSE")));
                }
            });
        }
    }

    private final class Context extends SSLContextSpi {
        private final SSLContext usual;

        Context(SSLContext usual) {
            this.usual = usual;
        }

        @Override
        protected void engineInit(KeyManager[] keys, TrustManager[] trust, SecureRandom random)
                throws KeyManagementException {
            step("prepare");
            usual.init(keys, trust, random);
        }

        @Override
        protected SSLSessionContext engineGetServerSessionContext() {
            step("commit");
            return usual.getServerSessionContext();
        }

        @Override
        protected SSLSessionContext engineGetClientSessionContext() {
            return usual.getClientSessionContext();
        }

        @Override
        protected SSLSocketFactory engineGetSocketFactory() {
            return usual.getSocketFactory();
        }

        @Override
        protected SSLServerSocketFactory engineGetServerSocketFactory() {
            return usual.getServerSocketFactory();
        }

        @Override
        protected SSLEngine engineCreateSSLEngine() {
            return usual.createSSLEngine();
        }

        @Override
        protected SSLEngine engineCreateSSLEngine(String host, int port) {
            return usual.createSSLEngine(host, port);
        }
    }
}
