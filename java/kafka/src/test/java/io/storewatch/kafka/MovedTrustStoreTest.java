package io.storewatch.kafka;

import static org.assertj.core.api.Assertions.assertThatIOException;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** AlterConfigs names a trust store without a partner's authority, on a broker that cuts peers off. */
@Tag("deployment")
class MovedTrustStoreTest {
    private final Authority ours = Authority.create("Ours");
    private final Authority partner = Authority.create("Partner");

    @Test
    void thePartnerIsCutOffOnEachNetworkThreadAndOurClientIsNot(@TempDir Path folder) throws Exception {
        StoreFiles both = StoreFiles.create(folder.resolve("both"), ours.issue(), ours, partner);
        StoreFiles moved = StoreFiles.create(folder.resolve("moved"), ours.issue(), ours);
        try (Broker broker = Broker.alone(both)
                        .listener(Operator.LISTENER, "PLAINTEXT", Map.of())
                        .set(StaticSettings.DISCONNECT, true)
                        .start();
                Operator operator = Operator.of(broker);
                // Connections go to the two network threads in turn.
                Socket first = connect(partner, broker);
                Socket second = connect(partner, broker);
                Socket neighbour = connect(ours, broker)) {

            operator.setForListener(Broker.INTERNAL, moved.settings());

            for (Socket removed : List.of(first, second)) {
                Wait.until(() -> assertThatIOException().isThrownBy(() -> Probe.ask(removed)));
            }
            Probe.ask(neighbour);
        }
    }

    private Socket connect(Authority issuer, Broker broker) throws IOException {
        return Probe.open(Tls.context(issuer.issue(), ours), broker.port(Broker.INTERNAL), "TLSv1.3");
    }
}
