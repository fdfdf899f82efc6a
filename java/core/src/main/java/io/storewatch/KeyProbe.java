package io.storewatch;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;

/** The JVM loads keys with which it cannot shake hands, so each new kind of key is tried with a client in memory. */
final class KeyProbe {
    private static final int MOST_ROUNDS = 100;
    private static final int BUFFER_BYTES = 1 << 16;

    private final TlsOptions options;
    private final Set<String> usableKinds = ConcurrentHashMap.newKeySet();

    KeyProbe(TlsOptions options) {
        this.options = options;
    }

    /** Refuses a key that cannot serve an ordinary client, unless none of those in service can. */
    void requireUsable(Material candidate, Material inService) {
        for (Map.Entry<String, String> kind : candidate.keyKinds.entrySet()) {
            Exception failure = inService.keyKinds.containsKey(kind.getKey()) ? null : failure(candidate, kind);
            if (failure != null
                    && inService.keyKinds.entrySet().stream().anyMatch(old -> failure(inService, old) == null)) {
                throw new StorewatchException(
                        ErrorCode.REJECTED,
                        "this JVM cannot serve an ordinary client with its key, which is " + kind.getKey() + " ("
                                + failure + "). Issue the certificate for an RSA key of 2048 bits or more, or an EC key"
                                + " on P-256 or P-384.",
                        failure);
            }
        }
    }

    private Exception failure(Material keys, Map.Entry<String, String> kindAndAlias) {
        if (usableKinds.contains(kindAndAlias.getKey())) {
            return null;
        }
        try {
            String alias = kindAndAlias.getValue();
            Certificate[] chain = keys.store.getCertificateChain(alias);
            KeyStore one = Material.emptyStore();
            one.setKeyEntry(alias, keys.store.getKey(alias, keys.keyPassword), Material.NO_PASSWORD, chain);
            SSLContext server = options.context(options.keyManagers(one, Material.NO_PASSWORD), new TrustManager[0]);
            SSLContext client = SSLContext.getInstance("TLS");
            client.init(null, new TrustManager[] {new AnyIssuer(chain)}, null);
            shakeHands(client.createSSLEngine(), server.createSSLEngine());
            usableKinds.add(kindAndAlias.getKey());
            return null;
        } catch (GeneralSecurityException | IOException | RuntimeException e) {
            return e;
        }
    }

    private static void shakeHands(SSLEngine client, SSLEngine server) throws SSLException {
        ByteBuffer toServer = ByteBuffer.allocate(BUFFER_BYTES);
        ByteBuffer toClient = ByteBuffer.allocate(BUFFER_BYTES);
        ByteBuffer data = ByteBuffer.allocate(BUFFER_BYTES);
        client.setUseClientMode(true);
        server.setUseClientMode(false);
        client.beginHandshake();
        server.beginHandshake();
        for (int round = 0; round < MOST_ROUNDS; round++) {
            step(client, toClient, toServer, data);
            step(server, toServer, toClient, data);
            if (client.getHandshakeStatus() == HandshakeStatus.NOT_HANDSHAKING
                    && server.getHandshakeStatus() == HandshakeStatus.NOT_HANDSHAKING) {
                return;
            }
        }
        throw new SSLException("the handshake did not finish");
    }

    private static void step(SSLEngine engine, ByteBuffer in, ByteBuffer out, ByteBuffer data) throws SSLException {
        engine.wrap(ByteBuffer.allocate(0), out);
        engine.unwrap(in.flip(), data.clear());
        in.compact();
        for (Runnable task = engine.getDelegatedTask(); task != null; task = engine.getDelegatedTask()) {
            task.run();
        }
    }

    /** Only the key is on trial. JSSE adds its limits on key sizes to a manager of this plain kind. */
    private static final class AnyIssuer implements X509TrustManager {
        private final Certificate[] chain;

        AnyIssuer(Certificate[] chain) {
            this.chain = chain;
        }

        @Override
        public void checkClientTrusted(X509Certificate[] sent, String authType) {}

        @Override
        public void checkServerTrusted(X509Certificate[] sent, String authType) {}

        /** Those limits do not apply to a root's own signature. */
        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return chain.length > 1
                    ? new X509Certificate[] {(X509Certificate) chain[chain.length - 1]}
                    : new X509Certificate[0];
        }
    }
}
