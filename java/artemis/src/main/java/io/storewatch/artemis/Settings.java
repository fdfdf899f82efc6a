package io.storewatch.artemis;

import java.lang.reflect.Method;
import java.security.Security;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.activemq.artemis.core.remoting.impl.netty.TransportConstants;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;

/**
 * The TLS settings of an acceptor or a connector, by Artemis's names.
 *
 * <p>They are read by reflection because its releases keep adding some: one that an older broker lacks is then unset,
 * and one that a newer broker brings is noticed. Unlike {@link SSLContextConfig}, equality covers the passwords.
 */
record Settings(Map<String, Object> values) {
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
    private static final List<Method> GETTERS = Arrays.stream(SSLContextConfig.class.getMethods())
            .filter(method -> method.getDeclaringClass() == SSLContextConfig.class && method.getParameterCount() == 0)
            .filter(method -> method.getName().matches("(get|is)[A-Z].*"))
            .toList();
    private static final Map<String, Object> DEFAULTS =
            read(SSLContextConfig.builder().build());

    static Settings of(SSLContextConfig config, Map<String, Object> parameters) {
        Map<String, Object> values = read(config);
        if (isOn(parameters, TransportConstants.USE_DEFAULT_SSL_CONTEXT_PROP_NAME)) {
            values.put(TransportConstants.USE_DEFAULT_SSL_CONTEXT_PROP_NAME, true);
        }
        if (parameters != null && parameters.containsKey(TransportConstants.SSL_CONTEXT_PROP_NAME)) {
            values.put(TransportConstants.SSL_CONTEXT_PROP_NAME, true);
        }
        return new Settings(values);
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

    /** Throws for the settings that only Artemis's own factory can honour. */
    void requireHonoured() throws Unwatchable {
        List<String> others = values.keySet().stream()
                .filter(name -> !HONOURED.contains(name) && !Objects.equals(values.get(name), DEFAULTS.get(name)))
                .toList();
        if (!others.isEmpty()) {
            throw new Unwatchable("storewatch cannot honour " + String.join(" or ", others) + ".");
        }
        if (path("truststore") != null && Boolean.parseBoolean(Security.getProperty("ocsp.enable"))) {
            throw new Unwatchable("the security property ocsp.enable is set, and storewatch asks no OCSP responder.");
        }
    }

    /** Leaves out the values, among which are passwords. */
    @Override
    public String toString() {
        return values.keySet().toString();
    }

    private static Map<String, Object> read(SSLContextConfig config) {
        Map<String, Object> values = new TreeMap<>();
        for (Method getter : GETTERS) {
            String name = getter.getName().substring(getter.getName().startsWith("is") ? 2 : 3);
            try {
                values.put(Character.toLowerCase(name.charAt(0)) + name.substring(1), getter.invoke(config));
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException("Artemis's TLS setting " + name + " cannot be read.", e);
            }
        }
        return values;
    }
}
