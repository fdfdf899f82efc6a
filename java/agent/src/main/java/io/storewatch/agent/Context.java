package io.storewatch.agent;

import java.security.GeneralSecurityException;
import java.security.KeyManagementException;
import java.security.KeyStore;
import java.security.NoSuchAlgorithmException;
import java.security.Provider;
import java.security.SecureRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLContextSpi;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/** A TLS context of the program. It is the JDK's own, unless one of its managers follows a named file. */
final class Context extends SSLContextSpi {
    private final String protocol;
    private final Provider provider;
    private final Bundles bundles;
    private volatile SSLContext delegate;
    /** Null until it has followed a file. The socket factories that it gave out see a later {@code init} by this. */
    private volatile Supplier<SSLContext> source;

    private boolean isDefault;

    Context(String protocol, Bundles bundles) throws NoSuchAlgorithmException {
        this.protocol = protocol;
        this.provider = Jdk.provider("SSLContext", protocol);
        this.bundles = bundles;
        this.delegate = SSLContext.getInstance(protocol, provider);
    }

    synchronized Context initAsDefault(KeyManager[] keys, TrustManager[] trust) throws KeyManagementException {
        engineInit(keys, trust, null);
        isDefault = true;
        return this;
    }

    @Override
    protected synchronized void engineInit(KeyManager[] givenKeys, TrustManager[] givenTrust, SecureRandom random)
            throws KeyManagementException {
        if (isDefault) {
            throw new KeyManagementException("Default SSLContext is initialized automatically");
        }
        KeyManager[] keys = givenKeys == null ? null : givenKeys.clone();
        TrustManager[] trust = givenTrust == null ? defaultTrust() : givenTrust.clone();
        // The first context keeps the session settings that the program made before this call.
        SSLContext first = source == null ? delegate : blank();
        first.init(keys, trust, random);
        AtomicReference<SSLContext> unused = new AtomicReference<>(first);
        Supplier<SSLContext> maker = () -> {
            SSLContext made = unused.getAndSet(null);
            return made == null ? make(keys, trust, random) : made;
        };
        Generations generations = Generations.of(keys, trust, maker, bundles);
        if (source != null) {
            source = generations == null ? () -> first : generations;
        } else if (generations != null) {
            source = generations;
            delegate = generations.following(() -> source.get());
        }
    }

    @Override
    protected SSLSocketFactory engineGetSocketFactory() {
        return delegate.getSocketFactory();
    }

    @Override
    protected SSLServerSocketFactory engineGetServerSocketFactory() {
        return delegate.getServerSocketFactory();
    }

    @Override
    protected SSLEngine engineCreateSSLEngine() {
        return delegate.createSSLEngine();
    }

    @Override
    protected SSLEngine engineCreateSSLEngine(String host, int port) {
        return delegate.createSSLEngine(host, port);
    }

    @Override
    protected SSLSessionContext engineGetServerSessionContext() {
        return delegate.getServerSessionContext();
    }

    @Override
    protected SSLSessionContext engineGetClientSessionContext() {
        return delegate.getClientSessionContext();
    }

    @Override
    protected SSLParameters engineGetDefaultSSLParameters() {
        return delegate.getDefaultSSLParameters();
    }

    @Override
    protected SSLParameters engineGetSupportedSSLParameters() {
        return delegate.getSupportedSSLParameters();
    }

    /** The JDK would fetch these itself, out of the agent's sight. If that fails, it trusts nobody. */
    private static TrustManager[] defaultTrust() {
        try {
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init((KeyStore) null);
            return factory.getTrustManagers();
        } catch (GeneralSecurityException | RuntimeException e) {
            return new TrustManager[0];
        }
    }

    private SSLContext blank() {
        try {
            return SSLContext.getInstance(protocol, provider);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    private SSLContext make(KeyManager[] keys, TrustManager[] trust, SecureRandom random) {
        try {
            SSLContext context = blank();
            context.init(keys, trust, random);
            return context;
        } catch (KeyManagementException e) {
            throw new IllegalStateException(e);
        }
    }
}
