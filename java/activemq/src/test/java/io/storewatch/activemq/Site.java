package io.storewatch.activemq;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.storewatch.Reloader;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.JMSSecurityException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.math.BigInteger;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.BrokerFactory;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.SslContext;
import org.awaitility.core.ConditionFactory;

/** One machine: a folder with {@code activemq.xml} and its stores, and the broker that is launched from it. */
final class Site implements AutoCloseable {
    static final String STORE_PASSWORD = "store-secret";
    static final String USER_PASSWORD = "user-secret";
    static final Authority AUTHORITY = Authority.create("root");
    static final Identity CLIENT = AUTHORITY.issue();

    final Path conf;
    final Path xml;
    final int port = Ports.free();
    BrokerService broker;
    private FutureTask<Void> starting;

    Site(Path root, String name, Path store) throws IOException {
        conf = Files.createDirectories(root.resolve(name));
        xml = conf.resolve("activemq.xml");
        credentials("user.password=" + USER_PASSWORD);
        install(AUTHORITY.issue());
        trust(AUTHORITY);
        try (InputStream template = Site.class.getResourceAsStream("/activemq.xml")) {
            Files.writeString(
                    xml,
                    new String(template.readAllBytes(), UTF_8)
                            .replace("@conf@", conf.toString())
                            .replace("@name@", name)
                            .replace("@store@", store.toString())
                            .replace("@port@", Integer.toString(port)));
        }
    }

    Site(Path root, String name) throws IOException {
        this(root, name, root.resolve(name + "-store"));
    }

    static ConditionFactory soon() {
        return await().atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(50))
                .pollInSameThread();
    }

    /** The threads and MBeans of storewatch in this JVM. */
    static List<String> traces() throws JMException {
        return Stream.concat(
                        ManagementFactory.getPlatformMBeanServer()
                                .queryNames(new ObjectName("io.storewatch:*"), null)
                                .stream()
                                .map(ObjectName::toString),
                        Thread.getAllStackTraces().keySet().stream()
                                .map(Thread::getName)
                                .filter(name -> name.startsWith("storewatch")))
                .toList();
    }

    static List<Path> filesContaining(Path folder, String text) throws IOException {
        List<Path> found = new ArrayList<>();
        Files.walkFileTree(folder, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                if (Files.readString(file, ISO_8859_1).contains(text)) {
                    found.add(file);
                }
                return FileVisitResult.CONTINUE;
            }
        });
        return found;
    }

    /** Writes the file behind the XML's placeholders. */
    void credentials(String lines) throws IOException {
        Files.writeString(conf.resolve("credentials.properties"), "store.password=" + STORE_PASSWORD + "\n" + lines);
    }

    void install(Identity identity) {
        Stores.replace(conf.resolve("broker.p12"), identity.pkcs12(STORE_PASSWORD));
    }

    void trust(Authority... authorities) {
        Stores.replace(conf.resolve("clients.pem"), Stores.pem(authorities));
    }

    /** Saves the XML once, with each given text replaced by the one after it. */
    void edit(String... replacements) throws IOException {
        String text = Files.readString(xml);
        for (int i = 0; i < replacements.length; i += 2) {
            assertThat(text).contains(replacements[i]);
            text = text.replace(replacements[i], replacements[i + 1]);
        }
        Stores.replace(xml, text.getBytes(UTF_8));
    }

    /** Adds a connector of each scheme that asks for the client's certificate, and returns their ports. */
    Map<String, Integer> addConnectors(List<String> schemes) throws IOException {
        Map<String, Integer> ports = new LinkedHashMap<>();
        StringBuilder connectors = new StringBuilder();
        for (String scheme : schemes) {
            ports.put(scheme, Ports.free());
            connectors.append("<transportConnector uri=\"%s://127.0.0.1:%d?transport.needClientAuth=true\"/>"
                    .formatted(scheme, ports.get(scheme)));
        }
        edit("<!-- transportConnectors -->", connectors.toString());
        return ports;
    }

    /** Adds a property to the broker's {@link ReloadingSslContext}. */
    void setOnContext(String property, Object value) throws IOException {
        String bean = ReloadingSslContext.class.getName() + "\">";
        edit(bean, bean + "<property name=\"" + property + "\" value=\"" + value + "\"/>");
    }

    /** Builds a broker as ActiveMQ's launcher does, at launch and again after a lost lock. */
    Site build() throws Exception {
        broker = BrokerFactory.createBroker("xbean:file:" + xml);
        return this;
    }

    /** Starts it in the background, since a standby's start does not return. */
    void launch() {
        BrokerService launched = broker;
        starting = new FutureTask<>(() -> {
            launched.start();
            return null;
        });
        new Thread(starting, "launcher").start();
    }

    void awaitStarted() throws Exception {
        starting.get();
    }

    void start() throws Exception {
        build().broker.start();
    }

    Reloader reloader() {
        return Arrays.stream(broker.getPlugins())
                .filter(StorewatchPlugin.class::isInstance)
                .map(plugin -> ((StorewatchPlugin) plugin).getReloader())
                .findFirst()
                .orElseThrow();
    }

    BigInteger served() throws IOException {
        return Tls.servedSerial(port, CLIENT, AUTHORITY);
    }

    /** Whether the user may log in with ActiveMQ's own client, which may see a refusal as a lost connection. */
    boolean admits(String user) {
        return admits(user, USER_PASSWORD);
    }

    boolean admits(String user, String password) {
        return soon().pollDelay(Duration.ZERO)
                .ignoreExceptionsInstanceOf(JMSException.class)
                .until(() -> logIn(user, password), verdict -> true);
    }

    private boolean logIn(String user, String password) throws JMSException {
        SslContext tls = new SslContext();
        tls.setSSLContext(Tls.context(CLIENT, AUTHORITY));
        SslContext.setCurrentSslContext(tls);
        ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory("ssl://127.0.0.1:" + port);
        factory.setWatchTopicAdvisories(false);
        try (Connection connection = factory.createConnection(user, password)) {
            connection.start();
            return true;
        } catch (JMSSecurityException e) {
            return false;
        } finally {
            SslContext.setCurrentSslContext(null);
        }
    }

    @Override
    public void close() throws IOException {
        try {
            if (broker != null) {
                broker.stop();
                broker.waitUntilStopped();
            }
        } catch (Exception e) {
            throw new IOException(e);
        }
    }
}
