package io.storewatch.artemis;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Map;
import org.apache.activemq.artemis.core.remoting.impl.netty.TransportConstants;
import org.apache.activemq.artemis.utils.ConfigurationHelper;

/** The address of an acceptor or a connector, which is all that Artemis tells a factory about it. */
record Endpoint(String host, int port) {
    /** Stands for every connector, since any number may dial one address, each with its own stores. */
    static final Endpoint CONNECTORS = new Endpoint("", 0);

    static Endpoint of(Map<String, Object> parameters) {
        return new Endpoint(
                ConfigurationHelper.getStringProperty(
                        TransportConstants.HOST_PROP_NAME, TransportConstants.DEFAULT_HOST, parameters),
                ConfigurationHelper.getIntProperty(
                        TransportConstants.PORT_PROP_NAME, TransportConstants.DEFAULT_PORT, parameters));
    }

    /** Whether it is certain that no acceptor listens here. The probe itself never listens. */
    boolean isVacant() {
        try (Socket probe = new Socket()) {
            probe.setReuseAddress(true);
            probe.bind(new InetSocketAddress(host, port));
            return port != 0;
        } catch (IOException takenOrUnknown) {
            return false;
        }
    }

    @Override
    public String toString() {
        return Log.text(host + ":" + port);
    }
}
