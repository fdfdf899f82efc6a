package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Identity;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

class LifecycleTest extends WithReloader {
    @Test
    void aClosedBundleKeepsServingAndAnswering() throws Exception {
        Identity identity = authority.issue();
        Bundle bundle = serving(identity);
        reloader.demote();

        reloader.close();
        bundle.close();
        bundle.requestReload();

        assertThat(served(bundle)).isEqualTo(identity.serial());
        assertThat(bundle.status().generation()).isEqualTo(1);
        assertThat(reloader.role()).isEqualTo(Role.STANDBY);
        assertThat(reloader.refreshWindow()).isEqualTo(Duration.ofMinutes(5));
        failure(ErrorCode.CLOSED, bundle::reload);
        failure(ErrorCode.CLOSED, () -> bundle.onReload(generation -> {}));
        failure(ErrorCode.CLOSED, reloader::promote);
        failure(ErrorCode.CLOSED, reloader.bundle("late")::register);
    }

    @Test
    void closingAndFailingLeaveNothingBehind() throws Exception {
        List<Object> before = holdings();

        try (Reloader other = Reloader.builder().build()) {
            other.onRoleChange(role -> {});
            other.file("file", put("file", new byte[1])).onReload(bytes -> {}).register();
            other.bundle("bundle").trustStore(trust(authority)).register().onReload(generation -> {});
            assertThat(holdings()).isNotEqualTo(before);
        }
        failure(ErrorCode.NOT_FOUND, reloader.bundle("a").keyStore(Store.at(folder.resolve("missing")))::register);
        failure(ErrorCode.INVALID_ARGUMENT, Reloader.builder().refreshWindow(Duration.ofMillis(99))::build);
        serving(authority.issue()).close();

        await(() -> holdings().equals(before));
    }

    @Test
    void anOldGenerationIsLetGo() throws Exception {
        Bundle bundle = serving(authority.issue());
        WeakReference<Object> oldKeys = new WeakReference<>(bundle.current().keyManagers()[0]);
        try (var socket = bundle.sslContext().getServerSocketFactory().createServerSocket()) {
            rotate(bundle, "keys", authority.issue().pem());

            await(() -> {
                System.gc();
                return oldKeys.get() == null;
            });
            assertThat(socket.isClosed()).isFalse();
        }
    }

    @Test
    void anUnreferencedBundleGoesOn() {
        AtomicLong seen = new AtomicLong();
        reloader.bundle("forgotten")
                .keyStore(keys(authority.issue().pem()))
                .onReload(generation -> seen.set(generation.number()))
                .register();
        System.gc();

        put("keys", authority.issue().pem());

        await(() -> seen.get() == 2);
    }

    @Test
    void aCallbackMayCloseItsReloader() {
        Bundle bundle = serving(authority.issue());
        CompletableFuture<Thread> closedOn = new CompletableFuture<>();
        bundle.onReload(generation -> {
            if (generation.number() == 2) {
                reloader.close();
                closedOn.complete(Thread.currentThread());
            }
        });

        put("keys", authority.issue().pem());

        await(() -> closedOn.isDone() && !closedOn.join().isAlive());
        assertThat(bundle.status().generation()).isEqualTo(2);
    }

    @Test
    void callsThatRaceWithCloseSucceedOrSayClosed() throws Exception {
        int handlers = Upcalls.count();
        Store trust = trust(authority);
        for (int round = 0; round < 20; round++) {
            Reloader racing = Reloader.builder().build();
            Bundle bundle = racing.bundle("bundle").trustStore(trust).register();
            CountDownLatch running = new CountDownLatch(3);
            List<CompletableFuture<Void>> callers = Stream.<Runnable>of(
                            () -> bundle.onReload(generation -> bundle.status()).close(),
                            () -> racing.bundle("another")
                                    .trustStore(trust)
                                    .register()
                                    .close(),
                            racing::promote)
                    .map(call -> CompletableFuture.runAsync(
                            () -> repeatUntilClosed(call, running), task -> new Thread(task).start()))
                    .toList();
            running.await();
            racing.close();
            callers.forEach(CompletableFuture::join);
        }
        assertThat(Upcalls.count()).isEqualTo(handlers);
    }

    @Test
    void theWindowAloneFindsAChangeAndCanBeShortened() {
        try (Reloader polling = Reloader.builder()
                .fileEvents(false)
                .refreshWindow(ChronoUnit.FOREVER.getDuration())
                .build()) {
            Bundle bundle = polling.bundle("server")
                    .keyStore(keys(authority.issue().pem()))
                    .register();
            put("keys", authority.issue().pem());

            failure(ErrorCode.INVALID_ARGUMENT, () -> polling.setRefreshWindow(Duration.ofSeconds(-1)));
            polling.setRefreshWindow(Duration.ofMillis(100));

            await(() -> bundle.current().number() == 2);
        }
    }

    private static void repeatUntilClosed(Runnable call, CountDownLatch running) {
        running.countDown();
        failure(ErrorCode.CLOSED, () -> {
            while (true) {
                call.run();
            }
        });
    }

    private static List<Object> holdings() throws Exception {
        return List.of(
                Upcalls.count(),
                ManagementFactory.getPlatformMBeanServer().queryNames(new ObjectName("io.storewatch:*"), null),
                Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> thread.getName().startsWith("storewatch"))
                        .count());
    }
}
