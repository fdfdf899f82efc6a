package io.storewatch.recipes;

import io.netty.handler.ssl.SslHandler;
import io.storewatch.Bundle;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;

/** The first handler of a Netty channel. */
final class NettyRecipe {
    private NettyRecipe() {}

    static SslHandler serverHandler(Bundle bundle) {
        SSLEngine engine = bundle.sslContext().createSSLEngine();
        engine.setUseClientMode(false);
        engine.setNeedClientAuth(true);
        return new SslHandler(engine);
    }

    static SslHandler clientHandler(Bundle bundle, String host, int port) {
        SSLEngine engine = bundle.sslContext().createSSLEngine(host, port);
        engine.setUseClientMode(true);
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS"); // Checks the server's name.
        engine.setSSLParameters(parameters);
        return new SslHandler(engine);
    }
}
