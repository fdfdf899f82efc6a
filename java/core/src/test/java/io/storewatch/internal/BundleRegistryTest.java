package io.storewatch.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.Store;
import io.storewatch.StorewatchException;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Stores;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BundleRegistryTest {
    private record Settings(Path path, String password) {}

    private final Authority authority = Authority.create("root");
    private final List<Reloader> started = new ArrayList<>();
    private final BundleRegistry<Settings, String> registry = new BundleRegistry<>(this::start, "-");

    @TempDir
    Path folder;

    @AfterEach
    void close() {
        started.forEach(Reloader::close);
    }

    @Test
    void equalSettingsShareABundleUntilTheLastUserLeaves() {
        SharedBundle<Settings, String> first = join(write("a", "secret"), "one");
        assertThat(join(first.settings(), "two")).isSameAs(first);
        SharedBundle<Settings, String> other = join(write("b", "secret"), "one");
        assertThat(other.name()).isEqualTo("keys-2");

        registry.leave(first, "one");
        assertThat(first.bundle().orElseThrow().reload()).hasSize(1);
        registry.leave(first, "two");
        assertThatThrownBy(first.bundle().orElseThrow()::reload).hasMessageContaining("closed");
        assertThat(started.get(0).reload()).hasSize(1);
        registry.leave(other, "one");
        assertThatThrownBy(started.get(0)::reload).hasMessageContaining("closed");
        assertThat(join(first.settings(), "one").name()).isEqualTo("keys");
    }

    @Test
    void aRefusedFileIsSharedOnlyWithThoseWhoDoNotAskForTheDisk() {
        Settings settings = write("a", "secret");
        SharedBundle<Settings, String> first = join(settings, "one");
        assertThat(registry.joinUpToDate(settings, "two", "keys", BundleRegistryTest::load))
                .isSameAs(first);

        write("a", "another");
        assertThat(join(settings, "three")).isSameAs(first);
        assertThatThrownBy(() -> registry.joinUpToDate(settings, "four", "keys", BundleRegistryTest::load))
                .isInstanceOf(StorewatchException.class);
        assertThat(registry.bundles()).containsExactly(first);
        assertThat(first.users()).containsExactlyInAnyOrder("one", "two", "three");
    }

    @Test
    void noPastPasswordIsKept() {
        registry.keepReloader();
        List<WeakReference<Settings>> past = List.of(joinAndLeave(), failToJoin());
        await().atMost(Duration.ofMinutes(1)).until(() -> {
            System.gc();
            return past.stream().allMatch(settings -> settings.get() == null);
        });
        assertThat(started.get(0).reload()).isEmpty();
    }

    @Test
    void aSlowLoadHoldsUpNoOtherSettings() {
        CompletableFuture<Boolean> loading = new CompletableFuture<>();
        CompletableFuture<Boolean> proceed = new CompletableFuture<>();
        Settings slow = write("slow", "secret");
        CompletableFuture<SharedBundle<Settings, String>> joined =
                CompletableFuture.supplyAsync(() -> registry.join(slow, "one", "slow", (shared, builder) -> {
                    loading.complete(true);
                    proceed.join();
                    return load(shared, builder);
                }));
        loading.join();

        registry.leave(join(write("a", "secret"), "two"), "two");
        proceed.complete(true);
        assertThat(joined.join().bundle().orElseThrow().reload()).hasSize(1);
    }

    @Test
    void textIsEscapedOnce() {
        String escaped = LogText.escape("Zürich\nERROR" + (char) 0x9b + (char) 0x2028 + (char) 0x202e);
        assertThat(escaped).isEqualTo("Zürich\\u{a}ERROR\\u{9b}\\u{2028}\\u{202e}");
        assertThat(LogText.escape(escaped)).isEqualTo(escaped);
    }

    private WeakReference<Settings> joinAndLeave() {
        Settings settings = write("a", "secret");
        registry.leave(join(settings, "one"), "one");
        return new WeakReference<>(settings);
    }

    private WeakReference<Settings> failToJoin() {
        Settings settings = new Settings(write("b", "secret").path(), "wrong");
        assertThatThrownBy(() -> join(settings, "one")).isInstanceOf(StorewatchException.class);
        return new WeakReference<>(settings);
    }

    private Reloader start() {
        Reloader reloader = Reloader.builder().build();
        started.add(reloader);
        return reloader;
    }

    private Settings write(String name, String password) {
        return new Settings(
                Stores.replace(folder.resolve(name), authority.issue().jks(password)), password);
    }

    private SharedBundle<Settings, String> join(Settings settings, String user) {
        return registry.join(settings, user, "keys", BundleRegistryTest::load);
    }

    private static Bundle load(SharedBundle<Settings, String> shared, Bundle.Builder builder) {
        Settings settings = shared.settings();
        return builder.keyStore(
                        Store.at(settings.path()).password(settings.password().toCharArray()))
                .register();
    }
}
