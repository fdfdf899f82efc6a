package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Stores;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A store changes while the heap is really full. Each round has more room, and so fails at a later step. */
@Tag("deployment")
class FullHeapTest extends WithReloader {
    private static final int ROUNDS = 16;

    @ParameterizedTest
    @ValueSource(strings = {"JKS", "JCEKS"})
    void eachChangeIsServedOnceThereIsRoomAgain(String type) {
        for (int round = 0; round <= ROUNDS; round++) {
            put("keys" + round, Stores.keyStore(type, PASSWORD, PASSWORD, Map.of("key" + round, authority.issue())));
        }

        try (ChildJvm child = ChildJvm.of(Starved.class.getName(), folder.toString())
                .options("-Xmx16m", "-XX:-UseTLAB")
                .start()) {
            assertThat(child.awaitExit()).as(child.output()).isZero();
            // A reading that fails is tried again before it counts, as that of a half-written file is.
            assertThat(child.output()).containsPattern(type.equals("JKS") ? "all served, after [1-9]" : "all served");
        }
    }

    public static final class Starved {
        private static Object[] ballast;

        @SuppressWarnings("UnusedVariable") // It only takes up space.
        private static byte[] room;

        private Starved() {}

        public static void main(String[] arguments) throws Exception {
            Path folder = Path.of(arguments[0]);
            File keys =
                    Files.copy(folder.resolve("keys0"), folder.resolve("keys")).toFile();
            Bundle bundle = Reloader.builder()
                    .timeout(Duration.ofSeconds(20))
                    .build()
                    .bundle("server")
                    .keyStore(Store.at(keys.toPath()).password(PASSWORD.toCharArray()))
                    .defaultTrust(false)
                    .register();
            for (int round = 1; round <= ROUNDS; round++) {
                File next = folder.resolve("keys" + round).toFile();
                // The first round has all the room it wants, so that these calls are linked before the heap is full.
                if (round > 1) {
                    fillHeapBut(16 << round);
                }
                boolean renamed = next.renameTo(keys);
                Thread.sleep(400);
                ballast = null;

                if (!serves(bundle, round)) {
                    bundle.reload()
                            .forEach(result -> result.error().ifPresent(error -> {
                                throw error;
                            }));
                    if (!renamed || !serves(bundle, round)) {
                        throw new AssertionError("round " + round + " is not served: " + bundle.status());
                    }
                }
            }
            System.out.println("all served, after " + bundle.status().failures() + " failures");
        }

        private static boolean serves(Bundle bundle, int round) throws Exception {
            KeyStore served = bundle.current().keyStore();
            return served.containsAlias("key" + round) && bundle.status().inSync();
        }

        private static void fillHeapBut(int bytes) {
            room = new byte[bytes];
            for (int size = 1 << 16; size > 0; ) {
                try {
                    Object[] more = new Object[size];
                    more[0] = ballast;
                    ballast = more;
                } catch (OutOfMemoryError e) {
                    size /= 16;
                }
            }
            room = null;
        }
    }
}
