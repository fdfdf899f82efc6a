package io.storewatch;

import io.storewatch.internal.MBeanRegistry;
import javax.management.JMException;
import javax.management.ObjectName;

/** Keeps an MBean registered for as long as its handle is open. A failure here never stops a reloader. */
final class Jmx {
    private Jmx() {}

    /** Returns the name that the bean got: the wanted one, or that with a number if it was taken. */
    static String register(Handle handle, String leadingKeys, String wanted, Object bean) {
        try {
            for (int attempt = 1; ; attempt++) {
                String name = attempt == 1 ? wanted : wanted + "-" + attempt;
                ObjectName objectName =
                        new ObjectName("io.storewatch:" + leadingKeys + ",name=" + ObjectName.quote(name));
                if (MBeanRegistry.get().claim(objectName, bean)) {
                    handle.onRelease(() -> unregister(objectName));
                    return name;
                }
            }
        } catch (JMException | SecurityException e) {
            Log.LOG.warn("An MBean could not be registered. Stores are reloaded all the same.", e);
            return wanted;
        }
    }

    private static void unregister(ObjectName name) {
        try {
            MBeanRegistry.get().release(name);
        } catch (JMException | SecurityException e) {
            Log.LOG.debug("{} could not be unregistered", name, e);
        }
    }
}
