package io.storewatch;

import io.storewatch.fixtures.JniWarnings;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** What the child JVMs of {@link NativeLibraryTest} run. The first argument chooses. */
public final class Probe {
    private Probe() {}

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "open" -> open();
            case "two-loaders" -> openInTwoLoaders();
            case "map" -> openWithMapped(Path.of(arguments[1]));
            case "first-reload" -> countClassesOfTheFirstReload(Path.of(arguments[1]));
            case "careless-library" -> {
                System.load(arguments[1]);
                new JniWarnings().afterAll(null);
            }
            default -> throw new IllegalArgumentException(arguments[0]);
        }
    }

    /** Tries twice, since a second caller must learn as much as the first. Leaves the reloaders open. */
    public static void open() throws IOException {
        Path file = Path.of(System.getProperty("java.home"), "release");
        for (int attempt = 1; attempt <= 2; attempt++) {
            try {
                Reloader.builder()
                        .build()
                        .file("file", file)
                        .onReload(bytes -> System.out.println("opened"))
                        .register();
            } catch (StorewatchException e) {
                System.out.println("attempt " + attempt + " " + e.code() + " " + e.getMessage());
            }
        }
        Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("libstorewatch"))
                .map(line -> "mapped " + line.substring(line.indexOf('/')))
                .distinct()
                .forEach(System.out::println);
    }

    private static void openInTwoLoaders() throws Exception {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            classPath.add(Path.of(entry).toUri().toURL());
        }
        for (int copy = 0; copy < 2; copy++) {
            ClassLoader loader =
                    new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
            loader.loadClass(Probe.class.getName()).getMethod("open").invoke(null);
        }
    }

    private static void openWithMapped(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_ONLY, 0, 1);
            open();
            mapped.load();
        }
    }

    private static void countClassesOfTheFirstReload(Path folder) throws Exception {
        var classes = ManagementFactory.getClassLoadingMXBean();
        AtomicLong whenReady = new AtomicLong();
        Path keys = Files.move(folder.resolve("first"), folder.resolve("keys"), StandardCopyOption.ATOMIC_MOVE);
        Bundle bundle = Reloader.builder()
                .build()
                .bundle("server")
                .keyStore(Store.at(keys).password(WithReloader.PASSWORD.toCharArray()))
                .trustStore(Store.at(folder.resolve("trust")))
                .validate(candidate -> whenReady.set(classes.getTotalLoadedClassCount()))
                .register();
        // Lets the reloader's thread finish starting.
        bundle.reload();

        long before = classes.getTotalLoadedClassCount();
        Files.move(folder.resolve("second"), keys, StandardCopyOption.ATOMIC_MOVE);
        while (bundle.current().number() == 1) {
            Thread.sleep(1);
        }
        System.out.println("loaded " + (whenReady.get() - before) + " classes");
    }
}
