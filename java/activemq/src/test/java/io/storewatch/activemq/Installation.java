package io.storewatch.activemq;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.storewatch.Reloader;
import io.storewatch.fixtures.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/** A release of ActiveMQ, and the Java that runs it. Maven fetches its jars when they are first needed. */
enum Installation {
    V6_3("6.3.1", "6.3.1", "4.0.9", 17),
    V5_18("5.18.4", "5.18.4", "2.3.9", 11),
    V5_19("5.19.1", "5.18.4", "2.3.9", 11);

    private static final Path POM = Path.of("src/test/installation/pom.xml");

    private final String brokerVersion;
    /** Of the launcher, the updater, the JDBC store and STOMP. */
    private final String modulesVersion;

    private final String jaxbVersion;
    private final int java;

    Installation(String brokerVersion, String modulesVersion, String jaxbVersion, int java) {
        this.brokerVersion = brokerVersion;
        this.modulesVersion = modulesVersion;
        this.jaxbVersion = jaxbVersion;
        this.java = java;
    }

    /** The jar to test is this build's, unless {@code -Dstorewatch.jar} names another, such as a released one. */
    static String storewatch() throws URISyntaxException {
        return System.getProperty(
                "storewatch.jar", origin(StorewatchPlugin.class) + File.pathSeparator + origin(Reloader.class));
    }

    Path javaHome() {
        if (java > 11) {
            return Path.of(System.getProperty("java.home"));
        }
        Optional<Path> home = ChildJvm.javaHome(java);
        String advice = "Java 11 is not installed. Set JAVA_11_HOME.";
        assertThat(home.isPresent() || System.getenv("REQUIRE_TOOLS") == null)
                .as(advice)
                .isTrue();
        assumeTrue(home.isPresent(), advice);
        return home.get();
    }

    String classPath() throws IOException, InterruptedException {
        Path list =
                Path.of("target", "activemq-" + brokerVersion + ".classpath").toAbsolutePath();
        if (!Files.exists(list) || Files.getLastModifiedTime(list).compareTo(Files.getLastModifiedTime(POM)) < 0) {
            Files.deleteIfExists(list);
            Path log = list.resolveSibling(list.getFileName() + ".log");
            Process maven = new ProcessBuilder(
                            "mvn",
                            "--batch-mode",
                            "--file=" + POM,
                            "dependency:build-classpath",
                            "-Dmdep.outputFile=" + list,
                            "-Dbroker.version=" + brokerVersion,
                            "-Dmodules.version=" + modulesVersion,
                            "-Djaxb.version=" + jaxbVersion)
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
            assertThat(maven.waitFor()).as("Maven's exit status; see %s", log).isZero();
        }
        return Files.readString(list);
    }

    /** The jar of Prometheus's JMX exporter. */
    String exporter() throws IOException, InterruptedException {
        return Arrays.stream(classPath().split(File.pathSeparator, -1))
                .filter(jar -> jar.contains("jmx_prometheus_javaagent"))
                .findFirst()
                .orElseThrow();
    }

    private static Path origin(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }
}
