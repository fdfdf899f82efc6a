package io.storewatch.artemis;

import static io.storewatch.artemis.Log.LOG;

import io.storewatch.Bundle;
import io.storewatch.StorewatchException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLContext;
import org.apache.activemq.artemis.core.remoting.impl.netty.NettyConnector;
import org.apache.activemq.artemis.core.remoting.impl.ssl.DefaultSSLContextFactory;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextFactory;

/** Gives each acceptor and connector a context that follows its stores. Artemis finds it as a service. */
public final class ReloadingContextFactory implements SSLContextFactory {
    private static final String AUTO_RELOAD = "sslAutoReload";
    /** Named, not referred to, because a client has no acceptors. */
    private static final String ACCEPTOR = NettyConnector.class.getPackageName() + ".NettyAcceptor";
    /** Each is the direct caller, so this need only cover this class's own frames. */
    private static final int FRAMES = 4;

    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private SSLContextFactory displaced;

    /** For the service loader. */
    public ReloadingContextFactory() {}

    @Override
    public SSLContext getSSLContext(SSLContextConfig config, Map<String, Object> parameters) throws Exception {
        Settings settings = Settings.of(config, parameters);
        boolean acceptor = calledBy(ACCEPTOR);
        Endpoint user = acceptor ? Endpoint.of(parameters) : Endpoint.CONNECTORS;
        if (acceptor) {
            Bundles.releaseReplaced(user, settings);
        }
        boolean known = Bundles.isFollowed(settings);
        Bundle bundle;
        try {
            bundle = Bundles.follow(settings, user);
        } catch (Unwatchable reason) {
            return leaveToArtemis(config, parameters, reason);
        }
        if (bundle == null) {
            return displaced().getSSLContext(config, parameters);
        }
        // A connector asks for every connection, on an event loop. An acceptor asks once, before it opens its port.
        if (known && !calledBy(NettyConnector.class.getName())) {
            refresh(bundle);
        }
        warnOfRivals(parameters);
        return bundle.sslContext();
    }

    /** Artemis calls this when any one server of the JVM stops, so the others' bundles must stay. */
    @Override
    public void clearSSLContexts() {
        displaced().clearSSLContexts();
    }

    @Override
    public int getPriority() {
        return Factories.PRIORITY;
    }

    private static boolean calledBy(String className) {
        return StackWalker.getInstance()
                .walk(frames -> frames.limit(FRAMES)
                        .anyMatch(frame -> frame.getClassName().startsWith(className)));
    }

    /** An acceptor opens on what is on disk now, whether or not an event told of it. */
    private static void refresh(Bundle bundle) {
        try {
            bundle.reload();
        } catch (StorewatchException e) {
            LOG.error("The stores of {} could not be read. The last good ones serve.", Log.text(bundle.name()), e);
        }
    }

    private SSLContext leaveToArtemis(SSLContextConfig config, Map<String, Object> parameters, Unwatchable reason)
            throws Unwatchable {
        SSLContext context;
        try {
            context = displaced().getSSLContext(config, parameters);
        } catch (Exception e) {
            throw new Unwatchable(reason.getMessage() + " Artemis's own factory failed too.", e);
        }
        warnOnce("The stores of " + Endpoint.of(parameters) + " are left to Artemis and are not followed: "
                + Log.text(reason.getMessage()));
        return context;
    }

    private void warnOfRivals(Map<String, Object> parameters) {
        if (Settings.isOn(parameters, AUTO_RELOAD)) {
            warnOnce(AUTO_RELOAD + " closes " + Endpoint.of(parameters)
                    + " for a moment after each change, and storewatch does not need it. Remove it.");
        }
        Class<?> other = displaced().getClass();
        if (!other.getPackageName().equals(DefaultSSLContextFactory.class.getPackageName())) {
            warnOnce(other.getName() + " is not asked for the stores that storewatch follows. To use it instead, give"
                    + " it a priority above " + Factories.PRIORITY + ".");
        }
    }

    private void warnOnce(String warning) {
        if (warned.add(warning)) {
            LOG.warn("{}", warning);
        }
    }

    private synchronized SSLContextFactory displaced() {
        if (displaced == null) {
            displaced = Factories.displacedBy(ReloadingContextFactory.class, SSLContextFactory.class);
        }
        return displaced;
    }
}
