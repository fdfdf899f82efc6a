package io.storewatch.kafka;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Reloads the stores of running brokers on demand. */
public final class SecurityStores {
    private SecurityStores() {}

    /**
     * Has the brokers read their stores now, all at once, and waits for them up to the timeout. It changes no config. A
     * broker that fails has an answer that says so, and holds up no other.
     *
     * @return an answer for each store of each broker, in the order that the brokers were named
     */
    public static List<ReloadAnswer> reloadSecurityStores(ReloadOptions options) throws InterruptedException {
        long start = System.nanoTime();
        long timeout = TimeUnit.NANOSECONDS.convert(options.timeout());
        List<BrokerCall> calls = new ArrayList<>();
        try {
            options.brokers().forEach((broker, url) -> calls.add(BrokerCall.start(broker, url, options)));
            List<ReloadAnswer> answers = new ArrayList<>();
            for (BrokerCall call : calls) {
                answers.addAll(call.await(timeout - (System.nanoTime() - start)));
            }
            return List.copyOf(answers);
        } finally {
            calls.forEach(BrokerCall::abandon);
        }
    }
}
