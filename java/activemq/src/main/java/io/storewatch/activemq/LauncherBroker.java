package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;
import static io.storewatch.internal.LogText.escape;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.xbean.XBeanBrokerService;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractAutowireCapableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * What ActiveMQ's launcher is given in place of its broker. The launcher ends the JVM when a broker does not build or
 * is stopped while it waits, so the real ones are run by a {@link Supervisor}, and this one lasts as long as they do.
 */
final class LauncherBroker extends XBeanBrokerService {
    /** Set when this has failed, so that the launcher's next broker is left to it. */
    private static final AtomicBoolean GAVE_UP = new AtomicBoolean();

    private final ConfigurableApplicationContext launcherContext;
    private volatile Supervisor supervisor;
    private volatile CompletableFuture<Void> ended = CompletableFuture.completedFuture(null);

    private LauncherBroker(ConfigurableApplicationContext launcherContext) {
        this.launcherContext = launcherContext;
    }

    /** Returns why this broker, which Spring is building on this thread, cannot be replaced, or null. */
    static String obstacle(ApplicationContext spring, BrokerService broker) {
        if (!ActiveMqInternals.isBuiltByLauncher(spring)) {
            return "it was not started by ActiveMQ's own launcher";
        }
        return GAVE_UP.get() ? "an earlier attempt failed" : ActiveMqInternals.obstacleToRebuilding(broker);
    }

    /** Returns the bean to use for the broker, and keeps the launcher's context from creating any more. */
    static BrokerService replace(ApplicationContext spring, BrokerService broker, String beanName) {
        ConfigurableListableBeanFactory beans = SpringBrokers.beans(spring);
        for (String name : beans.getBeanDefinitionNames()) {
            // Spring may have cached either form.
            beans.getBeanDefinition(name).setLazyInit(true);
            beans.getMergedBeanDefinition(name).setLazyInit(true);
        }
        if (!beans.containsBean(ActiveMqInternals.BROKER_BEAN)) {
            beans.registerAlias(beanName, ActiveMqInternals.BROKER_BEAN);
        }
        ((AbstractAutowireCapableBeanFactory) beans).setAllowRawInjectionDespiteWrapping(true);
        SpringBrokers.neverDestroy(beans, beanName);
        // In case an annotation has it stopped all the same: that must neither exit nor release a lease.
        broker.setSystemExitOnShutdown(false);
        broker.requestRestart();
        LauncherBroker replacement = new LauncherBroker((ConfigurableApplicationContext) spring);
        replacement.setStart(false);
        return replacement;
    }

    @Override
    public void afterPropertiesSet() {
        // It has no store to prepare.
    }

    /** Returns at the first promotion, as a broker's start does. */
    @Override
    public void start() throws Exception {
        String configurationUrl = getBrokerContext().getConfigurationUrl();
        launcherContext.close();
        BrokerBuilder builder;
        BrokerBuild first;
        try {
            builder = new BrokerBuilder(configurationUrl);
            first = builder.first();
        } catch (Exception | LinkageError e) {
            LOG.error(
                    "storewatch cannot build this broker itself: {} ActiveMQ runs it, and it will not be rebuilt when"
                            + " it is edited on standby.",
                    escape(BuildErrors.describe(e)));
            GAVE_UP.set(true);
            requestRestart();
            return;
        }
        supervisor = new Supervisor(builder);
        // If a later start fails, the launcher tries once for itself, and exits with its usual error.
        CompletableFuture<Void> running = supervisor.start(first);
        ended = running.whenComplete((nothing, failure) -> {
            if (failure != null) {
                requestRestart();
            }
        });
        try {
            CompletableFuture.anyOf(supervisor.firstPromotion(), running).get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof Exception ? (Exception) e.getCause() : e;
        }
    }

    @Override
    public boolean waitUntilStarted(long timeout) {
        return true;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The launcher's hook only counts down a latch.
    public void addShutdownHook(Runnable hook) {
        ended.whenComplete((nothing, failure) -> hook.run());
    }

    @Override
    public void stop() throws Exception {
        if (supervisor != null) {
            supervisor.stop();
        }
    }
}
