package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.Stock.Good;
import io.storewatch.Stock.Shelf;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Meters;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.TlsServer;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Good and bad rotations of both stores, under clients that connect without pause. */
@SuppressWarnings("try") // The clients are resources only so that they are stopped.
class RotationSoakTest {
    private final Random random = Soak.random();
    private final Stock stock = new Stock();
    private final Identity client = stock.authority.issue();
    private final Semaphore swaps = new Semaphore(0);
    private final AtomicLong handshakes = new AtomicLong();
    private Target keys;
    private Target trust;
    private Reloader reloader;
    private Bundle bundle;
    private TlsServer server;

    private record Target(StoreKind kind, Mount mount, Shelf shelf, Function<Generation, KeyStore> inService) {}

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        Soak.silenceLog();
        Mount keyMount =
                new Mount(folder.resolve("keys"), stock.keyStores.good(random).bytes());
        Mount trustMount = new Mount(
                folder.resolve("trust"), stock.trustStores.good(random).bytes());
        keys = new Target(StoreKind.KEY_STORE, keyMount, stock.keyStores, Generation::keyStore);
        trust = new Target(StoreKind.TRUST_STORE, trustMount, stock.trustStores, Generation::trustStore);
        reloader = Reloader.builder().build();
        bundle = reloader.bundle("soak")
                .keyStore(keyMount.store())
                .trustStore(trustMount.store())
                .validate(stock::refuseUnwanted)
                .onReload(generation -> swaps.release())
                .register();
        server = new TlsServer(bundle.sslContext(), true);
    }

    @AfterEach
    void stop() throws IOException {
        server.close();
        reloader.close();
    }

    @Test
    void noHandshakeFailsNoBadStoreIsServedAndNothingGrows() throws Exception {
        long countedBefore = countedSuccesses();
        rotateUnderLoad(Soak.ROTATIONS / 4);
        Footprint warm = Footprint.atRest();

        handshakes.set(0);
        Status before = bundle.status();
        rotateUnderLoad(Soak.ROTATIONS);
        Status after = bundle.status();
        warm.assertNoGrowth("%d rotations (%d reloads, %d counted failures) under %d handshakes"
                .formatted(
                        Soak.ROTATIONS,
                        after.successes() - before.successes(),
                        after.failures() - before.failures(),
                        handshakes.get()));
        assertThat(countedSuccesses() - countedBefore).isEqualTo(after.successes());
    }

    private void rotateUnderLoad(int rotations) throws Exception {
        try (Background first = new Background(this::connect);
                Background second = new Background(this::connect)) {
            for (int i = 0; i < rotations; i++) {
                rotate(random.nextInt(4) == 0 ? trust : keys);
            }
            rotateGood(trust);
            Good last = rotateGood(keys);
            keys.mount.rename(keys.shelf.bad(random));
            assertRefused(keys);
            assertThat(connect()).isEqualTo(last.serial());
        }
    }

    /** Two in three are followed to their outcome. The rest are left to race with the next. */
    private void rotate(Target target) throws Exception {
        switch (random.nextInt(6)) {
            case 0, 1 -> rotateGood(target);
            case 2, 3 -> {
                putBad(target);
                assertRefused(target);
            }
            case 4 -> putGood(target);
            default -> putBad(target);
        }
    }

    /** Nothing but the file events may bring it into service. */
    private Good rotateGood(Target target) throws Exception {
        Good store = putGood(target);
        swaps.drainPermits();
        while (!Stock.serials(target.inService.apply(bundle.current())).contains(store.serial())) {
            if (!swaps.tryAcquire(Soak.PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
                throw new AssertionError("a good " + target.kind + " was missed: " + bundle.status());
            }
        }
        return store;
    }

    private void assertRefused(Target target) {
        assertThat(bundle.reload())
                .filteredOn(result -> result.store() == target.kind)
                .singleElement()
                .satisfies(result -> assertThat(result.error().map(StorewatchException::code))
                        .isPresent()
                        .get()
                        .isNotIn(ErrorCode.INTERNAL, ErrorCode.TIMED_OUT));
    }

    private Good putGood(Target target) throws IOException {
        Good store = target.shelf.good(random);
        // PEM that is written in place is left to settle for 100 ms, so it is done less often.
        put(target.mount, store.bytes(), random.nextInt(store.isPem() ? 30 : 3) == 0);
        return store;
    }

    private void putBad(Target target) throws IOException {
        if (random.nextInt(10) == 0) {
            target.mount.delete();
        } else {
            put(target.mount, target.shelf.bad(random), random.nextInt(30) == 0);
        }
    }

    private void put(Mount mount, byte[] content, boolean inPlace) throws IOException {
        if (inPlace) {
            mount.overwrite(content);
        } else if (random.nextBoolean()) {
            mount.rename(content);
        } else {
            mount.swapFolder(content);
        }
    }

    /** A full mutual handshake, since a new client has no session to resume. */
    private BigInteger connect() throws IOException {
        BigInteger serial =
                Tls.connect(Tls.context(client, stock.authority), server.port()).serial();
        assertThat(serial).matches(stock.keyStores::isGood, "from a good store");
        handshakes.incrementAndGet();
        return serial;
    }

    private static long countedSuccesses() {
        return Meters.local().successes("key_store") + Meters.local().successes("trust_store");
    }
}
