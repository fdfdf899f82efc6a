package io.storewatch.kafka;

import io.storewatch.Generation;
import io.storewatch.internal.Tracker;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.PublicKey;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.X509TrustManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a probe and the node that it dials tell each other, in the names of application protocols (ALPN).
 *
 * <p>The probe offers {@link #NAME}, so that the node does not count it as a peer. Ahead of that it offers a name for
 * each authority that could vouch for its key, and the node chooses one that it trusts. On a listener that asks for no
 * certificate, nothing else shows whether the node would accept that key when it dials back. A node without storewatch
 * ignores the offer.
 */
final class ProbeProtocol {
    private static final Logger LOG = LoggerFactory.getLogger(ProbeProtocol.class);
    private static final String NAME = Tracker.PROBE_PROTOCOL;
    private static final String TRUSTS = NAME + "/trusts/";
    private static final String NONE = "";

    private ProbeProtocol() {}

    static void offer(SSLEngine client, Set<PublicKey> authorities) {
        SSLParameters parameters = client.getSSLParameters();
        parameters.setApplicationProtocols(Stream.concat(authorities.stream().map(ProbeProtocol::name), Stream.of(NAME))
                .toArray(String[]::new));
        client.setSSLParameters(parameters);
    }

    static void answer(SSLEngine server, Supplier<Generation> inService) {
        try {
            server.setHandshakeApplicationProtocolSelector((engine, offered) -> choose(offered, inService));
        } catch (UnsupportedOperationException e) {
            LOG.debug("The TLS provider has no ALPN, so a probe looks like any peer.", e);
        }
    }

    /** Whether the node has said that it trusts one of the authorities on offer. */
    static boolean isTrusted(SSLEngine client) {
        try {
            String chosen = client.getApplicationProtocol();
            return chosen != null && chosen.startsWith(TRUSTS);
        } catch (UnsupportedOperationException e) {
            return false;
        }
    }

    private static String choose(List<String> offered, Supplier<Generation> inService) {
        if (!offered.contains(NAME)) {
            return NONE;
        }
        Set<String> names = Arrays.stream(inService.get().trustManagers())
                .filter(X509TrustManager.class::isInstance)
                .flatMap(manager -> Arrays.stream(((X509TrustManager) manager).getAcceptedIssuers()))
                .map(authority -> name(authority.getPublicKey()))
                .collect(Collectors.toSet());
        return offered.stream().filter(names::contains).findFirst().orElse(NAME);
    }

    /** By key, since two authorities may have one name, and one authority several certificates. */
    private static String name(PublicKey authority) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(authority.getEncoded());
            return TRUSTS + Base64.getEncoder().encodeToString(digest);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JVM has SHA-256", e);
        }
    }
}
