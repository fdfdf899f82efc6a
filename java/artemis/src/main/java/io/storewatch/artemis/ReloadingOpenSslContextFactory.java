package io.storewatch.artemis;

import io.netty.handler.ssl.SslContext;
import java.util.Map;
import org.apache.activemq.artemis.spi.core.remoting.ssl.OpenSSLContextFactory;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;

/** Does for {@code sslProvider=OPENSSL} what {@link ReloadingContextFactory} does. Artemis finds it as a service. */
public class ReloadingOpenSslContextFactory implements OpenSSLContextFactory {
    /** For the service loader. */
    public ReloadingOpenSslContextFactory() {}

    @Override
    public SslContext getClientSslContext(SSLContextConfig config, Map<String, Object> parameters) throws Exception {
        return Contexts.get(
                config,
                parameters,
                true,
                bundle -> OpenSslContexts.following(bundle, true),
                () -> Factories.openSsl().getClientSslContext(config, parameters));
    }

    @Override
    public SslContext getServerSslContext(SSLContextConfig config, Map<String, Object> parameters) throws Exception {
        return Contexts.get(
                config,
                parameters,
                true,
                bundle -> OpenSslContexts.following(bundle, false),
                () -> Factories.openSsl().getServerSslContext(config, parameters));
    }

    @Override
    public void clearSslContexts() {
        Factories.openSsl().clearSslContexts();
    }

    @Override
    public int getPriority() {
        return HostAssumptions.FACTORY_PRIORITY;
    }
}
