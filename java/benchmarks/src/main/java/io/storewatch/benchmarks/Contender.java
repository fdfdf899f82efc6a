package io.storewatch.benchmarks;

import static io.storewatch.benchmarks.Folder.PASSWORD;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.Store;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLContext;
import org.apache.zookeeper.common.ClientX509Util;
import org.apache.zookeeper.common.QuorumX509Util;
import org.apache.zookeeper.common.X509Util;
import org.eclipse.jetty.util.ssl.KeyStoreScanner;
import org.eclipse.jetty.util.ssl.SslContextFactory;

/** The reloaders that are compared. Once started, each runs until the JVM ends. */
enum Contender {
    STOREWATCH("storewatch", Duration.ZERO),
    ZOOKEEPER("ZooKeeper", Duration.ZERO),
    /** It has no setting for speed, but reads its trust store again at each reload, unless it has none. */
    ZOOKEEPER_FASTEST("ZooKeeper with no trust store", Duration.ZERO),
    /** Its default interval is also its shortest. */
    JETTY("Jetty", Duration.ofSeconds(1)),
    JETTY_FASTEST("Jetty told to scan every millisecond", Duration.ofMillis(1));

    final String label;
    /** Zero for one that is told of changes. */
    final Duration scanInterval;

    Contender(String label, Duration scanInterval) {
        this.label = label;
        this.scanInterval = scanInterval;
    }

    /** Returns the way to the context that a new connection gets. Busy scanning goes on only during its turn. */
    Callable<SSLContext> start(Folder folder, AtomicBoolean hasTurn) throws Exception {
        return switch (this) {
            case STOREWATCH -> {
                Bundle bundle = bundle(folder);
                yield () -> bundle.current().sslContext();
            }
            // These two reload alike, and read different system properties, so both can run in one JVM.
            case ZOOKEEPER -> zooKeeper(new QuorumX509Util(), folder, true);
            case ZOOKEEPER_FASTEST -> zooKeeper(new ClientX509Util(), folder, false);
            case JETTY, JETTY_FASTEST -> jetty(folder, hasTurn);
        };
    }

    static Bundle bundle(Folder folder) {
        return Reloader.builder()
                .build()
                .bundle("benchmark")
                .keyStore(Store.at(folder.keyStore()).password(PASSWORD.toCharArray()))
                .trustStore(Store.at(folder.trustStore()).password(PASSWORD.toCharArray()))
                .register();
    }

    private static Callable<SSLContext> zooKeeper(X509Util util, Folder folder, boolean withTrustStore)
            throws Exception {
        System.setProperty(
                util.getSslKeystoreLocationProperty(), folder.keyStore().toString());
        System.setProperty(util.getSslKeystorePasswdProperty(), PASSWORD);
        if (withTrustStore) {
            System.setProperty(
                    util.getSslTruststoreLocationProperty(), folder.trustStore().toString());
            System.setProperty(util.getSslTruststorePasswdProperty(), PASSWORD);
        }
        util.enableCertFileReloading();
        return util::getDefaultSSLContext;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // If the scans stop, the next rotation times out.
    private Callable<SSLContext> jetty(Folder folder, AtomicBoolean hasTurn) throws Exception {
        SslContextFactory.Server factory = new SslContextFactory.Server();
        factory.setKeyStorePath(folder.keyStore());
        factory.setKeyStorePassword(PASSWORD);
        if (this == JETTY) {
            factory.setTrustStorePath(folder.trustStore().toString());
            factory.setTrustStorePassword(PASSWORD);
        }
        factory.start();
        KeyStoreScanner scanner = new KeyStoreScanner(factory);
        scanner.start();
        if (this == JETTY_FASTEST) {
            ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
            Runnable scan = () -> {
                if (hasTurn.get()) {
                    scanner.scan(Long.MAX_VALUE);
                }
            };
            timer.scheduleAtFixedRate(scan, 0, scanInterval.toNanos(), TimeUnit.NANOSECONDS);
        }
        return factory::getSslContext;
    }
}
