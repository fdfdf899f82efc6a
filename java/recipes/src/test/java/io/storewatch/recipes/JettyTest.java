package io.storewatch.recipes;

import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

class JettyTest extends ServerContract {
    @Override
    int start() throws Exception {
        Server server = new Server();
        ServerConnector connector = JettyRecipe.connector(server, register());
        connector.setHost("127.0.0.1");
        server.addConnector(connector);
        server.start();
        closeLater(server::stop);
        return connector.getLocalPort();
    }
}
