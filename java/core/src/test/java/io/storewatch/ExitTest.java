package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.ChildJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExitTest {
    private static final int STATUS = 42;

    @TempDir
    Path folder;

    /** The reloader's timeout is a day, so a hook that waited for the callback would never let the JVM end. */
    @ParameterizedTest
    @ValueSource(strings = {"exit-first", "hook-first"})
    void aHookDoesNotWaitForACallbackThatExits(String order) {
        try (ChildJvm child = ChildJvm.of(
                        Exiting.class.getName(), folder.resolve("file").toString(), order)
                .start()) {
            assertThat(child.awaitExit()).as(child.output()).isEqualTo(STATUS);
            assertThat(child.output()).contains("the hook is done");
        }
    }

    public static final class Exiting {
        private Exiting() {}

        public static void main(String[] arguments) throws Exception {
            Path path = Files.writeString(Path.of(arguments[0]), "1");
            boolean hookFirst = arguments[1].equals("hook-first");
            CountDownLatch inCallback = new CountDownLatch(1);
            CountDownLatch inHook = new CountDownLatch(hookFirst ? 1 : 0);
            Reloader reloader = Reloader.builder().timeout(Duration.ofDays(1)).build();
            WatchedFile file = reloader.file("file", path)
                    .primaryOnly()
                    .onReload(bytes -> {
                        if (bytes.length == 2) {
                            inCallback.countDown();
                            inHook.await();
                            System.exit(STATUS);
                        }
                    })
                    .register();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                inHook.countDown();
                reloader.demote();
                file.close();
                reloader.close();
                System.out.println("the hook is done");
            }));

            Files.writeString(path, "22");
            inCallback.await();
            if (hookFirst) {
                System.exit(STATUS);
            }
            new CompletableFuture<Void>().join();
        }
    }
}
