package io.storewatch.activemq;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.function.BiConsumer;
import org.apache.activemq.broker.BrokerService;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.context.ApplicationContext;

/**
 * Finds a bean's broker through Spring. ActiveMQ tells a context nothing, tells a plug-in nothing until it has the
 * lock, and need not close the application context of a broker that it discards.
 */
final class SpringBrokers {
    private SpringBrokers() {}

    /** Calls the action with each broker and its bean name, once its properties are set and before it starts. */
    static void beforeStart(ApplicationContext spring, BiConsumer<BrokerService, String> action) {
        beans(spring).addBeanPostProcessor(new BeanPostProcessor() {
            @Override
            public Object postProcessBeforeInitialization(Object bean, String name) {
                if (bean instanceof BrokerService broker) {
                    action.accept(broker, name);
                }
                return bean;
            }
        });
    }

    /** Returns the file that defines the bean, or null if it was defined elsewhere. */
    static Path fileOf(ApplicationContext spring, String beanName) {
        if (!beans(spring).containsBeanDefinition(beanName)
                || !(beans(spring).getBeanDefinition(beanName) instanceof AbstractBeanDefinition definition)
                || definition.getResource() == null
                || !definition.getResource().isFile()) {
            return null;
        }
        try {
            return definition.getResource().getFile().toPath().toAbsolutePath();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static ConfigurableListableBeanFactory beans(ApplicationContext spring) {
        return (ConfigurableListableBeanFactory) spring.getAutowireCapableBeanFactory();
    }
}
