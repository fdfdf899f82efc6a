package io.storewatch.artemis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Ports;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.spi.ToolProvider;

/** A broker instance with its own {@code etc} and {@code lib}, started as {@code bin/artemis run} starts it. */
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
    private final Path home;
    private final List<String> options = new ArrayList<>();
    private ChildJvm jvm;

    Instance(Path folder, Path home) throws IOException {
        this.folder = folder;
        this.home = home;
        this.etc = new Site(folder.resolve("etc"));
        for (String name : ETC) {
            try (InputStream content = Instance.class.getResourceAsStream("/instance/" + name)) {
                etc.write(name, content.readAllBytes());
            }
        }
    }

    /** Puts storewatch in {@code lib}, and returns the exporter that runs beside it with the shipped rules. */
    Exporter addStorewatch() throws IOException {
        Path lib = Files.createDirectories(folder.resolve("lib"));
        Set<Path> parts = new LinkedHashSet<>(List.of(
                Release.location("io.storewatch.Reloader"), Release.location(StorewatchPlugin.class.getName())));
        int number = 0;
        for (Path part : parts) {
            Path jar = lib.resolve("storewatch-" + number++ + ".jar");
            if (!Files.isDirectory(part)) {
                Files.copy(part, jar);
            } else if (ToolProvider.findFirst("jar")
                            .orElseThrow()
                            .run(System.out, System.err, "c0f", jar.toString(), "-C", part.toString(), ".")
                    != 0) {
                throw new IOException(part + " could not be packed");
            }
        }
        Exporter exporter = new Exporter(Ports.free());
        options.add(exporter.agentOption());
        return exporter;
    }

    void writeXml(String xml) {
        etc.write("broker.xml", xml.getBytes(UTF_8));
    }

    void start() {
        options.addAll(List.of(
                "-Dartemis.home=" + home,
                "-Dartemis.instance=" + folder,
                "-Djava.security.auth.login.config=" + folder.resolve("etc/login.config")));
        jvm = ChildJvm.of("org.apache.activemq.artemis.boot.Artemis", "run")
                .classPath(Release.DISTRIBUTION.resolve("lib/artemis-boot.jar").toString())
                .options(options.toArray(String[]::new))
                .start();
    }

    void awaitLine(String text) {
        jvm.awaitLine(text);
    }

    String log() {
        return jvm.output();
    }

    /** Kills the broker, as a power cut would. */
    @Override
    public void close() {
        if (jvm != null) {
            jvm.close();
            // Surefire keeps this with the test's report.
            System.out.println(jvm.output());
            jvm = null;
        }
    }
}
