package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.Locker;
import org.apache.activemq.xbean.XBeanBrokerService;
import org.springframework.beans.BeansException;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.PlaceholderConfigurerSupport;
import org.springframework.context.ApplicationContext;
import org.springframework.core.io.Resource;

/**
 * Everything that this module assumes about ActiveMQ beyond its public API. Each assumption fails safe, as
 * docs/hosts.md lists. Classes of optional jars are named, and not referred to.
 */
final class ActiveMqInternals {
    /** The launcher asks for this bean first. Its search by type would run factory beans, and so open the console. */
    static final String BROKER_BEAN = "broker";

    private static final String START_COMMAND = "org.apache.activemq.console.command.StartCommand";
    private static final String XML_FACTORY = "org.apache.activemq.xbean.XBeanBrokerFactory";
    private static final String RUNTIME_PLUGIN = "org.apache.activemq.plugin.RuntimeConfigurationPlugin";
    private static final String FILE_LOCKER = "org.apache.activemq.store.SharedFileLocker";
    private static final String LEASE_LOCKER = "org.apache.activemq.store.jdbc.LeaseDatabaseLocker";
    private static final String JAAS_LOADER = "org.apache.activemq.jaas.PropertiesLoader";
    private static final String JETTY_TLS = "org.eclipse.jetty.util.ssl.SslContextFactory";
    private static final String JETTY_SERVER = "org.apache.activemq.spring.jetty.JettyServerBean";

    private static final Pattern TLS_SCHEME = Pattern.compile("\\b(ssl|https|wss)(\\+nio)?://");

    // The updater reports only in prose, which may hold passwords. It is matched here and never repeated.
    private static final Pattern UNREAD = Pattern.compile("Failed to (access:|parse:|document parse:|find '?broker)");
    private static final Pattern PROGRESS =
            Pattern.compile("Configuration |Monitoring for|No material change|changes to"
                    + "|No processor for|Added destination|(added|updated) policy|applied (new|updates)"
                    + "|removed VirtualDestinationInterceptor|started new network|stopped and removed network");
    private static final Pattern UNSUPPORTED = Pattern.compile("No runtime support");

    /** How a locker that sleeps between its attempts is made to give up. */
    enum Cancellation {
        /** It ignores an interrupt, but then sees that it was stopped. */
        STOP_AND_INTERRUPT,
        /** An interrupt ends it. Stopping it would release the lease of a primary that has the same name. */
        INTERRUPT,
        UNKNOWN
    }

    private ActiveMqInternals() {}

    /** Whether {@code activemq start} is building this context itself, on this thread, to run its one broker. */
    static boolean isBuiltByLauncher(ApplicationContext spring) {
        List<String> callers = StackWalker.getInstance()
                .walk(frames -> frames.map(StackWalker.StackFrame::getClassName).collect(Collectors.toList()));
        // With a second factory among them, this is a broker that a bean of the launcher's broker builds.
        long factories = callers.stream()
                .filter(name -> name.startsWith(XML_FACTORY + "$"))
                .count();
        return callers.contains(START_COMMAND)
                && factories == 1
                && spring.getClass().getName().startsWith(XML_FACTORY + "$")
                && spring.getBeanNamesForType(BrokerService.class, true, false).length == 1;
    }

    /** Returns why this broker must not be built more often than ActiveMQ would, or null. */
    static String obstacleToRebuilding(BrokerService broker) {
        if (broker.getClass() != XBeanBrokerService.class) {
            return "it is not defined by a <broker> element";
        }
        // With JDBC that happens before the lock is taken, to the messages of the primary.
        return broker.isDeleteAllMessagesOnStartup() ? "it has deleteAllMessagesOnStartup" : null;
    }

    /** Whether Spring would start this broker as it builds it, which is so unless it has {@code start="false"}. */
    static boolean startsByItself(BrokerService broker) {
        try {
            return !Boolean.FALSE.equals(new DirectFieldAccessor(broker).getPropertyValue("start"));
        } catch (BeansException e) {
            return true;
        }
    }

    /** Whether the bean belongs to the web console's server. */
    static boolean isJettyBean(BeanDefinition definition) {
        String name = definition.getBeanClassName();
        return name != null && name.contains(".jetty.");
    }

    /** Whether the bean holds the TLS settings of a Jetty connector, as the console has them up to ActiveMQ 6.2. */
    static boolean isJettyTlsBean(BeanDefinition definition) {
        return String.valueOf(definition.getBeanClassName()).startsWith(JETTY_TLS);
    }

