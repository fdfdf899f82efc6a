package io.storewatch.artemis;

import io.storewatch.internal.LeftToHost;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.plugin.ActiveMQServerPlugin;

/**
 * A broker plug-in that has a backup promoted on what is on disk, or says beforehand why it would not be. Artemis
 * itself asks for the stores only when it activates, and looks at {@code broker.xml} only from time to time.
 */
public final class StorewatchPlugin implements ActiveMQServerPlugin {
    private final Instant created = Instant.now();
    private final Map<ActiveMQServer, Lifecycle> servers = new HashMap<>();

    /** For {@code <broker-plugin>}. Artemis makes one at each reload too, and drops it. */
    public StorewatchPlugin() {}

    @Override
    public void init(Map<String, String> properties) {
        if (!properties.isEmpty()) {
            throw new IllegalArgumentException(
                    "The storewatch plug-in takes no properties. Remove " + properties.keySet() + ".");
        }
    }

    /** Artemis calls this again at each restart in place. */
    @Override
    public synchronized void registered(ActiveMQServer server) {
        if (LeftToHost.applies("Artemis")) {
            return;
        }
        servers.computeIfAbsent(server, unused -> new Lifecycle(server, created))
                .start();
    }

    @Override
    public synchronized void unregistered(ActiveMQServer server) {
        Lifecycle lifecycle = servers.remove(server);
        if (lifecycle != null) {
            lifecycle.close();
        }
    }
}
