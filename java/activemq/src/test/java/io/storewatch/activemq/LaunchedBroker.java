package io.storewatch.activemq;

import static io.storewatch.activemq.Site.AUTHORITY;
import static io.storewatch.activemq.Site.CLIENT;
import static io.storewatch.activemq.Site.STORE_PASSWORD;
import static io.storewatch.activemq.Site.USER_PASSWORD;
import static io.storewatch.activemq.Site.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import javax.net.ssl.SSLContext;
import org.awaitility.core.ConditionTimeoutException;

/** A broker in a process of its own, run by ActiveMQ's real launcher. */
final class LaunchedBroker implements AutoCloseable {
    static final String XML = "activemq.xml";
    static final String USERS = "<simpleAuthenticationPlugin><users><authenticationUser username=\"alice\""
            + " password=\"${user.password}\" groups=\"users\"/></users></simpleAuthenticationPlugin>";
    static final String BUILT = "Built the broker from";

    private static final String SERVING = "For help or more information";

    final Path home;
    final Path conf;
    final SharedStore store;
    final int sslPort = Ports.free();
    final int plainPort = Ports.free();
    final int consolePort = Ports.free();
    final int jmxPort = Ports.free();
    final List<String> jvmOptions = new ArrayList<>();
    Identity identity;
    /** Null for the one that its installation names. */
    Path javaHome;

    private final String name;
    private final Installation installation;
    private final boolean stock;
    private ChildJvm jvm;

    /** A stock broker has the same files without storewatch's beans, and polls its XML. */
    LaunchedBroker(Path root, String name, Installation installation, SharedStore store, boolean stock)
            throws IOException {
        this.name = name;
        this.installation = installation;
        this.store = store;
        this.stock = stock;
        home = root.resolve(name);
        conf = Files.createDirectories(home.resolve("conf"));
        restoreFiles();
    }

    void restoreFiles() throws IOException {
        identity = AUTHORITY.issue();
        write("broker.p12", identity.pkcs12(STORE_PASSWORD));
        write("clients.jks", Stores.trustStore("JKS", STORE_PASSWORD, AUTHORITY));
        write("users.properties", "alice=" + USER_PASSWORD + "\nbob=" + USER_PASSWORD + "\n");
        write("groups.properties", "users=alice,bob\n");
        write("credentials.properties", """
                name=%s
                store.password=%s
                user.password=%s
                ssl.port=%d
                plain.port=%d
                console.port=%d
                """.formatted(
                        name, STORE_PASSWORD, USER_PASSWORD, sslPort, plainPort, consolePort));
        for (String file : List.of("users.xml", "jetty.xml", "login.config")) {
            write(file, template(file));
        }
        String xml = template(XML).replace("@store@", store.xml()).replace("@checkPeriod@", stock ? "100" : "0");
        write(XML, stock ? withoutStorewatch(xml) : xml);
    }

    private static String withoutStorewatch(String xml) {
        String own = """
                <sslContext>
                  <sslContext keyStore="${activemq.conf}/broker.p12" keyStorePassword="${store.password}"
                              trustStore="${activemq.conf}/clients.jks"/>
                </sslContext>""";
        return xml.replaceAll("(?s)<!-- storewatch -->.*<!-- end -->", "")
                .replaceAll("(?s)<sslContext>.*</sslContext>", Matcher.quoteReplacement(own));
    }

    void write(String file, String text) {
        write(file, text.getBytes(UTF_8));
    }

    void write(String file, byte[] content) {
        Stores.replace(conf.resolve(file), content);
    }

    /** Saves the file once, with each given text replaced by the one after it. */
    void edit(String file, String... replacements) throws IOException {
        String text = Files.readString(conf.resolve(file));
        for (int i = 0; i < replacements.length; i += 2) {
            assertThat(text).contains(replacements[i]);
            text = text.replace(replacements[i], replacements[i + 1]);
        }
        write(file, text);
    }

    /** As {@code bin/activemq} does, it names the XML as a resource of the configuration folder. */
    void launch() throws Exception {
        String classPath = installation.classPath() + (stock ? "" : File.pathSeparator + Installation.storewatch());
        jvm = ChildJvm.of("org.apache.activemq.console.Main", "start")
                .javaHome(javaHome == null ? installation.javaHome() : javaHome)
                .classPath(classPath)
                .options(
                        "-Dactivemq.home=" + home,
                        "-Dactivemq.conf=" + conf,
                        "-Dactivemq.data=" + home.resolve("data"),
                        "-Djava.io.tmpdir=" + Files.createDirectories(home.resolve("tmp")),
                        "-Djava.security.auth.login.config=" + conf.resolve("login.config"),
                        "-Djava.rmi.server.hostname=127.0.0.1",
                        "-Dcom.sun.management.jmxremote.host=127.0.0.1",
                        "-Dcom.sun.management.jmxremote.port=" + jmxPort,
                        "-Dcom.sun.management.jmxremote.authenticate=false",
                        "-Dcom.sun.management.jmxremote.ssl=false")
                .options(jvmOptions.toArray(String[]::new))
                .start();
    }

