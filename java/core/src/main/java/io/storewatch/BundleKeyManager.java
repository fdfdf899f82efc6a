package io.storewatch;

import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.X509ExtendedKeyManager;

/**
 * Serves a key for the name that the client asks for, and otherwise lets the usual manager choose. It reports the part
 * in which a key is presented.
 */
final class BundleKeyManager extends X509ExtendedKeyManager {
    private final X509ExtendedKeyManager usual;
    private final Map<String, List<String>> aliasesByName = new HashMap<>();
    private final Activity activity;

    /** The library has ranked the aliases for each name that a certificate has, wildcards included. */
    BundleKeyManager(X509ExtendedKeyManager usual, Map<String, List<String>> aliasesByName, Activity activity) {
        this.usual = usual;
        this.activity = activity;
        aliasesByName.forEach((name, aliases) -> this.aliasesByName.put(name.toLowerCase(Locale.ROOT), aliases));
    }

    @Override
    public String chooseEngineServerAlias(String keyType, Principal[] issuers, SSLEngine engine) {
        List<String> matching = matching(engine == null ? null : engine.getHandshakeSession());
        return presented(
                Usage.SERVER,
                matching == null
                        ? usual.chooseEngineServerAlias(keyType, issuers, engine)
                        : first(matching, keyType, issuers));
    }

    @Override
    public String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
        List<String> matching =
                matching(socket instanceof SSLSocket ? ((SSLSocket) socket).getHandshakeSession() : null);
        return presented(
                Usage.SERVER,
                matching == null
                        ? usual.chooseServerAlias(keyType, issuers, socket)
                        : first(matching, keyType, issuers));
    }

    @Override
    public String chooseEngineClientAlias(String[] keyTypes, Principal[] issuers, SSLEngine engine) {
        return presented(Usage.CLIENT, usual.chooseEngineClientAlias(keyTypes, issuers, engine));
    }

    @Override
    public String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
        return presented(Usage.CLIENT, usual.chooseClientAlias(keyTypes, issuers, socket));
    }

    @Override
    public String[] getServerAliases(String keyType, Principal[] issuers) {
        return usual.getServerAliases(keyType, issuers);
    }

    @Override
    public String[] getClientAliases(String keyType, Principal[] issuers) {
        return usual.getClientAliases(keyType, issuers);
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
        return usual.getCertificateChain(alias);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
        return usual.getPrivateKey(alias);
    }

    private String presented(Usage usage, String alias) {
        if (alias != null) {
            activity.plays(usage);
        }
        return alias;
    }

    private List<String> matching(SSLSession session) {
        if (aliasesByName.isEmpty() || !(session instanceof ExtendedSSLSession)) {
            return null;
        }
        for (SNIServerName requested : ((ExtendedSSLSession) session).getRequestedServerNames()) {
            if (requested instanceof SNIHostName) {
                String name = ((SNIHostName) requested).getAsciiName().toLowerCase(Locale.ROOT);
                return aliasesByName.getOrDefault(name, aliasesByName.get(name.replaceFirst("^[^.]+\\.", "*.")));
            }
        }
        return null;
    }

    /** Null has the handshake go on to the next type of key, and not serve another name's certificate. */
    private String first(List<String> matching, String keyType, Principal[] issuers) {
        String[] fitting = usual.getServerAliases(keyType, issuers);
        if (fitting == null) {
            return null;
        }
        for (String wanted : matching) {
            for (String alias : fitting) {
                if (alias.equalsIgnoreCase(wanted)) {
                    return alias;
                }
            }
        }
        return null;
    }
}
