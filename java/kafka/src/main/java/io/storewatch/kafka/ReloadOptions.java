package io.storewatch.kafka;

import io.storewatch.internal.LogText;
import java.net.MalformedURLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXServiceURL;
import javax.rmi.ssl.SslRMIClientSocketFactory;

/** Which brokers {@link SecurityStores#reloadSecurityStores} asks, and how it reaches their JMX ports. */
public final class ReloadOptions {
    private static final Pattern HOST_AND_PORT = Pattern.compile("(?:[\\w.-]+|\\[[\\p{XDigit}:.]+]):(\\d{1,5})");
    private static final int LAST_PORT = 65_535;

    private final Map<String, JMXServiceURL> brokers = new LinkedHashMap<>();
    private Duration timeout = Duration.ofSeconds(30);
    private String[] credentials;
    private boolean registryTls;
    private boolean force;

    /**
     * Names the brokers, each as the {@code host:port} of its JMX agent or as a {@code service:jmx:} URL.
     *
     * @throws IllegalArgumentException if there is none, or one is neither of these
     */
    public ReloadOptions(Collection<String> brokers) {
        if (brokers.isEmpty()) {
            throw new IllegalArgumentException("No broker is named. Give the host:port of each broker's JMX agent.");
        }
        brokers.forEach(broker -> this.brokers.put(broker, url(broker)));
    }

    /** Sets how long the brokers, which are asked at once, have to answer. The default is 30 seconds. */
    public ReloadOptions timeout(Duration timeout) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException("The timeout must be more than zero.");
        }
        this.timeout = timeout;
        return this;
    }

    /** Sets the JMX user, who needs {@code readwrite} access. */
    public ReloadOptions credentials(String username, char[] password) {
        credentials = new String[] {Objects.requireNonNull(username, "username"), new String(password)};
        return this;
    }

    /**
     * Speaks TLS to the RMI registry, for brokers with {@code com.sun.management.jmxremote.registry.ssl=true}. The call
     * itself uses TLS whenever a broker asks for it. Both use the JVM's default {@link javax.net.ssl.SSLContext}.
     */
    public ReloadOptions registryTls(boolean registryTls) {
        this.registryTls = registryTls;
        return this;
    }

    /**
     * Puts what is on disk into service past the rules that only compare it with the stores in service, such as Kafka's
     * on subjects and names. A damaged or expired store is still refused.
     */
    public ReloadOptions force(boolean force) {
        this.force = force;
        return this;
    }

    String operation() {
        return force ? "forceReload" : "reload";
    }

    Map<String, JMXServiceURL> brokers() {
        return brokers;
    }

    Duration timeout() {
        return timeout;
    }

    Map<String, Object> environment() {
        Map<String, Object> environment = new HashMap<>();
        // A connection lives for one call, and needs no thread to check on it.
        environment.put("jmx.remote.x.client.connection.check.period", 0L);
        if (credentials != null) {
            environment.put(JMXConnector.CREDENTIALS, credentials.clone());
        }
        if (registryTls) {
            environment.put("com.sun.jndi.rmi.factory.socket", new SslRMIClientSocketFactory());
        }
        return environment;
    }

    private static JMXServiceURL url(String broker) {
        Matcher address = HOST_AND_PORT.matcher(broker);
        boolean plain = address.matches() && Integer.parseInt(address.group(1)) <= LAST_PORT;
        try {
            return new JMXServiceURL(plain ? "service:jmx:rmi:///jndi/rmi://" + broker + "/jmxrmi" : broker);
        } catch (MalformedURLException e) {
            throw new IllegalArgumentException(
                    "\"" + LogText.escape(broker) + "\" is no JMX address. Give host:port or a service:jmx: URL.", e);
        }
    }
}
