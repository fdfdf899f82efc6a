package io.storewatch.artemis;

import static io.storewatch.artemis.Log.LOG;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.storewatch.Role;
import io.storewatch.StorewatchException;
import io.storewatch.artemis.HostAssumptions.Server;
import io.storewatch.internal.BrokerStatus;
import io.storewatch.internal.LogText;
import java.time.Instant;
import java.util.ConcurrentModificationException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import org.apache.activemq.artemis.core.server.ActivateCallback;
import org.apache.activemq.artemis.core.server.ActiveMQServer;

/**
 * Runs the checks of one broker as it starts, waits, activates and stops. They have a thread of their own, so that a
 * hung mount cannot hold up a failover for good. Nothing here throws into Artemis.
 */
final class Lifecycle implements ActivateCallback {
    private static final long CHECK_PERIOD_SECONDS = 1;
    private static final long TIMEOUT_SECONDS = 30;
    /** The servers of a JVM share one reloader, which is primary while any of them is active. */
    private static final Set<Lifecycle> ACTIVE = new HashSet<>();

    private interface Step {
        void run() throws Exception;
    }

    private final ActiveMQServer server;
    private final BrokerFollower follower;
    private final ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(1, task -> {
        Thread checks = new Thread(task, "storewatch-artemis-configuration");
        checks.setDaemon(true);
        return checks;
    });
    private volatile Role role = Role.STANDBY;
    private volatile Object markerAtPromotion;
    private Future<?> periodic;
    private BrokerStatus status;

    Lifecycle(ActiveMQServer server, Instant pluginCreated) {
        this.server = server;
        this.follower = new BrokerFollower(server, pluginCreated);
        thread.setKeepAliveTime(10 * CHECK_PERIOD_SECONDS, SECONDS);
        thread.allowCoreThreadTimeOut(true);
    }

    void start() {
        InstancePorts.warnIfNotFollowed();
        server.registerActivateCallback(this);
        setRole(server.isStarted() && server.isActive() ? Role.PRIMARY : Role.STANDBY);
        await(thread.submit(() -> check(true)));
        synchronized (this) {
            if (periodic == null) {
                periodic = thread.scheduleWithFixedDelay(
                        () -> check(false), CHECK_PERIOD_SECONDS, CHECK_PERIOD_SECONDS, SECONDS);
                status = BrokerStatus.register(
                        server.getConfiguration().getName(), () -> role, follower::notReady, follower::restartNeeded);
            }
        }
    }

    /** The journal is loaded, and the acceptors are yet to be created. */
    @Override
    public void activated() {
        await(thread.submit(() -> {
            check(true);
            // Set here, so that no later check loads a configuration behind the activation's back.
            role = Role.PRIMARY;
        }));
        markerAtPromotion = Server.reloadMarker(server);
        apply(() -> Server.deploy(server));
        setRole(Role.PRIMARY);
    }

    /**
     * Artemis leaves an edit undeployed if its scan reads it during the last steps of an activation. What an older release
     * has read then lacks the broker properties, so it is read again.
     */
    @Override
    public void activationComplete() {
        if (!Server.isSame(markerAtPromotion, Server.reloadMarker(server))) {
            apply(server::reloadConfigurationFile);
        }
    }

    @Override
    public void deActivate() {
        stopChecks();
        setRole(Role.STANDBY);
    }

    void close() {
        server.unregisterActivateCallback(this);
        stopChecks();
        AcceptorStores.detach(server);
        synchronized (ACTIVE) {
            ACTIVE.remove(this);
        }
    }

    private synchronized void stopChecks() {
        if (periodic != null) {
            periodic.cancel(false);
            periodic = null;
            status.close();
        }
    }

    private void check(boolean now) {
        try {
            follower.check(role == Role.STANDBY, now);
        } catch (ConcurrentModificationException e) {
            LOG.debug("Artemis changed its configuration during a check. The next one will see it.", e);
        } catch (RuntimeException | Error e) {
            // Thrown, it would end the periodic checks. While it lasts, the broker counts as not ready.
            Log.warnOnce("The broker's files could not be checked: " + Log.describe(e));
        }
    }

    private void apply(Step step) {
        try {
            step.run();
        } catch (Exception e) {
            String cause = Log.describe(e);
            LOG.error("The edited configuration was not applied in full: {}", LogText.escape(cause));
            follower.deployFailed(cause);
        }
    }

    private static void await(Future<?> check) {
        try {
            check.get(TIMEOUT_SECONDS, SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (TimeoutException | ExecutionException e) {
            LOG.error("The broker's files did not answer in time. It goes on with the last good configuration.", e);
        }
    }

    private void setRole(Role next) {
        synchronized (ACTIVE) {
            role = next;
            if (next == Role.PRIMARY) {
                ACTIVE.add(this);
            } else {
                ACTIVE.remove(this);
            }
            try {
                if (ACTIVE.isEmpty()) {
                    Bundles.reloader().demote();
                } else {
                    Bundles.reloader().promote();
                }
            } catch (NotFollowedException | StorewatchException e) {
                LOG.error("The broker's change of role was not completed: {}", LogText.escape(e.getMessage()));
            }
        }
    }
}
