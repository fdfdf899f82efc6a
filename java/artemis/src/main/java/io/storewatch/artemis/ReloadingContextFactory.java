package io.storewatch.artemis;

import java.util.Map;
import javax.net.ssl.SSLContext;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextFactory;

/** Gives each acceptor and connector a context that follows its stores. Artemis finds it as a service. */
public final class ReloadingContextFactory implements SSLContextFactory {
    /** For the service loader. */
    public ReloadingContextFactory() {}

    @Override
    public SSLContext getSSLContext(SSLContextConfig config, Map<String, Object> parameters) throws Exception {
        return Contexts.get(
                config,
                parameters,
                false,
                JdkContexts::following,
                () -> Factories.jdk().getSSLContext(config, parameters));
    }

    /** Artemis calls this when any one server of the JVM stops, so the others' bundles must stay. */
    @Override
    public void clearSSLContexts() {
        Factories.jdk().clearSSLContexts();
    }

    @Override
    public int getPriority() {
        return HostAssumptions.FACTORY_PRIORITY;
    }
}
