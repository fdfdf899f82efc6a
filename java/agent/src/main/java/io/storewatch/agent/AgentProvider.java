package io.storewatch.agent;

import io.storewatch.internal.Agent;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.NoSuchAlgorithmException;
import java.security.Provider;
import java.security.Security;
import java.util.List;
import java.util.Set;
import javax.management.DynamicMBean;
import javax.management.ObjectName;

/**
 * Stands in front of the JDK's key stores, manager factories and TLS contexts, and passes everything on to them that
 * does not concern a named file. Its public methods are what {@link Agent} calls from other copies of storewatch.
 */
public final class AgentProvider extends Provider {
    private static final long serialVersionUID = 1L;
    private static final Set<String> TYPES =
            Set.of("KeyStore", "KeyManagerFactory", "TrustManagerFactory", "SSLContext");

    private final transient NamedFiles files;
    private final transient WaitingBeans beans;
    private final transient Duplicates duplicates;

    AgentProvider(NamedFiles files, WaitingBeans beans, Duplicates duplicates) {
        super(Agent.PROVIDER, "1", "Follows the key stores and trust stores that the storewatch agent was given");
        this.files = files;
        this.beans = beans;
        this.duplicates = duplicates;
        for (String type : List.of("PKCS12", "JKS", "JCEKS")) {
            offer("KeyStore", type, () -> new ObservedStore(type, files));
        }
        for (String algorithm : List.of("SunX509", "NewSunX509", "PKIX")) {
            offer("KeyManagerFactory", algorithm, () -> new KeyFactory(algorithm));
        }
        for (String algorithm : List.of("SunX509", "PKIX", "SunPKIX", "X509", "X.509")) {
            offer("TrustManagerFactory", algorithm, () -> new TrustFactory(algorithm, files));
        }
        for (String protocol : List.of(
                "TLS", "SSL", "SSLv3", "TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3", "DTLS", "DTLSv1.0", "DTLSv1.2")) {
            offer("SSLContext", protocol, () -> new Context(protocol, files.bundles));
        }
        DefaultContext defaultContext = new DefaultContext(files);
        offer("SSLContext", "Default", defaultContext::create);
    }

    /** Stands back where another provider than the JDK's would have been chosen, whenever that was added. */
    @Override
    @SuppressWarnings(
            "UnsynchronizedOverridesSynchronized") // It asks other providers, which must not happen under a lock.
    public Service getService(String type, String algorithm) {
        Service service = TYPES.contains(type) && !Jdk.hasSecurityManager() ? super.getService(type, algorithm) : null;
        boolean applies =
                service != null && isNextTheJdks(type, algorithm) && (type.equals("SSLContext") || !isAskedByCore());
        return applies ? service : null;
    }

    /** See {@link Agent#follows}. */
    public boolean follows(Path file) {
        return files.find(file) != null;
    }

    /** See {@link Agent#shareMeter}. */
    public boolean shareMeter(ObjectName name, DynamicMBean meter) {
        return beans.share(name, meter);
    }

    /** See {@link Agent#counts}. */
    public Runnable counts(String storeType, Path file) {
        return duplicates.countedElsewhere(storeType, file);
    }

    private boolean isNextTheJdks(String type, String algorithm) {
        boolean isBehind = false;
        for (Provider provider : Security.getProviders()) {
            if (provider instanceof AgentProvider) {
                isBehind = true;
            } else if (isBehind && provider.getService(type, algorithm) != null) {
                return Jdk.owns(provider);
            }
        }
        return false;
    }

    /** The generations of a bundle, the agent's or a broker's, must not follow anything. */
    private static boolean isAskedByCore() {
        return StackWalker.getInstance()
                .walk(frames -> frames.filter(frame -> !frame.getClassName().equals(AgentProvider.class.getName()))
                        .map(StackWalker.StackFrame::getClassName)
                        .filter(name -> !name.startsWith("java.") && !name.startsWith("javax."))
                        .filter(name -> !name.startsWith("sun."))
                        .findFirst())
                .filter(Managers::isOfCore)
                .isPresent();
    }

    private void offer(String type, String algorithm, Maker maker) {
        putService(new Service(this, type, algorithm, AgentProvider.class.getName(), null, null) {
            @Override
            public Object newInstance(Object unused) throws NoSuchAlgorithmException {
                try {
                    return maker.make();
                } catch (NoSuchAlgorithmException e) {
                    throw e;
                } catch (GeneralSecurityException e) {
                    throw new NoSuchAlgorithmException(e);
                }
            }
        });
    }

    private interface Maker {
        Object make() throws GeneralSecurityException;
    }
}
