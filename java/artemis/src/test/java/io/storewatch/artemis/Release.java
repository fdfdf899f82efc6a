package io.storewatch.artemis;

import io.storewatch.fixtures.Unchecked;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The releases of Artemis that run under its launcher. */
enum Release {
    /** The distribution as it is shipped. */
    OLDEST,
    /** The broker that the module compiles against. Maven has no launcher for it, so that of the oldest starts it. */
    NEWEST;

    static final Path DISTRIBUTION = Path.of(System.getProperty("artemis.distribution"));

    private static final String OLDEST_ONLY = "artemis-.*-protocol|artemis-(jms-server|ra|web)";

    /** Fills a folder to serve as {@code artemis.home}. Both releases get OpenSSL. */
    Path install(Path home) throws IOException {
        Map<String, Path> jars = new TreeMap<>();
        try (Stream<Path> shipped = Files.list(DISTRIBUTION.resolve("lib"))) {
            shipped.filter(jar -> this == OLDEST || !artifact(jar).matches(OLDEST_ONLY))
                    .forEach(jar -> jars.put(artifact(jar), jar));
        }
        classPath().stream()
                .filter(jar -> artifact(jar).matches(this == OLDEST ? "netty-tcnative.*" : brokerLibraries()))
                .forEach(jar -> jars.put(artifact(jar), jar));
        Path lib = Files.createDirectories(home.resolve("lib"));
        for (Path jar : jars.values()) {
            Files.createSymbolicLink(lib.resolve(jar.getFileName()), jar);
        }
        return home;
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

    private static String brokerLibraries() {
        return "(artemis|netty|commons|micrometer|snakeyaml|nimbus|jctools|caffeine).*";
    }

    /** A jar's name without its version, such as {@code netty-transport-native-epoll-linux-x86_64}. */
    private static String artifact(Path jar) {
        return jar.getFileName()
                .toString()
                .replaceFirst("-\\d[^-]*?(?=-|\\.jar$)", "")
                .replaceFirst("\\.jar$", "");
    }
}