    /** Whether the bean runs the console from {@code jetty-spring.properties}, as from ActiveMQ 6.3. */
    static boolean isJettyServerBean(BeanDefinition definition) {
        return JETTY_SERVER.equals(definition.getBeanClassName());
    }

    /** Whether a connector's URI, or any inside it, is of a transport that takes its keys from an {@code sslContext}. */
    static boolean usesTls(Object uri) {
        return TLS_SCHEME.matcher(String.valueOf(uri)).find();
    }

    static boolean isCalledByNioTransport() {
        return StackWalker.getInstance()
                .walk(frames -> frames.limit(20)
                        .anyMatch(frame -> frame.getClassName().startsWith("org.apache.activemq.transport.nio.")));
    }

    /** Returns what its connection gives as its remote address. An NIO transport names the engine's peer by that. */
    static String remoteAddressOf(SSLEngine engine) {
        return "tcp://" + engine.getPeerHost() + ":" + engine.getPeerPort();
    }

    /** Whether a connector's option {@code wireFormat} may have this value. */
    static boolean hasWireFormat(String name) {
        String service = "META-INF/services/org/apache/activemq/wireformat/" + name;
        return Stream.of(Thread.currentThread().getContextClassLoader(), BrokerService.class.getClassLoader())
                .anyMatch(loader -> loader != null && loader.getResource(service) != null);
    }

    static boolean isRuntimePlugin(BrokerPlugin plugin) {
        return plugin.getClass().getName().equals(RUNTIME_PLUGIN);
    }

    static Cancellation cancellationOf(Locker locker) {
        String name = locker.getClass().getName();
        if (name.equals(FILE_LOCKER)) {
            return Cancellation.STOP_AND_INTERRUPT;
        }
        return name.equals(LEASE_LOCKER) ? Cancellation.INTERRUPT : Cancellation.UNKNOWN;
    }

    /** Whether a locker that had to wait gives the last holder one keep-alive period to notice its loss. */
    static boolean waitsForLastHolder(Locker locker) {
        return locker.getClass().getName().equals(FILE_LOCKER);
    }

    /** Returns the properties files of a configurer, or null if they cannot be found out. */
    static List<Resource> locationsOf(PlaceholderConfigurerSupport configurer) {
        try {
            Resource[] locations = (Resource[]) new DirectFieldAccessor(configurer).getPropertyValue("locations");
            return locations == null ? List.of() : Arrays.asList(locations);
        } catch (BeansException | ClassCastException e) {
            return null;
        }
    }

    /** Empties the cache in which JAAS's login modules keep their files for the life of the JVM. */
    static void forgetJaasUsers() throws ReflectiveOperationException {
        Class<?> loader;
        try {
            loader = Class.forName(JAAS_LOADER, true, BrokerService.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            LOG.debug("activemq-jaas is not installed, so it has cached no users.", e);
            return;
        }
        loader.getMethod("resetUsersAndGroupsCache").invoke(null);
    }

    /** Whether this option of a JAAS login module names a file that the module caches. */
    static boolean namesJaasFile(String option) {
        return option.matches("org\\.apache\\.activemq\\.jaas\\.(properties|textfiledn)\\.(user|group)");
    }

    static boolean saysUnread(String report) {
        return UNREAD.matcher(report).lookingAt();
    }

    /** Whatever is not known to be harmless counts, so that a reworded failure is not taken for success. */
    static boolean saysFailed(String report) {
        return !PROGRESS.matcher(report).lookingAt() && !saysUnsupported(report);
    }

    static boolean saysUnsupported(String report) {
        return UNSUPPORTED.matcher(report).lookingAt();
    }

    /**
     * Returns a loader that has this content as a resource. ActiveMQ's updater takes a configuration URL that is neither
     * a file nor a URL for a resource of the thread's context class loader, and keeps that loader.
     */
    static ClassLoader loaderOf(String name, Supplier<byte[]> content) {
        URLStreamHandler handler = new URLStreamHandler() {
            @Override
            protected URLConnection openConnection(URL url) {
                return new URLConnection(url) {
                    @Override
                    public void connect() {}

                    @Override
                    public InputStream getInputStream() {
                        return new ByteArrayInputStream(content.get());
                    }

                    @Override
                    public long getLastModified() {
                        return System.currentTimeMillis();
                    }
                };
            }
        };
        ClassLoader parent = Thread.currentThread().getContextClassLoader();
        return new ClassLoader(parent == null ? BrokerService.class.getClassLoader() : parent) {
            @Override
            protected URL findResource(String wanted) {
                try {
                    return wanted.equals(name) ? new URL("memory", null, -1, name, handler) : null;
                } catch (MalformedURLException e) {
                    throw new IllegalStateException(e);
                }
            }
        };
    }
}
