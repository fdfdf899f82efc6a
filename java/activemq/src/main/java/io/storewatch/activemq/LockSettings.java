package io.storewatch.activemq;

import java.beans.PropertyEditor;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.beans.PropertyValue;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.ConstructorArgumentValues.ValueHolder;

/**
 * The settings that may decide which lock a broker waits for. A broker with other ones could find its lock free, and
 * would then serve beside the primary. They are taken from the bean definitions, since asking a store for its locker may
 * open its database.
 */
final class LockSettings {
    /** The name is the default of a store's folder, and of the holder of a lease. */
    private static final List<String> OF_BROKER = List.of(
            "brokerName",
            "dataDirectory",
            "dataDirectoryFile",
            "persistent",
            "persistenceAdapter",
            "persistenceFactory");
    /** Beans may refer to each other in a circle. */
    private static final int DEEPEST = 16;

    private final ConfigurableListableBeanFactory beans;

    private LockSettings(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Returns values that are equal for two brokers whose settings differ at most in their passwords. */
    static List<Object> of(ConfigurableListableBeanFactory beans, String brokerBean) {
        LockSettings settings = new LockSettings(beans);
        BeanDefinition broker = beans.getMergedBeanDefinition(brokerBean);
        return OF_BROKER.stream()
                .map(name -> settings.describe(broker.getPropertyValues().get(name), DEEPEST))
                .collect(Collectors.toList());
    }

    private Object describe(Object wrapped, int depth) {
        if (depth == 0) {
            return null;
        }
        Object value = SpringBrokers.unwrap(beans, wrapped);
        if (value instanceof BeanDefinition) {
            return describe(partsOf((BeanDefinition) value), depth);
        }
        if (value instanceof ValueHolder) {
            return describe(((ValueHolder) value).getValue(), depth);
        }
        if (value instanceof Collection) {
            return ((Collection<?>) value)
                    .stream().map(each -> describe(each, depth - 1)).collect(Collectors.toList());
        }
        if (value instanceof Map) {
            Map<Object, Object> described = new HashMap<>();
            ((Map<?, ?>) value).forEach((key, each) -> described.put(describe(key, depth), describe(each, depth - 1)));
            return described;
        }
        // XBean gives each size, such as "32mb", an editor of its own.
        return value instanceof PropertyEditor ? value.getClass() : value;
    }

    private static List<Object> partsOf(BeanDefinition definition) {
        Map<String, Object> properties = new HashMap<>();
        for (PropertyValue property : definition.getPropertyValues()) {
            if (!property.getName().toLowerCase(Locale.ROOT).contains("password")) {
                properties.put(property.getName(), property.getValue());
            }
        }
        return Arrays.asList(
                definition.getBeanClassName(),
                definition.getFactoryBeanName(),
                definition.getFactoryMethodName(),
                definition.getConstructorArgumentValues().getIndexedArgumentValues(),
                definition.getConstructorArgumentValues().getGenericArgumentValues(),
                properties);
    }
}
