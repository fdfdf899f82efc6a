package io.storewatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Link;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Handovers of a store that is a folder, each followed by a revocation and a restart on the last good copy. */
class AuthoritySoakTest {
    private static final int ROUNDS = Math.max(4, Soak.ROTATIONS / 100);
    private static final Duration HANDOVER = Duration.ofMillis(200);

    private final Random random = Soak.random();
    private final List<Party> parties = IntStream.range(0, 3)
            .mapToObj(number -> new Party("root " + number))
            .toList();

    @TempDir
    Path root;

    private Party serving = parties.get(0);

    @Test
    void everyHandoverEndsOnlyTheRevokedAreCutOffAndNothingGrows() throws Exception {
        Soak.silenceLog();
        Files.createDirectories(root.resolve("keys"));
        Files.createDirectories(root.resolve("trust"));
        install(serving);
        rounds(ROUNDS / 4);
        Footprint warm = Footprint.atRest();

        rounds(ROUNDS);

        warm.assertNoGrowth(ROUNDS + " handovers, each with a peer cut off and a restart on a copy");
    }

    private void rounds(int count) throws Exception {
        for (int round = 0; round < count; round++) {
            try (Reloader reloader = Reloader.builder().build()) {
                // From the second round on, the folder holds junk here.
                Bundle bundle = register(reloader);
                try (Link first = link(serving.stayer, bundle)) {
                    assertThat(Tls.serial(((SSLEngine) first.client()).getSession()))
                            .isEqualTo(serving.server.serial());
                }
                install(serving);
                await(() -> bundle.status().inSync());

                handOver(bundle);
                cutOff(bundle);
            }
            Stores.replace(root.resolve("keys/tls.pem"), "-----BEGIN CERTIFICATE-----\n".getBytes(UTF_8));
        }
    }

    private Bundle register(Reloader reloader) {
        return reloader.bundle("soak")
                .keyStore(Store.at(root.resolve("keys")))
                .trustStore(Store.at(root.resolve("trust")))
                .handover(HANDOVER)
                .disconnect(true)
                .lastGoodDir(root.resolve("copies"))
                .register();
    }

    private void handOver(Bundle bundle) throws IOException {
        Party before = serving;
        serving = parties.get((parties.indexOf(before) + 1 + random.nextInt(2)) % parties.size());
        install(serving);
        await(() -> {
            Status status = bundle.status();
            return status.inSync()
                    && status.served().authorities().stream()
                            .map(CertificateInfo::subject)
                            .toList()
                            .equals(List.of("CN=" + serving.name))
                    && Stock.serials(bundle.current().keyStore()).contains(serving.server.serial());
        });
        assertThat(bundle.status().failures()).isLessThanOrEqualTo(1);
    }

    private void cutOff(Bundle bundle) throws IOException {
        Identity leaked = serving.authority.issue();
        try (Link cut = link(Tls.context(leaked, serving.authority), bundle);
                Link kept = link(serving.stayer, bundle)) {
            Stores.replace(root.resolve("trust/ca.crl"), serving.authority.revoke(leaked));

            await(() -> !cut.passesData());
            assertThat(kept.reachesServer()).isTrue();
        }
        await(() -> bundle.status().peers().disconnected() == 1);
    }

    private void install(Party party) throws IOException {
        Files.deleteIfExists(root.resolve("trust/ca.crl"));
        Stores.replace(root.resolve("trust/ca.pem"), Stores.pem(party.authority));
        Stores.replace(root.resolve("keys/tls.pem"), party.server.pem());
    }

    private static Link link(SSLContext client, Bundle bundle) throws IOException {
        return Link.between(client.createSSLEngine(), bundle.sslContext().createSSLEngine());
    }

    private static void await(Callable<Boolean> condition) {
        Awaitility.await()
                .atMost(Soak.PATIENCE)
                .pollInterval(Duration.ofMillis(10))
                .pollInSameThread()
                .until(condition);
    }

    /** An authority, with a server and a client of it. */
    private static final class Party {
        final String name;
        final Authority authority;
        final Identity server;
        final SSLContext stayer;

        Party(String name) {
            this.name = name;
            authority = Authority.create(name);
            server = authority.issue();
            stayer = Tls.context(authority.issue(), authority);
        }
    }
}
