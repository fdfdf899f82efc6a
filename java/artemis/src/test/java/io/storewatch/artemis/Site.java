package io.storewatch.artemis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.awaitility.core.ConditionFactory;

/** One machine: a folder with {@code broker.xml} and its stores. */
final class Site {
    static final String PASSWORD = "store-secret";
    static final String ACCEPTOR_STARTED = "AMQ221020";
    static final String BROKER_STARTED = "AMQ221001";
    static final Authority AUTHORITY = Authority.create("root");

    private final Path conf;
    private final StringBuilder acceptors = new StringBuilder();

    Site(Path conf) throws IOException {
        this.conf = Files.createDirectories(conf);
    }

    /** Runs the broker of the XML at the given URL, for tests that need a JVM of its own. */
    public static void main(String[] arguments) throws Exception {
        start(arguments[0]);
    }

    static EmbeddedActiveMQ start(String xml) throws Exception {
        return new EmbeddedActiveMQ().setConfigResourcePath(xml).start();
    }

    static ConditionFactory soon() {
        return await().atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(50))
                .pollInSameThread();
    }

    static Tls.Handshake ping(SSLContext client, int port, String... protocols) throws IOException {
        return Tls.exchange(client, port, Pinger.firstRequest(), protocols);
    }

    static BigInteger served(int port) throws IOException {
        return ping(Tls.context(null, AUTHORITY), port).serial();
    }

    Path write(String name, byte[] content) {
        return Stores.replace(conf.resolve(name), content);
    }

    /** The parameters for a key store with this content. */
    String keyStore(String name, byte[] content) {
        return "keyStorePath=" + write(name, content) + ";keyStorePassword=" + PASSWORD;
    }

    /** Adds an acceptor, named after its port, and returns the port. */
    int acceptor(String parameters) {
        int port = Ports.free();
        acceptors.append("<acceptor name=\"%d\">tcp://127.0.0.1:%d?sslEnabled=true;remotingThreads=1;%s</acceptor>\n"
                .formatted(port, port, parameters));
        return port;
    }

    /** Writes the XML and returns its URL. */
    String xml(Path data, String more) throws IOException {
        try (InputStream template = Site.class.getResourceAsStream("/broker.xml")) {
            String xml = new String(template.readAllBytes(), UTF_8)
                    .replace("@name@", conf.getFileName().toString())
                    .replace("@data@", data.toString())
                    .replace("@acceptors@", acceptors)
                    .replace("@more@", more);
            return write("broker.xml", xml.getBytes(UTF_8)).toUri().toString();
        }
    }
}
