package io.storewatch.benchmarks;

import io.storewatch.fixtures.AgentJar;
import io.storewatch.fixtures.AgentStores;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.TlsServer;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import javax.net.ssl.SSLContext;

/** What the agent costs a server that demands certificates. One context is made before it starts, and one after. */
final class AgentHandshakes {
    private AgentHandshakes() {}

    static void run(Path parent) throws Exception {
        AgentStores stores = new AgentStores(parent.resolve("agent"));
        Authority authority = stores.authority;
        Client client = new Client(stores.peer());
        SSLContext plain = stores.programsContext();
        new URLClassLoader(new URL[] {AgentJar.path().toUri().toURL()}, null)
                .loadClass("io.storewatch.agent.launch.Launcher")
                .getMethod("premain", String.class)
                .invoke(null, stores.keyStore + "," + stores.trustStore);

        try (TlsServer followed = new TlsServer(stores.programsContext(), true);
                TlsServer fixed = new TlsServer(plain, true)) {
            Comparison turns = Comparison.of(
                    () -> client.handshake(followed.port()),
                    () -> client.handshake(fixed.port()),
                    Duration.ofSeconds(10),
                    Duration.ofSeconds(15));
            Identity renewed = stores.renew();
            AgentStores.soon()
                    .until(() -> Tls.servedSerial(followed.port(), authority.issue(), authority)
                            .equals(renewed.serial()));
            Table.row("Mutual handshakes: through the agent", "%.0f a second", 1000 / turns.ownMillis());
            Table.row("Mutual handshakes: without it", "%.0f a second", 1000 / turns.peerMillis());
            turns.rateRow("Mutual handshakes: the agent to a plain JVM", 0.97);
        }
    }
}
