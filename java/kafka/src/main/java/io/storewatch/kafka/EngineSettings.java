package io.storewatch.kafka;

import io.storewatch.internal.LogText;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.apache.kafka.common.config.SslClientAuth;
import org.apache.kafka.common.config.SslConfigs;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@code ssl.*} settings that apply to each connection, and so need no bundle of their own. */
final class EngineSettings {
    private static final Logger LOG = LoggerFactory.getLogger(EngineSettings.class);
    private static final String CLIENT_AUTH = "ssl.client.auth";

    private final String[] cipherSuites;
    private final String[] protocols;
    private final SslClientAuth clientAuth;

    EngineSettings(Map<String, ?> configs) {
        cipherSuites = strings(configs.get(SslConfigs.SSL_CIPHER_SUITES_CONFIG));
        protocols = strings(configs.get(SslConfigs.SSL_ENABLED_PROTOCOLS_CONFIG));
        clientAuth = clientAuth((String) configs.get(CLIENT_AUTH));
    }

    private EngineSettings(String[] cipherSuites, String[] protocols, SslClientAuth clientAuth) {
        this.cipherSuites = cipherSuites;
        this.protocols = protocols;
        this.clientAuth = clientAuth;
    }

    EngineSettings withoutClientAuth() {
        return new EngineSettings(cipherSuites, protocols, SslClientAuth.NONE);
    }

    boolean asksForCertificate() {
        return clientAuth != SslClientAuth.NONE;
    }

    SSLEngine asServer(SSLEngine engine) {
        restrict(engine);
        engine.setUseClientMode(false);
        if (clientAuth == SslClientAuth.REQUIRED) {
            engine.setNeedClientAuth(true);
        } else if (clientAuth == SslClientAuth.REQUESTED) {
            engine.setWantClientAuth(true);
        }
        return engine;
    }

    SSLEngine asClient(SSLEngine engine, String endpointIdentification) {
        restrict(engine);
        engine.setUseClientMode(true);
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm(endpointIdentification);
        engine.setSSLParameters(parameters);
        return engine;
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof EngineSettings)) {
            return false;
        }
        EngineSettings that = (EngineSettings) other;
        return Arrays.equals(cipherSuites, that.cipherSuites)
                && Arrays.equals(protocols, that.protocols)
                && clientAuth == that.clientAuth;
    }

    @Override
    public int hashCode() {
        return Objects.hash(Arrays.hashCode(cipherSuites), Arrays.hashCode(protocols), clientAuth);
    }

    private void restrict(SSLEngine engine) {
        if (cipherSuites.length > 0) {
            engine.setEnabledCipherSuites(cipherSuites);
        }
        if (protocols.length > 0) {
            engine.setEnabledProtocols(protocols);
        }
    }

    private static String[] strings(Object list) {
        return list == null
                ? new String[0]
                : ((List<?>) list).stream().map(String.class::cast).toArray(String[]::new);
    }

    private static SslClientAuth clientAuth(String value) {
        SslClientAuth known = SslClientAuth.forConfig(value);
        if (known == null) {
            LOG.warn(
                    "{}={} is taken as none, as Kafka does. Give required, requested or none.",
                    CLIENT_AUTH,
                    LogText.escape(value));
            return SslClientAuth.NONE;
        }
        return known;
    }
}
