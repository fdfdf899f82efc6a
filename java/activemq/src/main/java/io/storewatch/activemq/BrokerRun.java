package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;
import static io.storewatch.internal.LogText.escape;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.apache.activemq.broker.BrokerFilter;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.broker.BrokerService;

/** One broker's life, from its wait for the lock until it has stopped. */
final class BrokerRun {
    private final BrokerBuild build;
    private final BrokerService broker;
    private final Listener listener;
    private final CountDownLatch stopped = new CountDownLatch(1);
    private volatile CancellableLocker locker;
    private volatile boolean stoppedFromOutside;
    private volatile String unfinished;

    /** The steps of a run, in order. The second and third may throw {@link StartCancelled}. */
    interface Listener {
        void waiting();

        void locked();

        /** The store is open, and nothing else has started. */
        void aboutToServe();

        /** The ports open next. */
        void promoted();

        /** The ports are open. */
        void started();

        /** This may come at any step, and on any thread. */
        void stopping();
    }

    BrokerRun(BrokerBuild build, Listener listener) {
        this.build = build;
        this.broker = build.broker();
        this.listener = listener;
    }

    BrokerBuild build() {
        return build;
    }

    /**
     * Returns, once the broker has stopped and its beans are destroyed, whether another should follow it.
     *
     * @param continuesWait whether the previous run ended while it waited for the lock
     * @throws Exception if the broker does not start
     */
    boolean run(boolean continuesWait) throws Exception {
        try {
            start(continuesWait);
            listener.started();
            createRemainingBeans();
            stopped.await();
            return broker.isRestartRequested();
        } catch (Exception | StartCancelled | LinkageError e) {
            if (stoppedFromOutside) {
                stopped.await();
                return broker.isRestartRequested();
            }
            // ActiveMQ has done this already if the exception came from its own start.
            broker.setSystemExitOnShutdown(false);
            stopQuietly();
            if (e instanceof StartCancelled) {
                return true;
            }
            throw e;
        } finally {
            build.close();
        }
    }

    /** Whether the broker was waiting for the lock when it ended. */
    boolean endedWaiting() {
        return locker != null && !locker.hadLock();
    }

    boolean canCancelWait() {
        return locker == null || locker.canCancel();
    }

    /** This has no effect unless the broker is between two attempts at the lock, so repeat it. */
    void tryCancelWait() {
        try {
            if (locker != null) {
                locker.tryCancel();
            }
        } catch (Exception e) {
            LOG.warn("The wait for the lock could not be cancelled. The edit is applied when the lock arrives.", e);
        }
    }

    /** Returns why the beans that start on promotion are not all running, or null. */
    String unfinished() {
        return unfinished;
    }

    private void start(boolean continuesWait) throws Exception {
        Thread runner = Thread.currentThread();
        broker.addPreShutdownHook(() -> {
            stoppedFromOutside = !runner.equals(Thread.currentThread());
            listener.stopping();
            tryCancelWait();
        });
        broker.addShutdownHook(stopped::countDown);
        build.becomeStandby();
        addLastPlugin();
        listener.waiting();
        locker = CancellableLocker.install(broker.getPersistenceAdapter(), continuesWait, listener::locked);
        broker.start();
    }

    /** The last plug-in is the first to be started. */
    private void addLastPlugin() {
        List<BrokerPlugin> plugins = new ArrayList<>();
        SpringBrokers.pluginsOf(broker, BrokerPlugin.class).forEach(plugins::add);
        plugins.add(next -> new BrokerFilter(next) {
            @Override
            public void start() throws Exception {
                listener.aboutToServe();
                super.start();
                listener.promoted();
            }
        });
        broker.setPlugins(plugins.toArray(BrokerPlugin[]::new));
    }

    /** A console that does not start is no reason to give up serving. */
    private void createRemainingBeans() {
        try {
            build.becomePrimary();
        } catch (RuntimeException | LinkageError e) {
            unfinished =
                    "A bean that starts after the broker, such as the web console, failed: " + BuildErrors.describe(e);
            LOG.error("{} The broker serves without it. Correct it and restart.", escape(unfinished));
        }
    }

    private void stopQuietly() {
        try {
            if (!broker.isStopped()) {
                broker.stop();
            }
        } catch (Exception e) {
            LOG.warn("A broker that had not started did not stop cleanly.", e);
        }
    }
}
