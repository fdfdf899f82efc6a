package io.storewatch.kafka;

import io.storewatch.Bundle;
import io.storewatch.Generation;
import io.storewatch.Status;
import io.storewatch.StoreKind;
import io.storewatch.internal.SharedBundle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has Kafka's own factory load each store that has changed, and notes what it cannot read: taking storewatch
 * out would then stop the broker.
 */
final class StockReadCheck {
    private static final Logger LOG = LoggerFactory.getLogger(StockReadCheck.class);
    /** Kafka holds several copies of a PEM file on the heap, and revocation lists can make it large. */
    private static final long LARGEST_FILE = 1 << 20;
    /** Key derivations are too slow for the reloader's thread. This one ends as soon as it is idle. */
    private static final Executor WORKER =
            new ThreadPoolExecutor(0, 1, 1, TimeUnit.MILLISECONDS, new LinkedBlockingQueue<>(), task -> {
                Thread thread = new Thread(task, "storewatch-stock-read");
                thread.setDaemon(true);
                return thread;
            });

    private final SharedBundle<BundleSettings, BundleUser> shared;
    private final Bundle bundle;
    private final AtomicBoolean scheduled = new AtomicBoolean();
    /** What was served and on disk when each store was last checked. Only the worker uses it. */
    private final Map<StoreKind, List<Object>> checked = new EnumMap<>(StoreKind.class);

    StockReadCheck(SharedBundle<BundleSettings, BundleUser> shared, Bundle bundle) {
        this.shared = shared;
        this.bundle = bundle;
    }

    void schedule(Generation unused) {
        if (scheduled.compareAndSet(false, true)) {
            WORKER.execute(this::run);
        }
    }

    private void run() {
        scheduled.set(false);
        for (StoreSettings store : shared.settings().stores()) {
            if (shared.users().isEmpty()) {
                return;
            }
            try {
                check(store);
            } catch (IOException | KeyStoreException | RuntimeException | StackOverflowError e) {
                // The files are changing, or Kafka's pattern for PEM has used up the stack.
                LOG.debug("Could not tell whether Kafka can read a store.", e);
            }
        }
    }

    /** A reload mostly changes one store, and reading the other again would only take time from the broker. */
    private void check(StoreSettings store) throws IOException, KeyStoreException {
        Generation current = bundle.current();
        List<Object> state = new ArrayList<>();
        state.add(store.kind() == StoreKind.KEY_STORE ? current.keyStore() : current.trustStore());
        for (Path file : store.filesOfUsualType()) {
            state.add(Files.exists(file) ? Files.readAttributes(file, "fileKey,size,lastModifiedTime") : null);
        }
        if (!state.equals(checked.get(store.kind()))) {
            bundle.notes().setUnreadableByHost(store.kind(), obstacle(store).orElse(null));
            checked.put(store.kind(), state);
        }
    }

    private Optional<String> obstacle(StoreSettings store) throws IOException, KeyStoreException {
        Optional<String> unknown = store.unknownToKafka();
        List<Path> files = store.filesOfUsualType();
        if (unknown.isPresent() || files.isEmpty()) {
            return unknown;
        }
        for (Path file : files) {
            if (!Files.isRegularFile(file) || Files.size(file) > LARGEST_FILE) {
                return Optional.empty();
            }
        }
        boolean keys = store.kind() == StoreKind.KEY_STORE;
        Optional<KeyStore> stock;
        try {
            stock = KafkaInternals.loadWithKafka(
                    store.atRestart(), keys ? SslEngineFactory::keystore : SslEngineFactory::truststore);
        } catch (KafkaException e) {
            return Optional.of("Kafka's own factory fails on it (" + rootCause(e) + "). Before you take storewatch out,"
                    + " set the type PEM for a PEM file, and convert its key to PKCS#8.");
        }
        // During a handover or a hold, more is trusted than the file holds.
        Status status = bundle.status();
        int ours = status.onDisk().orElse(status.served()).authorities().size();
        if (keys || stock.isEmpty() || stock.get().size() >= ours) {
            return Optional.empty();
        }
        return Optional.of("Kafka's own factory finds " + stock.get().size() + " of its " + ours
                + " certificates. Before you take storewatch out, import them with keytool, or give them as PEM with"
                + " its line ends.");
    }

    private static Throwable rootCause(Throwable failure) {
        return failure.getCause() == null ? failure : rootCause(failure.getCause());
    }
}
