package io.storewatch.kafka;

import io.storewatch.command.Nodes;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;

/** Which brokers {@link SecurityStores#reloadSecurityStores} asks, and how it reaches their JMX ports. */
public final class ReloadOptions {
    private final Nodes nodes;
    private boolean force;

    /**
     * Names the brokers, each as the {@code host:port} of its JMX agent or as a {@code service:jmx:} URL.
     *
     * @throws IllegalArgumentException if there is none, or one is neither of these
     */
    public ReloadOptions(Collection<String> brokers) {
        nodes = new Nodes(brokers);
    }

    /** Sets how long the brokers, which are asked at once, have to answer. The default is 30 seconds. */
    public ReloadOptions timeout(Duration timeout) {
        nodes.setTimeout(timeout);
        return this;
    }

    /** Sets the JMX user, who needs {@code readwrite} access. */
    public ReloadOptions credentials(String username, char[] password) {
        nodes.setCredentials(Objects.requireNonNull(username, "username"), new String(password));
        return this;
    }

    /**
     * Speaks TLS to the RMI registry, for brokers with {@code com.sun.management.jmxremote.registry.ssl=true}. The call
     * itself uses TLS whenever a broker asks for it. Both use the JVM's default {@link javax.net.ssl.SSLContext}.
     */
    public ReloadOptions registryTls(boolean registryTls) {
        nodes.setRegistryTls(registryTls);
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

    boolean isForced() {
        return force;
    }

    Nodes nodes() {
        return nodes;
    }
}
