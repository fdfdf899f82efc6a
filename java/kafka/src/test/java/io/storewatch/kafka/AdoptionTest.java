package io.storewatch.kafka;

import static io.storewatch.kafka.Channels.attribute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.security.ssl.SslFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What happens to the files between the moment that Kafka builds a successor and the moment that it adopts it. */
class AdoptionTest {
    private final Authority authority = Authority.create("Authority");
    private final Identity checked = authority.issue();
    private final List<ReloadingSslEngineFactory> opened = new ArrayList<>();
    private StoreFiles first;
    private StoreFiles moved;

    @AutoClose
    private final Channels channels = new Channels();

    @BeforeEach
    void writeStores(@TempDir Path folder) throws IOException {
        first = StoreFiles.create(folder.resolve("first"), authority.issue(), authority);
        moved = StoreFiles.create(folder.resolve("moved"), checked, authority);
    }

    @AfterEach
    void closingReleasesEverything() {
        opened.forEach(ReloadingSslEngineFactory::close);
        channels.close();
        Wait.until(() -> assertThat(Footprint.local()).isEqualTo(Footprint.NONE));
    }

    @Test
    void aFileThatIsMissingAtThatMomentIsStillFollowed() throws Exception {
        ReloadingSslEngineFactory old = open(first);
        ReloadingSslEngineFactory adopted = successorOf(old);

        Files.delete(moved.keyStore());
        old.close();

        assertThat(served(adopted)).isEqualTo(checked.serial());
        Wait.until(() -> assertThat(attribute(moved.keyStore(), "InSync")).isEqualTo(false));
        renew(adopted);
    }

    @Test
    void aMismatchedKeyAtThatMomentIsRefused() throws Exception {
        ReloadingSslEngineFactory old = open(first);
        ReloadingSslEngineFactory adopted = successorOf(old);

        moved.present(authority.issue().withKeyOf(checked));
        old.close();

        assertThat(served(adopted)).isEqualTo(checked.serial());
        Wait.until(
                () -> assertThat(attribute(moved.keyStore(), "LastErrorCode")).isEqualTo("KEY_MISMATCH"));
        renew(adopted);
    }

    @Test
    void aMismatchedKeyAfterTheRequestWasValidatedIsRefused() throws Exception {
        SslFactory listener = channels.listener("EXTERNAL", first.settings());
        BigInteger before = Channels.served(listener, null, authority);
        Map<String, Object> change = Channels.ofListener("EXTERNAL", moved.settings());
        listener.validateReconfiguration(change);

        moved.present(authority.issue().withKeyOf(checked));

        assertThatThrownBy(() -> listener.reconfigure(change))
                .hasMessageContaining(moved.keyStore().toString());
        assertThat(Channels.served(listener, null, authority)).isEqualTo(before);
    }

    @Test
    void aSuccessorFollowsThoughKafkaNeverCallsIt() throws Exception {
        ReloadingSslEngineFactory old = open(first);
        successorOf(old);
        old.close();

        moved.present(authority.issue());

        Wait.until(() -> assertThat(attribute(moved.keyStore(), "Generation")).isEqualTo(2L));
    }

    @Test
    void aSuccessorThatSeemedDroppedFollowsAgainOnceItsFileIsBack() throws Exception {
        ReloadingSslEngineFactory old = open(first);
        ReloadingSslEngineFactory adopted = successorOf(old);
        old.shouldBeRebuilt(Channels.ofListener("EXTERNAL", first.settings()));
        assertThat(Footprint.local().beans()).as("the reloader and one bundle").isEqualTo(2);

        moved.present(authority.issue().withKeyOf(checked));
        old.close();

        assertThat(served(adopted)).isEqualTo(checked.serial());
        renew(adopted);
        renew(adopted);
    }

    @Test
    void aSuccessorThatKafkaRefusedGoesWithItsChannel() {
        SslFactory listener = channels.listener("EXTERNAL", first.settings());
        moved.present(authority.leaf().subject("CN=other").issue());

        assertThatThrownBy(() -> listener.reconfigure(Channels.ofListener("EXTERNAL", moved.settings())))
                .hasMessageContaining("DistinguishedName");
        listener.close();

        Wait.until(() -> assertThat(Footprint.local()).isEqualTo(Footprint.NONE));
    }

    private ReloadingSslEngineFactory successorOf(ReloadingSslEngineFactory old) {
        assertThat(old.shouldBeRebuilt(Channels.ofListener("EXTERNAL", moved.settings())))
                .isTrue();
        return open(moved);
    }

    private ReloadingSslEngineFactory open(StoreFiles stores) {
        ReloadingSslEngineFactory factory = new ReloadingSslEngineFactory();
        opened.add(factory);
        factory.configure(Channels.ofListener("EXTERNAL", stores.settings()));
        return factory;
    }

    private void renew(ReloadingSslEngineFactory factory) {
        Identity renewed = authority.issue();
        moved.present(renewed);
        Wait.until(() -> assertThat(served(factory)).isEqualTo(renewed.serial()));
    }

    private BigInteger served(ReloadingSslEngineFactory factory) throws SSLException {
        SSLEngine client = Tls.context(null, authority).createSSLEngine();
        client.setUseClientMode(true);
        return Tls.handshake(client, factory.createServerSslEngine("localhost", 1))
                .serial();
    }
}