    boolean isRunning() {
        return jvm != null && jvm.process().isAlive();
    }

    ChildJvm jvm() {
        return jvm;
    }

    /** Takes the lock from it, or launches it while the lock is taken, and waits until it is a standby. */
    void demote() throws Exception {
        long before = isRunning() ? count(store.waitingLine()) : 0;
        store.takeLock();
        if (!isRunning()) {
            launch();
        }
        await(() -> count(store.waitingLine()) > before);
    }

    /** Lets the lock go, and returns what the first connection that reaches the broker gets. */
    Stomp.Login promote(String user) throws Exception {
        long before = count(SERVING);
        store.releaseLock();
        Stomp.Login first = firstLogin(user);
        await(() -> count(SERVING) > before);
        return first;
    }

    Stomp.Login firstLogin(String user) {
        SSLContext client = Tls.context(CLIENT, AUTHORITY);
        try {
            return soon().pollInterval(Duration.ofMillis(2))
                    .failFast(this::assertRunning)
                    .ignoreException(ConnectException.class)
                    .until(() -> Stomp.login(client, sslPort, user), login -> true);
        } catch (ConditionTimeoutException e) {
            throw new IllegalStateException("the port did not open; the output has the log", e);
        }
    }

    boolean admits(String user) {
        return firstLogin(user).admitted();
    }

    /** Runs the edit, and waits until a broker that was built from it waits for the lock. */
    void rebuiltAfter(Step edit) throws Exception {
        long before = count(store.waitingLine());
        edit.run(this);
        await(() -> count(store.waitingLine()) > before);
    }

    /** Fails at once if the JVM ends. A timeout is not an assertion, so a control cannot pass by one. */
    void await(Callable<Boolean> condition) {
        try {
            soon().failFast(this::assertRunning).until(condition);
        } catch (ConditionTimeoutException e) {
            throw new IllegalStateException("the condition never held; the output has the log", e);
        }
    }

    long count(String text) {
        return jvm.output().lines().filter(line -> line.contains(text)).count();
    }

    /** An attribute of the broker's own MBean. */
    Object status(String attribute) throws IOException, JMException {
        return attribute("io.storewatch:type=Broker,name=\"" + name + "\"", attribute);
    }

    Object attribute(String bean, String attribute) throws IOException, JMException {
        try (JMXConnector jmx = connect()) {
            return jmx.getMBeanServerConnection().getAttribute(new ObjectName(bean), attribute);
        }
    }

    List<String> storewatchBeans() throws IOException, JMException {
        try (JMXConnector jmx = connect()) {
            return jmx.getMBeanServerConnection().queryNames(new ObjectName("io.storewatch:*"), null).stream()
                    .map(ObjectName::toString)
                    .toList();
        }
    }

    /** Runs an operation of ActiveMQ's own broker MBean. */
    void invoke(String operation) throws IOException, JMException {
        try (JMXConnector jmx = connect()) {
            ObjectName broker = new ObjectName("org.apache.activemq:type=Broker,brokerName=" + name);
            jmx.getMBeanServerConnection().invoke(broker, operation, null, null);
        }
    }

    /** Returns the exit status. */
    int stopByJmx() throws JMException {
        try {
            invoke("stop");
        } catch (IOException e) {
            // The process may end before it has answered.
        }
        return jvm.awaitExit();
    }

    /** Kills the process, as {@code kill -9} does. */
    @Override
    public void close() {
        if (jvm != null) {
            jvm.close();
            System.out.println(jvm.output());
            jvm = null;
        }
    }

    private void assertRunning() {
        assertThat(isRunning()).as(() -> "the JVM has ended:\n" + jvm.output()).isTrue();
    }

    @SuppressWarnings("BanJNDI") // The server is the JVM that this test started.
    private JMXConnector connect() throws IOException {
        return JMXConnectorFactory.connect(
                new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + jmxPort + "/jmxrmi"));
    }

    private static String template(String file) throws IOException {
        try (InputStream in = LaunchedBroker.class.getResourceAsStream("/launched/" + file)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    interface Step {
        void run(LaunchedBroker broker) throws Exception;
    }
}
