package io.storewatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Identity;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CallbackTest extends WithReloader {
    static Stream<Exception> exceptions() {
        return Stream.of(
                new IOException("/etc/users"),
                new IllegalStateException("two\nlines."),
                new IllegalStateException(" "),
                new UnsupportedOperationException());
    }

    @ParameterizedTest
    @MethodSource("exceptions")
    void whatACallbackThrowsIsTheCause(Exception thrown) {
        Callback<Object> throwing = value -> {
            throw thrown;
        };
        Bundle.Builder checked =
                reloader.bundle("a").trustStore(trust(authority)).validate(throwing);
        Bundle.Builder told = reloader.bundle("b").trustStore(trust(authority)).onReload(throwing);

        assertThat(failure(ErrorCode.REJECTED, checked::register).getCause()).isSameAs(thrown);
        assertThat(failure(ErrorCode.CALLBACK_FAILED, told::register).getCause())
                .isSameAs(thrown);
    }

    @Test
    void eachBundlesErrorHasItsOwnCause() {
        Reloader other = Reloader.builder().build();
        try {
            List<Bundle> bundles = List.of(
                    serving(authority.issue()),
                    other.bundle("server")
                            .keyStore(Store.at(folder.resolve("keys")))
                            .register());
            List<Exception> vetoes = List.of(new Exception("not today"), new Exception("not today"));
            for (int i = 0; i < bundles.size(); i++) {
                Exception veto = vetoes.get(i);
                bundles.get(i).validate(candidate -> {
                    throw veto;
                });
            }

            put("keys", authority.issue().pem());
            bundles.forEach(Bundle::reload);
            other.close();

            for (int i = 0; i < bundles.size(); i++) {
                assertThat(bundles.get(i).status().lastError().orElseThrow().getCause())
                        .isSameAs(vetoes.get(i));
            }
        } finally {
            other.close();
        }
    }

    @Test
    void aCheckRefusesUntilItIsRemoved() throws Exception {
        Identity first = authority.issue();
        Identity next = authority.issue();
        Bundle bundle = serving(first);
        Exception veto = new Exception("not today");
        Subscription check = bundle.validate(candidate -> {
            throw veto;
        });

        put("keys", next.pem());
        StorewatchException refusal = bundle.reload().get(0).error().orElseThrow();
        assertThat(refusal.code()).isEqualTo(ErrorCode.REJECTED);
        assertThat(refusal.getCause()).isSameAs(veto);
        assertThat(served(bundle)).isEqualTo(first.serial());

        check.close();
        bundle.requestReload();
        await(() -> bundle.current().number() == 2);
        assertThat(served(bundle)).isEqualTo(next.serial());
    }

    @Test
    void aCallbackGetsTheCurrentGenerationAndThenEachNewOne() {
        Bundle bundle = serving(authority.issue());
        Generation first = bundle.current();
        List<Generation> given = new CopyOnWriteArrayList<>();
        List<Generation> current = new CopyOnWriteArrayList<>();
        CompletableFuture<Thread> thread = new CompletableFuture<>();
        Subscription subscription = bundle.onReload(generation -> {
            given.add(generation);
            current.add(bundle.current());
            if (generation.number() == 2) {
                thread.complete(Thread.currentThread());
            }
        });

        rotate(bundle, "keys", authority.issue().pem());
        Generation second = bundle.current();
        await(thread::isDone);
        subscription.close();
        put("keys", authority.issue().pem());
        bundle.reload();

        assertThat(given).containsExactly(first, second).isEqualTo(current);
        assertThat(thread.join().getName()).isEqualTo("storewatch-test");
    }

    @Test
    void anErrorInACallbackIsCountedAndTheSwapStands() {
        Bundle bundle = serving(authority.issue());
        bundle.onReload(generation -> {
            if (generation.number() == 2) {
                throw new StackOverflowError();
            }
        });

        rotate(bundle, "keys", authority.issue().pem());
        await(() -> bundle.status().failures() == 1);
        assertThat(bundle.status().lastError().orElseThrow()).hasCauseInstanceOf(StackOverflowError.class);

        rotate(bundle, "keys", authority.issue().pem());
        await(() -> bundle.status().inSync());
    }

    @Test
    void anInterruptOfTheReloadersThreadReachesNoLaterCallback() {
        Bundle bundle = serving(authority.issue());
        List<Boolean> interrupted = new CopyOnWriteArrayList<>();
        bundle.onReload(generation -> {
            if (generation.number() > 1) {
                interrupted.add(Thread.currentThread().isInterrupted());
                Thread.currentThread().interrupt();
            }
        });

        rotate(bundle, "keys", authority.issue().pem());
        rotate(bundle, "keys", authority.issue().pem());

        await(() -> interrupted.size() == 2);
        assertThat(interrupted).containsOnly(false);
    }

    @Test
    void aCallersOwnInterruptIsKept() {
        Store trust = trust(authority);

        Thread.currentThread().interrupt();
        try {
            reloader.bundle("a").trustStore(trust).onReload(generation -> {}).register();
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
    }

    @Test
    void aPrimaryOnlyCallbackCanBeAddedToALiveBundle() {
        Bundle bundle = serving(authority.issue());
        List<Long> started = new CopyOnWriteArrayList<>();
        reloader.demote();

        Subscription subscription = bundle.onPrimaryReload(generation -> started.add(generation.number()));
        rotate(bundle, "keys", authority.issue().pem());
        reloader.promote();
        reloader.demote();
        subscription.close();
        reloader.promote();

        assertThat(started).containsExactly(2L);
    }

    @Test
    void aCallThatWouldWaitForItselfIsAnError() {
        Bundle bundle = serving(authority.issue());
        AtomicBoolean ran = new AtomicBoolean();

        bundle.onReload(generation -> {
            failure(ErrorCode.INSIDE_CALLBACK, bundle::reload);
            failure(ErrorCode.INSIDE_CALLBACK, reloader::promote);
            failure(ErrorCode.INSIDE_CALLBACK, reloader::demote);
            failure(ErrorCode.INSIDE_CALLBACK, reloader.bundle("inner")::register);
            bundle.requestReload();
            ran.set(bundle.status().generation() == 1);
        });

        assertThat(ran).isTrue();
    }

    @Test
    void aFailedPromotionLeavesAStandby() {
        List<Role> roles = new CopyOnWriteArrayList<>();
        List<Long> started = new CopyOnWriteArrayList<>();
        AtomicBoolean portTaken = new AtomicBoolean(true);
        reloader.onRoleChange(roles::add);
        reloader.demote();
        reloader.bundle("console")
                .keyStore(keys(authority.issue().pem()))
                .primaryOnly()
                .onReload(generation -> {
                    if (portTaken.getAndSet(false)) {
                        throw new IOException("the port is taken");
                    }
                    started.add(generation.number());
                })
                .register();

        assertThat(failure(ErrorCode.CALLBACK_FAILED, reloader::promote)).hasCauseInstanceOf(IOException.class);
        assertThat(reloader.role()).isEqualTo(Role.STANDBY);

        put("keys", authority.issue().pem());
        assertThat(refusals(reloader.promote())).isEmpty();
        assertThat(reloader.role()).isEqualTo(Role.PRIMARY);
        assertThat(started).containsExactly(2L);
        assertThat(roles).containsExactly(Role.STANDBY, Role.PRIMARY);
    }

    @Test
    void aWatchedFileKeepsItsLastGoodContent() {
        List<String> applied = new CopyOnWriteArrayList<>();
        WatchedFile file = reloader.file("users", put("users", "alice".getBytes(UTF_8)))
                .validate(bytes -> assertThat(bytes).isNotEmpty())
                .onReload(bytes -> applied.add(new String(bytes, UTF_8)))
                .register();

        put("users", "bob".getBytes(UTF_8));
        await(() -> applied.size() == 2);
        put("users", new byte[0]);
        assertThat(refusals(file.reload())).containsExactly(ErrorCode.REJECTED);
        file.close();

        assertThat(applied).containsExactly("alice", "bob");
        assertThat(file.current()).asString(UTF_8).isEqualTo("bob");
        assertThat(file.status().inSync()).isFalse();
    }

    @Test
    void aCallbackThatHangsTimesTheCallerOut() {
        CompletableFuture<Void> entered = new CompletableFuture<>();
        CompletableFuture<Void> letGo = new CompletableFuture<>();
        try (Reloader impatient =
                Reloader.builder().timeout(Duration.ofSeconds(5)).build()) {
            Bundle bundle = impatient
                    .bundle("server")
                    .keyStore(keys(authority.issue().pem()))
                    .register();
            bundle.onReload(generation -> {
                if (generation.number() > 1) {
                    entered.complete(null);
                    letGo.join();
                }
            });
            put("keys", authority.issue().pem());
            await(entered::isDone);
            try {
                failure(ErrorCode.TIMED_OUT, bundle::close);
                failure(ErrorCode.CLOSED, bundle::reload);
            } finally {
                letGo.complete(null);
            }
        }
    }
}
