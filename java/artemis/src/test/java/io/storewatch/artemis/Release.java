package io.storewatch.artemis;

import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Unchecked;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.spi.core.security.ActiveMQJAASSecurityManager;

/** The releases of Artemis that the tests run in processes of their own. */
enum Release {
    /** The distribution, started as its {@code bin/artemis run} starts it. */
    OLDEST,
    /** The release that the module compiles against. Maven has no distribution of it, so {@link Embedded} starts it. */
    NEWEST;

    private static final Path DISTRIBUTION = Path.of(System.getProperty("artemis.distribution"));

    /** Reads the same files of {@code etc} as the launcher. */
    static final class Embedded {
        private Embedded() {}

        public static void main(String[] etc) throws Exception {
            new EmbeddedActiveMQ()
                    .setConfigResourcePath(Path.of(etc[0], "broker.xml").toUri().toString())
                    .setPropertiesResourcePath(
                            Path.of(etc[0], "broker.properties").toString())
                    .setSecurityManager(new ActiveMQJAASSecurityManager("activemq"))
                    .start();
        }
    }

    /** Gives the instance OpenSSL and these further jars or folders, and returns its command line. */
    ChildJvm.Builder launcher(Path instance, Set<Path> added) throws IOException {
        List<Path> jars = new ArrayList<>(added);
        if (this == NEWEST) {
            jars.add(location(Embedded.class.getName()));
            classPath().stream()
                    .filter(jar ->
                            jar.toString().endsWith(".jar") && !storewatch().contains(jar))
                    .forEach(jars::add);
            return ChildJvm.of(Embedded.class.getName(), instance.resolve("etc").toString())
                    .classPath(jars.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator)));
        }
        classPath().stream()
                .filter(jar -> jar.toString().contains("netty-tcnative"))
                .forEach(jars::add);
        Path lib = Files.createDirectories(instance.resolve("lib"));
        for (int number = 0; number < jars.size(); number++) {
            install(jars.get(number), lib.resolve(number + ".jar"));
        }
        return ChildJvm.of("org.apache.activemq.artemis.boot.Artemis", "run")
                .classPath(DISTRIBUTION.resolve("lib/artemis-boot.jar").toString())
                .options("-Dartemis.home=" + DISTRIBUTION, "-Dartemis.instance=" + instance);
    }

    /** The core and this module, which are one jar when the shipped one is tested. */
    static Set<Path> storewatch() {
        return Set.copyOf(List.of(location("io.storewatch.Reloader"), location(StorewatchPlugin.class.getName())));
    }

    static List<Path> classPath() {
        return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(Path::of)
                .toList();
    }

    /** The jar or folder from which this JVM would load the class. */
    static Path location(String className) {
        return Unchecked.get(() -> Path.of(Class.forName(className, false, Release.class.getClassLoader())
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI()));
    }

    private static void install(Path classes, Path jar) throws IOException {
        if (!Files.isDirectory(classes)) {
            Files.copy(classes, jar, StandardCopyOption.REPLACE_EXISTING);
            return;
        }
        ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
        if (tool.run(System.out, System.err, "c0f", jar.toString(), "-C", classes.toString(), ".") != 0) {
            throw new IOException(classes + " could not be packed");
        }
    }
}
