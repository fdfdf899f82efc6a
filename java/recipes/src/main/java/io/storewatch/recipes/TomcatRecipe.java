package io.storewatch.recipes;

import io.storewatch.Bundle;
import javax.net.ssl.X509KeyManager;
import javax.net.ssl.X509TrustManager;
import org.apache.catalina.connector.Connector;
import org.apache.coyote.http11.Http11NioProtocol;
import org.apache.tomcat.util.net.SSLHostConfig;
import org.apache.tomcat.util.net.SSLHostConfigCertificate;
import org.apache.tomcat.util.net.SSLUtil;
import org.apache.tomcat.util.net.jsse.JSSEImplementation;

/** An embedded Tomcat's connector. */
final class TomcatRecipe {
    private TomcatRecipe() {}

    static void secure(Connector connector, Bundle bundle) {
        var host = new SSLHostConfig();
        host.setCertificateVerification("required");
        var certificate = new SSLHostConfigCertificate(host, SSLHostConfigCertificate.Type.UNDEFINED);
        host.addCertificate(certificate);
        // Handshakes use the context. Tomcat reads the managers to report its certificates.
        bundle.onReload(generation -> {
            var keys = (X509KeyManager) generation.keyManagers()[0];
            var trust = (X509TrustManager) generation.trustManagers()[0];
            certificate.setSslContext(SSLUtil.createSSLContext(bundle.sslContext(), keys, trust));
        });

        var protocol = (Http11NioProtocol) connector.getProtocolHandler();
        protocol.setSslImplementationName(JSSEImplementation.class.getName());
        protocol.setSSLEnabled(true);
        protocol.addSslHostConfig(host);
        connector.setScheme("https");
        connector.setSecure(true);
    }
}
