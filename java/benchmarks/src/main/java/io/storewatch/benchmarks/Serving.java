package io.storewatch.benchmarks;

import com.sun.management.ThreadMXBean;
import io.storewatch.Bundle;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.TlsServer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** What a host pays between rotations. */
final class Serving {
    private static final int WARM_UP_HANDSHAKES = 1000;
    private static final int HANDSHAKES = 1500;
    private static final int READS = 100_000_000;

    private Serving() {}

    static void run(Path parent, Authority authority) throws Exception {
        Folder folder = Folder.create(parent, authority);
        Bundle bundle = Contender.bundle(folder);
        handshakes(bundle, folder);
        currentGeneration(bundle);
    }

    /** Through a server socket, the one place where the bundle's context does more than pass a call on. */
    private static void handshakes(Bundle bundle, Folder folder) throws Exception {
        Client client = new Client(folder);
        List<Long> throughBundle = new ArrayList<>();
        List<Long> throughFixed = new ArrayList<>();
        try (TlsServer delegating = new TlsServer(bundle.sslContext(), false);
                TlsServer fixed = new TlsServer(fixedContext(folder), false)) {
            for (int i = 0; i < WARM_UP_HANDSHAKES + HANDSHAKES; i++) {
                if (i == WARM_UP_HANDSHAKES) {
                    throughBundle.clear();
                    throughFixed.clear();
                }
                throughBundle.add(time(client, delegating));
                throughFixed.add(time(client, fixed));
            }
        }
        double bundleRate = 1000 / Table.medianMillis(throughBundle);
        double fixedRate = 1000 / Table.medianMillis(throughFixed);
        double ratio = bundleRate / fixedRate;
        Table.row("Handshakes: `bundle.sslContext()`", "%.0f a second", bundleRate);
        Table.row("Handshakes: a fixed `SSLContext`", "%.0f a second", fixedRate);
        Table.row("Handshakes: to the fixed context", "%.2f", ratio, "at least 0.97", ratio >= 0.97);
    }

    private static long time(Client client, TlsServer server) throws IOException {
        long start = System.nanoTime();
        client.handshake(server.port());
        return System.nanoTime() - start;
    }

    private static SSLContext fixedContext(Folder folder) throws Exception {
        char[] password = Folder.PASSWORD.toCharArray();
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(KeyStore.getInstance(folder.keyStore().toFile(), password), password);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), null, null);
        return context;
    }

    private static void currentGeneration(Bundle bundle) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        read(bundle);
        long bytesBefore = threads.getCurrentThreadAllocatedBytes();
        long start = System.nanoTime();
        read(bundle);
        long nanos = System.nanoTime() - start;
        long bytes = threads.getCurrentThreadAllocatedBytes() - bytesBefore;
        Table.row("`bundle.current()` in Java: time", "%.1f ns", (double) nanos / READS);
        Table.row("`bundle.current()` in Java: allocation", "%.0f bytes", (double) bytes, "none", bytes == 0);
    }

    private static void read(Bundle bundle) {
        for (int i = 0; i < READS; i++) {
            if (bundle.current().number() != 1) {
                throw new IllegalStateException("nothing was rotated");
            }
        }
    }
}
