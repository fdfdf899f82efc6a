package io.storewatch.command;

import java.io.IOException;
import java.time.Instant;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;

/** The attributes of an MBean, or the items of one of its values. What a node did not send reads as null. */
final class Attributes {
    private final Map<String, Object> values = new HashMap<>();

    private Attributes() {}

    /** Reads them in one call, so that they describe one moment. JMX leaves out those that are unknown or fail. */
    static Attributes read(MBeanServerConnection server, ObjectName bean, List<String> names)
            throws IOException, JMException {
        Attributes attributes = new Attributes();
        for (Attribute attribute :
                server.getAttributes(bean, names.toArray(String[]::new)).asList()) {
            attributes.values.put(attribute.getName(), attribute.getValue());
        }
        return attributes;
    }

    static List<Attributes> listOf(CompositeData[] array) {
        return Stream.of(array).map(Attributes::of).collect(Collectors.toList());
    }

    private static Attributes of(CompositeData data) {
        Attributes items = new Attributes();
        data.getCompositeType().keySet().forEach(name -> items.values.put(name, data.get(name)));
        return items;
    }

    boolean hasAll(List<String> names) {
        return values.keySet().containsAll(names);
    }

    boolean isSet(String name) {
        return values.get(name) != null;
    }

    boolean isTrue(String name) {
        return Boolean.TRUE.equals(values.get(name));
    }

    String text(String name) {
        return (String) values.get(name);
    }

    List<String> texts(String name) {
        return isSet(name) ? List.of((String[]) values.get(name)) : List.of();
    }

    long number(String name) {
        return isSet(name) ? ((Number) values.get(name)).longValue() : 0;
    }

    @SuppressWarnings("JavaUtilDate") // It is the only time that JMX has.
    Instant time(String name) {
        return isSet(name) ? ((Date) values.get(name)).toInstant() : null;
    }

    List<Attributes> list(String name) {
        return isSet(name) ? listOf((CompositeData[]) values.get(name)) : List.of();
    }

    /** An MXBean's {@code Map}, in the order of its keys. */
    Map<String, Attributes> map(String name) {
        Map<String, Attributes> map = new TreeMap<>();
        if (isSet(name)) {
            for (Object row : ((TabularData) values.get(name)).values()) {
                CompositeData entry = (CompositeData) row;
                map.put((String) entry.get("key"), of((CompositeData) entry.get("value")));
            }
        }
        return map;
    }
}
