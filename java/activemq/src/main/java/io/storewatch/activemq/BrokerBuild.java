package io.storewatch.activemq;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.activemq.broker.BrokerRegistry;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.SslContext;
import org.apache.activemq.broker.TransportConnector;
import org.apache.activemq.spring.SpringBrokerContext;
import org.apache.activemq.transport.TransportFactory;
import org.apache.activemq.xbean.XBeanBrokerService;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * One broker and its application context. Its beans are created in three stages: the broker and what it needs, while
 * the previous build still waits for the lock; what else a standby has, once that one is gone; and the rest, such as
 * the web console, on promotion.
 */
final class BrokerBuild implements AutoCloseable {
    private final SnapshotContext spring;
    private final FileSnapshot snapshot;
    /** The beans of the second stage. */
    private final List<String> standbyBeans = new ArrayList<>();

    private BrokerService broker;
    private LoadedConfiguration configuration;
    private List<Object> lockSettings;
    private List<String> mistypedOptions;
    private boolean startsByItself;
    private boolean consoleOnStandby;

    private BrokerBuild(SnapshotContext spring, FileSnapshot snapshot) {
        this.spring = spring;
        this.snapshot = snapshot;
    }

    /** Runs the first stage. If that fails, nothing is left behind. */
    static BrokerBuild of(SnapshotContext spring, FileSnapshot snapshot, String configurationUrl) throws Exception {
        BrokerBuild build = new BrokerBuild(spring, snapshot);
        try {
            spring.refresh();
            build.createBroker(configurationUrl);
            return build;
        } catch (Exception | LinkageError e) {
            build.discard();
            throw e;
        }
    }

    BrokerService broker() {
        return broker;
    }

    FileSnapshot snapshot() {
        return snapshot;
    }

    LoadedConfiguration configuration() {
        return configuration;
    }

    /** These do not fail the build, since ActiveMQ starts on most of them. */
    List<String> mistypedOptions() {
        return mistypedOptions;
    }

    StorePool stores() {
        return spring.stores();
    }

    ReloaderOptions options() {
        return spring.options();
    }

    boolean waitsForSameLockAs(BrokerBuild other) {
        return lockSettings.equals(other.lockSettings);
    }

    /** Runs the second stage. */
    void becomeStandby() {
        stores().takeOver();
        standbyBeans.forEach(this::create);
        if (consoleOnStandby) {
            // The console looks its broker up by name, and ActiveMQ would register it only when it starts.
            BrokerRegistry.getInstance().bind(broker.getBrokerName(), broker);
            spring.createRemainingBeans();
        }
        configuration.add(snapshot.files());
        spring.leaveSnapshot();
    }

    /** Runs the third stage. */
    void becomePrimary() {
        spring.createRemainingBeans();
    }

    /** Destroys the beans. The stores stay open, for the next build. */
    @Override
    public void close() {
        spring.close();
    }

    /** Closes a build that was never used. */
    void discard() {
        close();
        stores().close();
    }

    private void createBroker(String configurationUrl) throws IOException, ClassNotFoundException {
        String name = brokerName();
        lockSettings = LockSettings.of(beans(), name);
        // Stopping a broker that never started would unregister its namesake, and release that one's lease.
        SpringBrokers.neverDestroy(beans(), name);
        SpringBrokers.beforeStart(spring, (built, builtName) -> holdBack(built));
        List<String> others = beansOutsideConsole(name);
        others.subList(0, others.indexOf(name)).forEach(this::create);
        broker = spring.getBean(name, BrokerService.class);
        // A context that only the console uses must also take over its last good stores.
        spring.getBeansOfType(SslContext.class, false, false);
        if (!startsByItself) {
            standbyBeans.addAll(others);
        }
        consoleOnStandby = spring.consoleOnStandby() || broker.isStartAsync();
        broker.setStartAsync(false);

        SpringBrokerContext context = new SpringBrokerContext();
        context.setApplicationContext(spring);
        context.setConfigurationUrl(configurationUrl);
        broker.setBrokerContext(context);
        Path xml = SpringBrokers.fileOf(spring, name).orElseThrow(() -> new IOException("<broker> is not in a file"));
        configuration = new LoadedConfiguration(spring, broker, xml);
        checkWhatStartsLater();
        mistypedOptions = ConnectorOptions.mistakes(broker);
    }

    private String brokerName() throws IOException {
        String[] names = spring.getBeanNamesForType(BrokerService.class, true, false);
        if (names.length != 1) {
            throw new IOException("there are " + names.length + " brokers, and there must be exactly one");
        }
        return names[0];
    }

    private BrokerService holdBack(BrokerService built) {
        String obstacle = ActiveMqInternals.obstacleToRebuilding(built);
        if (obstacle != null) {
            throw new IllegalStateException("only a restart can apply this broker, because " + obstacle);
        }
        startsByItself = ActiveMqInternals.startsByItself(built);
        ((XBeanBrokerService) built).setStart(false);
        return built;
    }

    /** In the order of their definition. In each file, the console is the first bean of Jetty's and all after it. */
    private List<String> beansOutsideConsole(String brokerName) {
        List<String> names = new ArrayList<>();
        Set<Optional<Path>> inConsole = new HashSet<>();
        for (String name : spring.getBeanDefinitionNames()) {
            BeanDefinition definition = beans().getMergedBeanDefinition(name);
            Optional<Path> file = SpringBrokers.fileOf(spring, name);
            if (ActiveMqInternals.isJettyBean(definition)) {
                inConsole.add(file);
            }
            if (name.equals(brokerName) || (isEager(definition) && !inConsole.contains(file))) {
                names.add(name);
            }
        }
        return names;
    }

    /** Finds the mistakes that would otherwise show only at promotion, as far as that can be done. */
    private void checkWhatStartsLater() throws IOException, ClassNotFoundException {
        Set<String> taken = new HashSet<>();
        for (TransportConnector connector : broker.getTransportConnectors()) {
            URI uri = connector.getUri();
            if (uri != null) {
                TransportFactory.findTransportFactory(uri);
                String address = uri.getHost() + ":" + uri.getPort();
                boolean tcp = !Set.of("udp", "multicast").contains(uri.getScheme());
                if (tcp && uri.getPort() > 0 && !taken.add(address)) {
                    throw new IOException("two transport connectors have the address " + address);
                }
            }
        }
        for (String name : spring.getBeanDefinitionNames()) {
            BeanDefinition definition = beans().getMergedBeanDefinition(name);
            String type = definition.getBeanClassName();
            if (isEager(definition) && type != null && !type.contains("#{")) {
                ClassUtils.forName(type, spring.getClassLoader());
            }
        }
    }

    private void create(String name) {
        spring.getBean(beans().isFactoryBean(name) ? BeanFactory.FACTORY_BEAN_PREFIX + name : name);
    }

    private ConfigurableListableBeanFactory beans() {
        return spring.getBeanFactory();
    }

    private static boolean isEager(BeanDefinition definition) {
        return definition.isSingleton() && !definition.isAbstract() && !definition.isLazyInit();
    }
}
