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
        added.addAll(Release.storewatch());
        options.addAll(List.of(properties));
        Exporter exporter = new Exporter(Ports.free());
        options.add(exporter.agentOption());
        return exporter;
    }

    /** Puts the classes of the tests in {@code lib}. */
    void addTestClasses() {
        added.add(Release.location(Instance.class.getName()));
    }

    void writeXml(String xml) {
        etc.write("broker.xml", xml.getBytes(UTF_8));
    }

    void start() throws IOException {
        jvm = release.launcher(folder, added)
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
