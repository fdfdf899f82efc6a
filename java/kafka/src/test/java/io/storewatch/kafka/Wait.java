package io.storewatch.kafka;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import org.awaitility.core.ThrowingRunnable;

/** Waits for assertions to hold, with room for a busy machine. */
final class Wait {
    private Wait() {}

    static void until(ThrowingRunnable assertions) {
        await().atMost(Duration.ofSeconds(90))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .pollInSameThread()
                .ignoreExceptions()
                .untilAsserted(assertions);
    }
}
