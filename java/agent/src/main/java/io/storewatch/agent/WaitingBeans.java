package io.storewatch.agent;

import io.storewatch.internal.MBeanRegistry;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import javax.management.DynamicMBean;
import javax.management.JMException;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;

/**
 * Keeps the agent's MBeans until somebody else has made an MBean server. Making the platform's starts
 * {@code java.util.logging}, which must wait until the program has chosen its log manager.
 */
final class WaitingBeans extends MBeanRegistry {
    private static final long POLL_MS = 200;

    private final Duplicates duplicates;
    private final Map<ObjectName, SharedMeter> meters = new HashMap<>();
    /** Null once they are registered. */
    private Map<ObjectName, Object> waiting = new LinkedHashMap<>();

    WaitingBeans(Duplicates duplicates) {
        this.duplicates = duplicates;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
    void awaitServer(ScheduledExecutorService timer) {
        if (MBeanServerFactory.findMBeanServer(null).isEmpty()) {
            timer.schedule(() -> awaitServer(timer), POLL_MS, TimeUnit.MILLISECONDS);
        } else {
            publish();
        }
    }

    /** Has a meter include that of another copy, which would have made the server now. */
    synchronized boolean share(ObjectName name, DynamicMBean other) {
        publish();
        SharedMeter meter = meters.get(name);
        if (meter != null) {
            meter.add(other);
        }
        return meter != null;
    }

    @Override
    public synchronized boolean claim(ObjectName name, Object bean) throws JMException {
        Object shown = bean;
        if (name.getKeyProperty("store_type") != null) {
            SharedMeter meter = new SharedMeter(name, (DynamicMBean) bean, duplicates);
            meters.put(name, meter);
            shown = meter;
        }
        return waiting == null ? super.claim(name, shown) : waiting.putIfAbsent(name, shown) == null;
    }

    @Override
    public synchronized void release(ObjectName name) throws JMException {
        if (waiting == null) {
            super.release(name);
        } else {
            waiting.remove(name);
        }
    }

    private synchronized void publish() {
        Map<ObjectName, Object> beans = waiting == null ? Map.of() : waiting;
        waiting = null;
        beans.forEach((name, bean) -> {
            try {
                if (!super.claim(name, bean)) {
                    meters.remove(name);
                    StandardError.LOG.warn("The MBean {} is taken, so it does not show the agent's reloads.", name);
                }
            } catch (JMException | RuntimeException e) {
                StandardError.LOG.warn("The MBean {} could not be registered.", name, e);
            }
        });
    }
}
