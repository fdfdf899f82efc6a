package io.storewatch.jetty.util.ssl;

import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;

/** Asks for an engine under the name that a shaded Jetty would have. */
public final class SslContextFactory {
    private SslContextFactory() {}

    public static SSLEngine newEngine(SSLContext context) {
        return context.createSSLEngine();
    }
}
