package io.storewatch;

import java.lang.management.ManagementFactory;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Keeps an MBean registered for as long as its handle is open. A failure here never stops a reloader. */
final class Jmx {
    private Jmx() {}

    /** Returns the name that the bean got: the wanted one, or that with a number if it was taken. */
    static String register(Handle handle, String leadingKeys, String wanted, Object bean) {
        try {
            MBeanServer server = ManagementFactory.getPlatformMBeanServer();
            for (int attempt = 1; ; attempt++) {
                String name = attempt == 1 ? wanted : wanted + "-" + attempt;
                ObjectName objectName =
                        new ObjectName("io.storewatch:" + leadingKeys + ",name=" + ObjectName.quote(name));
                if (!server.isRegistered(objectName) && claim(server, objectName, bean)) {
                    handle.onRelease(() -> unregister(server, objectName));
                    return name;
                }
            }
        } catch (JMException | SecurityException e) {
            Log.LOG.warn("An MBean could not be registered. Stores are reloaded all the same.", e);
            return wanted;
        }
    }

    /** Returns false if the name is taken. */
    static boolean claim(MBeanServer server, ObjectName name, Object bean) throws JMException {
        try {
            server.registerMBean(bean, name);
            return true;
        } catch (InstanceAlreadyExistsException e) {
            return false;
        }
    }

    private static void unregister(MBeanServer server, ObjectName name) {
        try {
            server.unregisterMBean(name);
        } catch (JMException | SecurityException e) {
            Log.LOG.debug("{} could not be unregistered", name, e);
        }
    }
}
