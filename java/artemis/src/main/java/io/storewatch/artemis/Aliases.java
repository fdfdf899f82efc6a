package io.storewatch.artemis;

import static io.storewatch.artemis.Log.LOG;

import io.storewatch.internal.LogText;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.JMException;
import javax.management.MBeanInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Further names for the MBeans of bundles. A bundle can serve several acceptors, and outlive the first of them. */
final class Aliases {
    private final String reloader;
    private final Map<String, String> registered = new HashMap<>();

    Aliases(String reloader) {
        this.reloader = reloader;
    }

    /** Makes these the only aliases. Each maps to the name of its bundle. */
    synchronized void set(Map<String, String> wanted) {
        for (String alias : List.copyOf(registered.keySet())) {
            if (!registered.get(alias).equals(wanted.get(alias))) {
                remove(alias);
            }
        }
        wanted.forEach((alias, bundle) -> {
            if (registered.putIfAbsent(alias, bundle) == null) {
                add(alias, bundle);
            }
        });
    }

    private void add(String alias, String bundle) {
        try {
            MBeanInfo info = server().getMBeanInfo(objectName(bundle));
            server().registerMBean(new Forwarder(objectName(bundle), info), objectName(alias));
            LOG.info("{} is served by bundle \"{}\".", LogText.escape(alias), LogText.escape(bundle));
        } catch (JMException | SecurityException e) {
            LOG.warn("The MBean of {} could not be registered. Its stores are followed.", LogText.escape(alias), e);
        }
    }

    private void remove(String alias) {
        registered.remove(alias);
        try {
            server().unregisterMBean(objectName(alias));
        } catch (JMException | SecurityException e) {
            LOG.debug("The MBean of {} could not be unregistered.", LogText.escape(alias), e);
        }
    }

    private ObjectName objectName(String bundle) throws JMException {
        return new ObjectName("io.storewatch:type=Bundle,reloader=" + ObjectName.quote(reloader) + ",name="
                + ObjectName.quote(bundle));
    }

    private static MBeanServer server() {
        return ManagementFactory.getPlatformMBeanServer();
    }

    private record Forwarder(ObjectName target, MBeanInfo info) implements DynamicMBean {
        @Override
        public MBeanInfo getMBeanInfo() {
            return info;
        }

        @Override
        public Object getAttribute(String name) throws AttributeNotFoundException {
            try {
                return server().getAttribute(target, name);
            } catch (AttributeNotFoundException e) {
                throw e;
            } catch (JMException e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        public AttributeList getAttributes(String[] names) {
            try {
                return server().getAttributes(target, names);
            } catch (JMException e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        public Object invoke(String operation, Object[] arguments, String[] signature) {
            try {
                return server().invoke(target, operation, arguments, signature);
            } catch (JMException e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
            throw new AttributeNotFoundException("A bundle has no attribute that can be set.");
        }

        @Override
        public AttributeList setAttributes(AttributeList attributes) {
            return new AttributeList();
        }
    }
}
