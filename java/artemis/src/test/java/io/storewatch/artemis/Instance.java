package io.storewatch.artemis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Ports;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** A broker instance with its own {@code etc} and {@code lib}. */
final class Instance implements AutoCloseable {
    private static final List<String> ETC = List.of(
            "bootstrap.xml",
            "management.xml",
            "login.config",
            "users.properties",
            "roles.properties",
            "log4j2.properties");

    final Site etc;

    private final Path folder;
    private final Release release;
    private final Set<Path> added = new HashSet<>();
    private final List<String> options = new ArrayList<>();
    private final int jmxPort = Ports.free();
    private ChildJvm jvm;

    Instance(Path folder, Release release) throws IOException {
        this.folder = folder;
        this.release = release;
        this.etc = new Site(folder.resolve("etc"));
        for (String name : ETC) {
            try (InputStream content = Instance.class.getResourceAsStream("/instance/" + name)) {
                etc.write(name, content.readAllBytes());
            }
        }
        etc.write("broker.properties", new byte[0]);
    }

    /** Puts storewatch in {@code lib}, and returns the exporter that runs beside it with the shipped rules. */
    Exporter addStorewatch(String... properties) {
        addJar(properties);
        Exporter exporter = new Exporter(Ports.free());
        options.add(exporter.agentOption());
        return exporter;
    }

    /** Puts storewatch in {@code lib}. */
    void addJar(String... properties) {
        added.addAll(Release.storewatch());
        options.addAll(List.of(properties));
    }

    /** Opens a JMX port for {@link #attribute}. */
    void openJmx() {
        options.addAll(List.of(
                "-Djava.rmi.server.hostname=127.0.0.1",
                "-Dcom.sun.management.jmxremote.host=127.0.0.1",
                "-Dcom.sun.management.jmxremote.port=" + jmxPort,
                "-Dcom.sun.management.jmxremote.authenticate=false",
                "-Dcom.sun.management.jmxremote.ssl=false"));
    }

    /** Reads an MBean of the domain {@code io.storewatch}. */
    @SuppressWarnings("BanJNDI") // The server is the JVM that this test started.
    Object attribute(String bean, String attribute) throws IOException, JMException {
        JMXServiceURL url = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + jmxPort + "/jmxrmi");
        try (JMXConnector jmx = JMXConnectorFactory.connect(url)) {
            return jmx.getMBeanServerConnection().getAttribute(new ObjectName("io.storewatch:" + bean), attribute);
        }
    }

    /** Puts the classes of the tests in {@code lib}. */
    void addTestClasses() {
        added.add(Release.location(Instance.class.getName()));
    }

    void writeXml(String xml) {
        etc.write("broker.xml", xml.getBytes(UTF_8));
    }

    void start() throws IOException {
        start(Path.of(System.getProperty("java.home")));
    }

    /** Relative paths in its configuration start from its own folder. */
    void start(Path javaHome) throws IOException {
        jvm = release.launcher(folder, added)
                .javaHome(javaHome)
                .launcher("env", "-C", folder.toString())
                .options("-Djava.security.auth.login.config=" + folder.resolve("etc/login.config"))
                .options(options.toArray(String[]::new))
                .start();
    }

    void awaitLine(String text) {
        jvm.awaitLine(text);
    }

    String log() {
        return jvm.output();
    }

    @Override
    public void close() {
        kill();
    }

    /** Ends the broker as a power cut would. */
    void kill() {
        if (jvm != null) {
            jvm.close();
            // Surefire keeps this with the test's report.
            System.out.println(jvm.output());
            jvm = null;
        }
    }
}
