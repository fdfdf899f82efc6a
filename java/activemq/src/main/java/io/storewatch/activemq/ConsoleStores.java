package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;

import io.storewatch.internal.OtherPorts;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.beans.PropertyValue;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.ConstructorArgumentValues;

/**
 * Finds the stores that the web console's Jetty loads by itself, and so does not follow. It reads definitions, since a
 * standby has not created the console.
 */
final class ConsoleStores {
    private final ConfigurableListableBeanFactory beans;

    private ConsoleStores(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Never throws. */
    static void warnIfNotFollowed(ConfigurableListableBeanFactory beans) {
        try {
            ConsoleStores console = new ConsoleStores(beans);
            for (String name : beans.getBeanDefinitionNames()) {
                for (BeanDefinition definition : withInnerBeans(beans.getMergedBeanDefinition(name))) {
                    List<String> files = console.storesOf(definition);
                    if (!files.isEmpty()) {
                        OtherPorts.warn("The web console", files);
                    }
                }
            }
        } catch (IOException | RuntimeException e) {
            LOG.debug("The settings of the web console could not be read.", e);
        }
    }

    private List<String> storesOf(BeanDefinition definition) throws IOException {
        if (ActiveMqInternals.isJettyTlsBean(definition)) {
            return definition.getPropertyValues().contains("sslContext")
                    ? List.of()
                    : present(text(definition, "keyStorePath"), text(definition, "trustStorePath"));
        }
        return ActiveMqInternals.isJettyServerBean(definition) ? storesInProperties(definition) : List.of();
    }

    /** From ActiveMQ 6.3, Jetty is configured by files of its own. */
    private List<String> storesInProperties(BeanDefinition server) throws IOException {
        Properties jetty = new Properties();
        Path conf = Path.of(Objects.requireNonNullElse(text(server, "jettyConfDirectory"), "conf"));
        try (InputStream in = Files.newInputStream(conf.resolve("jetty-spring.properties"))) {
            jetty.load(in);
        }
        if (!Boolean.parseBoolean(jetty.getProperty("httpsEnabled", text(server, "httpsEnabled")))) {
            return List.of();
        }
        Path xmlFolder = Path.of(Objects.requireNonNullElse(text(server, "jettyXmlDirectory"), "conf/jetty"));
        for (String extra : jetty.getProperty("jettyExtraXmlFiles", "").split(",", -1)) {
            if (!extra.isBlank()
                    && Files.readString(xmlFolder.resolve(extra.strip()), StandardCharsets.ISO_8859_1)
                            .contains("getSSLContext")) {
                return List.of();
            }
        }
        Path base = Path.of(jetty.getProperty(
                "jetty.base", System.getProperty("activemq.base", System.getProperty("activemq.home", "."))));
        return present(
                        jetty.getProperty("jetty.sslContext.keyStorePath"),
                        jetty.getProperty("jetty.sslContext.trustStorePath"))
                .stream()
                .map(path -> base.resolve(path).toString())
                .collect(Collectors.toList());
    }

    private String text(BeanDefinition definition, String property) {
        Object value =
                SpringBrokers.unwrap(beans, definition.getPropertyValues().get(property));
        return value instanceof String ? (String) value : null;
    }

    private static List<String> present(String... paths) {
        return Stream.of(paths).filter(Objects::nonNull).collect(Collectors.toList());
    }

    /** ActiveMQ's {@code jetty.xml} has the TLS settings in a constructor argument of a bean in a list. */
    private static List<BeanDefinition> withInnerBeans(BeanDefinition definition) {
        ConstructorArgumentValues arguments = definition.getConstructorArgumentValues();
        Stream<Object> values = Stream.concat(
                definition.getPropertyValues().stream().map(PropertyValue::getValue),
                Stream.concat(
                                arguments.getGenericArgumentValues().stream(),
                                arguments.getIndexedArgumentValues().values().stream())
                        .map(ConstructorArgumentValues.ValueHolder::getValue));
        return Stream.concat(
                        Stream.of(definition),
                        values.flatMap(SpringBrokers::innerBeans).flatMap(inner -> withInnerBeans(inner).stream()))
                .collect(Collectors.toList());
    }
}
