package io.storewatch.internal;

import java.lang.management.ManagementFactory;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Where the MBeans of reloaders, bundles and meters go: to the platform's server, unless this is the agent's copy. */
public class MBeanRegistry {
    private static final MBeanRegistry PLATFORM = new MBeanRegistry();
    private static volatile MBeanRegistry current = PLATFORM;

    /** For the agent, which must not be the one to create the platform's server. */
    protected MBeanRegistry() {}

    /** Returns the registry in use. */
    public static MBeanRegistry get() {
        return current;
    }

    /** Only the agent calls this, on its own copy of this class. */
    public static void replace(MBeanRegistry registry) {
        current = registry;
    }

    static boolean isReplaced() {
        return current != PLATFORM;
    }

    /** Registers the MBean. Returns false if the name is taken. */
    public boolean claim(ObjectName name, Object bean) throws JMException {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        if (server.isRegistered(name)) {
            return false;
        }
        try {
            server.registerMBean(bean, name);
            return true;
        } catch (InstanceAlreadyExistsException e) {
            return false;
        }
    }

    /** Unregisters the MBean. */
    public void release(ObjectName name) throws JMException {
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
    }
}
