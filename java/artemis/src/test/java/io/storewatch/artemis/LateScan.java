package io.storewatch.artemis;

import org.apache.activemq.artemis.core.server.ActivateCallback;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.plugin.ActiveMQServerPlugin;

/** A plug-in that reloads {@code broker.xml} during an activation, as Artemis's scan does when it falls due then. */
public final class LateScan implements ActiveMQServerPlugin, ActivateCallback {
    private ActiveMQServer server;

    public LateScan() {}

    @Override
    public void registered(ActiveMQServer server) {
        this.server = server;
        server.registerActivateCallback(this);
    }

    @Override
    public void activated() {
        try {
            server.reloadConfigurationFile();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    /** Artemis calls its callbacks in the order of a hash table, and this one must follow storewatch's. */
    @Override
    public int hashCode() {
        return 0xFFFF;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof LateScan;
    }
}
