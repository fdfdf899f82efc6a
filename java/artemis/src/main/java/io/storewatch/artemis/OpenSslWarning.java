package io.storewatch.artemis;

import static io.storewatch.artemis.Log.LOG;

import io.netty.handler.ssl.SslContext;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.artemis.spi.core.remoting.ssl.OpenSSLContextFactory;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;

/** Leaves {@code sslProvider=OPENSSL} to Artemis, and warns that its stores are not followed. Found as a service. */
public final class OpenSslWarning implements OpenSSLContextFactory {
    private final OpenSSLContextFactory displaced =
            Factories.displacedBy(OpenSslWarning.class, OpenSSLContextFactory.class);
    private final Set<Endpoint> warned = ConcurrentHashMap.newKeySet();

    /** For the service loader. */
    public OpenSslWarning() {}

    @Override
    public SslContext getClientSslContext(SSLContextConfig config, Map<String, Object> parameters) throws Exception {
        warn(parameters);
        return displaced.getClientSslContext(config, parameters);
    }

    @Override
    public SslContext getServerSslContext(SSLContextConfig config, Map<String, Object> parameters) throws Exception {
        warn(parameters);
        return displaced.getServerSslContext(config, parameters);
    }

    @Override
    public void clearSslContexts() {
        displaced.clearSslContexts();
    }

    @Override
    public int getPriority() {
        return Factories.PRIORITY;
    }

    private void warn(Map<String, Object> parameters) {
        Endpoint endpoint = Endpoint.of(parameters);
        if (warned.add(endpoint)) {
            LOG.warn(
                    "The stores of {} are left to Artemis and are not followed: storewatch cannot honour"
                            + " sslProvider=OPENSSL. Remove it to have them followed.",
                    endpoint);
        }
    }
}
