package io.storewatch.activemq;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.PlaceholderConfigurerSupport;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.core.OrderComparator;
import org.springframework.util.StringValueResolver;

/**
 * Resolves placeholders with the broker's own configurers. ActiveMQ's updater imitates one form of one of them, and
 * keeps as text what it cannot resolve: the placeholder itself, or its encrypted value, would become the password.
 */
final class Placeholders {
    private final ConfigurableListableBeanFactory beans;
    private final Map<String, BeanDefinition> configurers = new LinkedHashMap<>();

    Placeholders(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        for (String name : beans.getBeanNamesForType(PlaceholderConfigurerSupport.class, true, false)) {
            configurers.put(name, beans.containsBeanDefinition(name) ? beans.getMergedBeanDefinition(name) : null);
        }
    }

    /** Reads the properties as they are now. The configurers are made anew, since some read or decrypt only once. */
    StringValueResolver read() throws IOException {
        DefaultListableBeanFactory maker = new DefaultListableBeanFactory(beans);
        maker.copyConfigurationFrom(beans);
        DefaultListableBeanFactory resolver = new DefaultListableBeanFactory();
        try {
            List<PlaceholderConfigurerSupport> made = new ArrayList<>();
            configurers.forEach((name, definition) -> {
                if (definition != null) {
                    maker.registerBeanDefinition(name, definition);
                }
                made.add(maker.getBean(name, PlaceholderConfigurerSupport.class));
            });
            OrderComparator.sort(made);
            made.forEach(configurer -> configurer.postProcessBeanFactory(resolver));
        } catch (BeansException e) {
            throw new IOException(
                    "the properties behind its placeholders cannot be read (" + e.getMessage() + "). Restore them.", e);
        }
        return resolver::resolveEmbeddedValue;
    }
}
