package io.storewatch.kafka;

import io.storewatch.command.ReloadCall;
import java.util.List;
import java.util.stream.Collectors;

/** Reloads the stores of running brokers on demand. */
public final class SecurityStores {
    /** A second copy of storewatch in the JVM has a number after the reloader's name. */
    static final ReloadCall CALL = new ReloadCall(
            Bundles.RELOADER_NAME,
            "storewatch has no store on this broker. Reload it by AlterConfigs, with the path that it already has:"
                    + " kafka-configs.sh --alter --entity-type brokers --entity-name ID --add-config"
                    + " listener.name.LISTENER.ssl.keystore.location=PATH (or ssl.truststore.location).");

    private SecurityStores() {}

    /**
     * Has the brokers read their stores now, all at once, and waits for them up to the timeout. It changes no config. A
     * broker that fails has an answer that says so, and holds up no other.
     *
     * @return an answer for each store of each broker, in the order that the brokers were named
     */
    public static List<ReloadAnswer> reloadSecurityStores(ReloadOptions options) throws InterruptedException {
        return CALL.forced(options.isForced()).askAll(options.nodes()).stream()
                .map(ReloadAnswer::new)
                .collect(Collectors.toUnmodifiableList());
    }
}
