package io.storewatch.recipes;

import io.storewatch.Bundle;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;

/** An embedded Jetty's connector. */
final class JettyRecipe {
    private JettyRecipe() {}

    static ServerConnector connector(Server server, Bundle bundle) {
        var tls = new SslContextFactory.Server();
        tls.setSslContext(bundle.sslContext());
        tls.setNeedClientAuth(true);
        return new ServerConnector(server, tls);
    }
}
