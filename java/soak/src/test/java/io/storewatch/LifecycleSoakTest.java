package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Reloaders that are opened and closed while other threads rotate, register and change the role. */
@SuppressWarnings("try") // The racing threads are resources only so that they are stopped.
class LifecycleSoakTest {
    private final Random random = Soak.random();
    private final Stock stock = new Stock();
    /** An assertion inside a callback would only be counted as a failed callback. */
    private final Queue<String> violations = new ConcurrentLinkedQueue<>();

    private final AtomicLong callbacks = new AtomicLong();
    private final AtomicLong roleChanges = new AtomicLong();
    private final AtomicLong registrations = new AtomicLong();
    private Mount alwaysGood;
    private Mount oftenBad;

    @Test
    void everyCallEndsCallbacksKeepTheirRulesAndNothingIsLeft(@TempDir Path folder) throws Exception {
        Soak.silenceLog();
        alwaysGood =
                new Mount(folder.resolve("good"), stock.keyStores.good(random).bytes());
        oftenBad =
                new Mount(folder.resolve("mixed"), stock.keyStores.good(random).bytes());
        cycleUnderRotations(Soak.CYCLES / 4);
        Footprint warm = Footprint.atRest();

        callbacks.set(0);
        roleChanges.set(0);
        registrations.set(0);
        cycleUnderRotations(Soak.CYCLES);
        warm.assertNoGrowth("%d cycles with %d racing registrations, %d changes of role and %d callbacks"
                .formatted(Soak.CYCLES, registrations.get(), roleChanges.get(), callbacks.get()));
        assertThat(violations).isEmpty();
        assertThat(warm.counts()).containsEntry("watches", 0L).containsEntry("callbacks", 0L);
    }

    private void cycleUnderRotations(int cycles) throws Exception {
        Random rotations = new Random(random.nextLong());
        try (Background rotator = new Background(() -> rotate(rotations))) {
            for (int i = 0; i < cycles; i++) {
                new Cycle().run();
            }
        }
    }

    private void rotate(Random choice) throws IOException, InterruptedException {
        alwaysGood.rename(stock.keyStores.good(choice).bytes());
        oftenBad.swapFolder(choice.nextBoolean() ? stock.keyStores.good(choice).bytes() : stock.keyStores.bad(choice));
        Thread.sleep(choice.nextInt(8));
    }

    /** The life of one reloader. */
    private final class Cycle {
        private final Reloader reloader = Reloader.builder().build();
        private final CountDownLatch ending = new CountDownLatch(1);
        private final CountDownLatch reloads = new CountDownLatch(1 + random.nextInt(4));
        private volatile boolean closeInCallback;
        private volatile boolean closed;
        private volatile boolean standby;
        private volatile long lastNumber;

        void run() throws Exception {
            Bundle bundle = reloader.bundle("permanent")
                    .keyStore(alwaysGood.store())
                    .onReload(this::onReload)
                    .register();
            reloader.file("users", alwaysGood.path())
                    .primaryOnly()
                    .onReload(bytes -> onPrimaryReload())
                    .register();
            reloader.onRoleChange(role -> roleChanges.incrementAndGet());

            try (Background roles = untilClosed(this::changeRole);
                    Background registrar = untilClosed(() -> registerAndClose(bundle))) {
                await(reloads);
                if (random.nextInt(3) == 0) {
                    closeInCallback = true;
                    await(ending);
                }
                ending.countDown();
                reloader.close();
                closed = true;
            }
            SSLContext client = Tls.context(null, stock.authority);
            assertThat(Tls.handshake(client, bundle.sslContext(), false).serial())
                    .matches(stock.keyStores::isGood, "from a good store");
        }

        private void onReload(Generation generation) {
            onCallback();
            require(generation.number() == lastNumber + 1, generation + " came after " + lastNumber);
            lastNumber = generation.number();
            reloads.countDown();
            if (closeInCallback) {
                ending.countDown();
                reloader.close();
            }
        }

        private void onPrimaryReload() {
            onCallback();
            require(!standby, "a primary-only callback ran on a standby");
        }

        private void onCallback() {
            callbacks.incrementAndGet();
            require(!closed, "a callback ran after close had returned");
        }

        private void changeRole() throws InterruptedException {
            reloader.demote();
            standby = true;
            Thread.sleep(2);
            standby = false;
            reloader.promote();
        }

        private void registerAndClose(Bundle permanent) {
            registrations.incrementAndGet();
            try (Subscription subscription = permanent.onReload(generation -> onCallback());
                    Bundle passing = reloader.bundle("passing")
                            .keyStore(oftenBad.store())
                            .primaryOnly()
                            .onReload(generation -> onPrimaryReload())
                            .register()) {
                passing.requestReload();
            } catch (StorewatchException e) {
                if (!e.getMessage().contains(" refused: ") || e.code() == ErrorCode.INTERNAL) {
                    throw e;
                }
            }
        }

        /** Once the close has begun, a step may say that the reloader is closed, and nothing else. */
        private Background untilClosed(Background.Step step) {
            return new Background(() -> {
                try {
                    step.run();
                } catch (StorewatchException e) {
                    if (e.code() != ErrorCode.CLOSED || ending.getCount() > 0) {
                        throw e;
                    }
                    Thread.sleep(1);
                }
            });
        }

        private void await(CountDownLatch latch) throws InterruptedException {
            assertThat(latch.await(Soak.PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .as("the rotations reach the callback")
                    .isTrue();
        }

        private void require(boolean condition, String violation) {
            if (!condition) {
                violations.add(violation);
            }
        }
    }
}
