package io.storewatch.artemis;

import java.security.Security;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.activemq.artemis.core.remoting.impl.netty.TransportConstants;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;

/**
 * The TLS settings of an acceptor or a connector, by Artemis's names. Unlike in {@link SSLContextConfig}, equality
 * covers the passwords.
 */
record Settings(Map<String, Object> values, boolean openSsl) {
    private static final String NOT_FOLLOWED = "notFollowed";
    private static final Set<String> HONOURED = Set.of(
            "keystorePath",
            "keystoreType",
            "keystoreProvider",
            "keystorePassword",
            "keystoreAlias",
            "keyPassword",
            "truststorePath",
            "truststoreType",
            "truststoreProvider",
            "truststorePassword",
            "crlPath");
    private static final Map<String, Object> DEFAULTS =
            HostAssumptions.settings(SSLContextConfig.builder().build());

    static Settings of(SSLContextConfig config, Map<String, Object> parameters, boolean openSsl) {
        Map<String, Object> values = HostAssumptions.settings(config);
        if (isOn(parameters, TransportConstants.USE_DEFAULT_SSL_CONTEXT_PROP_NAME)) {
            values.put(TransportConstants.USE_DEFAULT_SSL_CONTEXT_PROP_NAME, true);
        }
        if (parameters != null && parameters.containsKey(TransportConstants.SSL_CONTEXT_PROP_NAME)) {
            values.put(TransportConstants.SSL_CONTEXT_PROP_NAME, true);
        }
        return new Settings(values, openSsl);
    }

    static boolean isOn(Map<String, Object> parameters, String name) {
        return parameters != null && Boolean.parseBoolean(String.valueOf(parameters.get(name)));
    }

    String text(String name) {
        return (String) values.get(name);
    }

    /** Returns the path of {@code keystore} or {@code truststore}, or null where Artemis sees none. */
    String path(String store) {
        String path = text(store + "Path");
        return path == null || path.isEmpty() || path.equalsIgnoreCase("NONE") ? null : path;
    }

    /** Whether the two admit the same peers, and differ at most in the key that they present. */
    boolean differsOnlyInKeys(Settings other) {
        return openSsl == other.openSsl
                && values.keySet().stream()
                        .filter(name -> !name.startsWith("key"))
                        .allMatch(name -> Objects.equals(values.get(name), other.values.get(name)));
    }

    /** A hardware token locks itself after a few wrong PINs, so it must not be tried again and again. */
    boolean namesToken() {
        return values.entrySet().stream()
                .filter(setting -> setting.getKey().matches(".*(Type|Provider)"))
                .anyMatch(setting -> String.valueOf(setting.getValue()).matches("(?i).*PKCS11.*"));
    }

    /** The file name of the key store, else of the trust store. */
    String bundleName() {
        String path = path("keystore") == null ? path("truststore") : path("keystore");
        String withoutFile = Boolean.TRUE.equals(values.get("trustAll")) ? "trustAll" : "PKCS11";
        String name = path == null ? withoutFile : path.replaceFirst("/+$", "").replaceFirst("(?s).*/", "");
        return name + (openSsl ? "-openssl" : "") + (values.containsKey(NOT_FOLLOWED) ? "-not-followed" : "");
    }

    /** Returns the settings of the empty bundle that reports these as not followed. */
    Settings notFollowed() {
        Map<String, Object> marked = new TreeMap<>(values);
        marked.put(NOT_FOLLOWED, true);
        return new Settings(marked, openSsl);
    }

    /** Throws for the settings that only Artemis's own factory can honour. */
    void requireHonoured() throws NotFollowedException {
        List<String> others = values.keySet().stream()
                .filter(name -> !HONOURED.contains(name) && !Objects.equals(values.get(name), DEFAULTS.get(name)))
                .toList();
        if (!others.isEmpty()) {
            throw new NotFollowedException("storewatch cannot honour " + String.join(" or ", others) + ".");
        }
        if (path("truststore") != null && Boolean.parseBoolean(Security.getProperty("ocsp.enable"))) {
            throw new NotFollowedException(
                    "the security property ocsp.enable is set, and storewatch asks no OCSP responder.");
        }
    }

    /** Leaves out the values, among which are passwords. */
    @Override
    public String toString() {
        return values.keySet().toString();
    }
}
