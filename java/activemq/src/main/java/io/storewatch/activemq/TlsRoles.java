package io.storewatch.activemq;

import static io.storewatch.activemq.ActiveMqInternals.usesTls;

import io.storewatch.Usage;
import java.util.Collection;
import java.util.EnumSet;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.activemq.broker.BrokerService;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Whether a broker will show a certificate as a server, as a client or as both, going by its bean definition. A standby
 * has had no handshake to learn that from, and must refuse the same renewals as its primary.
 */
final class TlsRoles {
    private final ConfigurableListableBeanFactory beans;

    private TlsRoles(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Returns the roles of any context that has this key store. */
    static Set<Usage> ofKeyStore(String keyStore, ConfigurableListableBeanFactory beans) {
        TlsRoles definitions = new TlsRoles(beans);
        Set<Usage> roles = EnumSet.noneOf(Usage.class);
        for (String name : beans.getBeanNamesForType(BrokerService.class, true, false)) {
            if (beans.containsBeanDefinition(name)) {
                definitions.addRoles(keyStore, beans.getMergedBeanDefinition(name), roles);
            }
        }
        return roles;
    }

    private void addRoles(String keyStore, BeanDefinition broker, Set<Usage> roles) {
        Object shared = property(broker, "sslContext");
        if (keyStore.equals(property(shared, "keyStore"))
                && withTls(broker, "transportConnectors").findAny().isPresent()) {
            roles.add(Usage.SERVER);
        }
        if (withTls(broker, "networkConnectors")
                .map(connector -> property(connector, "sslContext"))
                .anyMatch(own -> keyStore.equals(property(own == null ? shared : own, "keyStore")))) {
            roles.add(Usage.CLIENT);
        }
    }

    private Stream<Object> withTls(BeanDefinition broker, String listName) {
        Object value = property(broker, listName);
        Stream<?> connectors =
                value instanceof Collection ? ((Collection<?>) value).stream() : Stream.ofNullable(value);
        return connectors
                .map(each -> SpringBrokers.unwrap(beans, each))
                .filter(connector -> usesTls(property(connector, "uri")));
    }

    private Object property(Object definition, String name) {
        return definition instanceof BeanDefinition
                ? SpringBrokers.unwrap(
                        beans, ((BeanDefinition) definition).getPropertyValues().get(name))
                : null;
    }
}
