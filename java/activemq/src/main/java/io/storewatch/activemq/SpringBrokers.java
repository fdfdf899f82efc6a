package io.storewatch.activemq;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.activemq.broker.BrokerService;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanDefinitionHolder;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.BeanReference;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.TypedStringValue;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.context.ApplicationContext;
import org.springframework.core.io.Resource;

/**
 * Finds a bean's broker through Spring. ActiveMQ tells a context nothing, tells a plug-in nothing until it has the
 * lock, and need not close the application context of a broker that it discards.
 */
final class SpringBrokers {
    private SpringBrokers() {}

    /**
     * Calls the action with each broker and its bean name, once its properties are set and before it starts. What it
     * returns becomes the bean.
     */
    static void beforeStart(ApplicationContext spring, BiFunction<BrokerService, String, BrokerService> action) {
        beans(spring).addBeanPostProcessor(new BeanPostProcessor() {
            @Override
            public Object postProcessBeforeInitialization(Object bean, String name) {
                if (bean instanceof BrokerService) {
                    return action.apply((BrokerService) bean, name);
                }
                return bean;
            }
        });
    }

    /** Takes away the bean's destroy method. Depending on its release, Spring goes by either form of the definition. */
    static void neverDestroy(ConfigurableListableBeanFactory beans, String beanName) {
        ((AbstractBeanDefinition) beans.getBeanDefinition(beanName)).setDestroyMethodName(null);
        ((AbstractBeanDefinition) beans.getMergedBeanDefinition(beanName)).setDestroyMethodName(null);
    }

    /** Returns the file that defines the bean, unless it was defined elsewhere. */
    static Optional<Path> fileOf(ApplicationContext spring, String beanName) {
        BeanDefinition definition =
                beans(spring).containsBeanDefinition(beanName) ? beans(spring).getBeanDefinition(beanName) : null;
        return definition instanceof AbstractBeanDefinition
                ? Optional.ofNullable(((AbstractBeanDefinition) definition).getResource())
                        .flatMap(SpringBrokers::pathOf)
                : Optional.empty();
    }

    /** Returns the files that define any bean. */
    static Set<Path> definitionFiles(ApplicationContext spring) {
        Set<Path> files = new LinkedHashSet<>();
        for (String name : spring.getBeanDefinitionNames()) {
            fileOf(spring, name).ifPresent(files::add);
        }
        return files;
    }

    static Optional<Path> pathOf(Resource resource) {
        try {
            return resource.isFile() ? Optional.of(resource.getFile().toPath().toAbsolutePath()) : Optional.empty();
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** Reads a file as the context does, which need not be from the disk. */
    static byte[] read(ApplicationContext spring, Path file) throws IOException {
        try (InputStream in = spring.getResource(file.toUri().toString()).getInputStream()) {
            return in.readAllBytes();
        }
    }

    static <T> Stream<T> pluginsOf(BrokerService broker, Class<T> type) {
        return Stream.ofNullable(broker.getPlugins())
                .flatMap(Arrays::stream)
                .filter(type::isInstance)
                .map(type::cast);
    }

    /** Returns the definition or the text that a value in a bean definition stands for. */
    static Object unwrap(ConfigurableListableBeanFactory beans, Object value) {
        if (value instanceof BeanDefinitionHolder) {
            return ((BeanDefinitionHolder) value).getBeanDefinition();
        }
        if (value instanceof BeanReference) {
            String name = ((BeanReference) value).getBeanName();
            return beans.containsBeanDefinition(name) ? beans.getMergedBeanDefinition(name) : null;
        }
        return value instanceof TypedStringValue ? ((TypedStringValue) value).getValue() : value;
    }

    /** Returns the beans that a value in a bean definition defines in place, alone or in a list. */
    static Stream<BeanDefinition> innerBeans(Object value) {
        if (value instanceof Collection) {
            return ((Collection<?>) value).stream().flatMap(SpringBrokers::innerBeans);
        }
        return value instanceof BeanDefinitionHolder
                ? Stream.of(((BeanDefinitionHolder) value).getBeanDefinition())
                : Stream.empty();
    }

    static ConfigurableListableBeanFactory beans(ApplicationContext spring) {
        return (ConfigurableListableBeanFactory) spring.getAutowireCapableBeanFactory();
    }
}
