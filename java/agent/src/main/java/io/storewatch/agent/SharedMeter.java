package io.storewatch.agent;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.JMException;
import javax.management.MBeanException;
import javax.management.MBeanInfo;
import javax.management.ObjectName;
import javax.management.ReflectionException;

/** One of the four meters. It adds up the agent's and those of other copies of storewatch, with each change once. */
final class SharedMeter implements DynamicMBean {
    private final DynamicMBean own;
    private final List<DynamicMBean> others = new CopyOnWriteArrayList<>();
    private final Duplicates duplicates;
    private final String storeType;
    private final boolean ofSuccesses;
    private long ownCount;

    SharedMeter(ObjectName name, DynamicMBean own, Duplicates duplicates) {
        this.own = own;
        this.duplicates = duplicates;
        this.storeType = name.getKeyProperty("store_type");
        this.ofSuccesses = name.getKeyProperty("name").contains("Success");
    }

    void add(DynamicMBean other) {
        others.add(other);
    }

    /** The library keeps no rates by file, so the agent's are scaled by the share of its changes that count. */
    @Override
    public synchronized Object getAttribute(String name)
            throws AttributeNotFoundException, MBeanException, ReflectionException {
        Object value = own.getAttribute(name);
        if (others.isEmpty() || !(value instanceof Number)) {
            return value;
        }
        long all = (Long) own.getAttribute("Count");
        // The two are read one after the other, and a counter must never go down.
        ownCount = Math.max(ownCount, all - duplicates.count(storeType, ofSuccesses));
        long count = ownCount;
        double rate = all == 0 ? 0 : ((Number) value).doubleValue() * ownCount / all;
        for (DynamicMBean other : others) {
            Number theirs = (Number) other.getAttribute(name);
            count += theirs.longValue();
            rate += theirs.doubleValue();
        }
        if (value instanceof Long) {
            return count;
        }
        return rate;
    }

    @Override
    public AttributeList getAttributes(String[] names) {
        AttributeList values = new AttributeList();
        for (String name : names) {
            try {
                values.add(new Attribute(name, getAttribute(name)));
            } catch (JMException e) {
                StandardError.LOG.debug("JMX has an unknown attribute left out.", e);
            }
        }
        return values;
    }

    @Override
    public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
        throw new AttributeNotFoundException("Read-only attribute: " + attribute.getName());
    }

    @Override
    public AttributeList setAttributes(AttributeList attributes) {
        return new AttributeList();
    }

    @Override
    public Object invoke(String operation, Object[] arguments, String[] signature)
            throws MBeanException, ReflectionException {
        return own.invoke(operation, arguments, signature);
    }

    @Override
    public MBeanInfo getMBeanInfo() {
        return own.getMBeanInfo();
    }
}
