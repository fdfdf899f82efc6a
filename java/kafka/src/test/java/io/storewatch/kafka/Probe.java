package io.storewatch.kafka;

import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLContext;

/** A new connection to a listener. Only an answer shows that the broker accepted the client. */
final class Probe {
    /** Size, ApiVersions, version 0, correlation id, empty client id. SASL listeners answer it before a login. */
    private static final byte[] REQUEST = ByteBuffer.allocate(14)
            .putInt(10)
            .putShort((short) 18)
            .putShort((short) 0)
            .putInt(1)
            .putShort((short) 0)
            .array();

    private Probe() {}

    static Tls.Handshake connect(SSLContext client, int port, String... protocols) throws IOException {
        return Tls.exchange(client, port, REQUEST, protocols);
    }
}
