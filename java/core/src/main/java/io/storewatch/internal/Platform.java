package io.storewatch.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The system that this JVM runs on, and whether storewatch has a native library for it. */
public final class Platform {
    private static final String NAME = findName();
    private static final boolean HAS_LIBRARY = Platform.class.getResource(packedLibrary()) != null || isInstalled();

    private Platform() {}

    /** Such as {@code linux-x86_64-gnu}. An unknown system or CPU keeps its name, and so finds no library. */
    public static String name() {
        return NAME;
    }

    /** Returns the resource that is this platform's library, in a jar that has one. */
    public static String packedLibrary() {
        return "/META-INF/native/storewatch/" + NAME + "/libstorewatch.so";
    }

    /**
     * Returns a sentence that says so if neither the jar nor {@code java.library.path} has a library. It loads nothing,
     * so a library that is there and does not load is still an error of whoever builds a reloader.
     */
    public static Optional<String> missingLibrary() {
        return HAS_LIBRARY
                ? Optional.empty()
                : Optional.of("storewatch has no native library for " + LogText.escape(NAME) + ".");
    }

    private static boolean isInstalled() {
        String file = System.mapLibraryName("storewatch");
        return Stream.of("sun.boot.library.path", "java.library.path")
                .map(property -> System.getProperty(property, ""))
                .filter(folders -> !folders.isEmpty())
                .flatMap(folders -> Stream.of(folders.split(File.pathSeparator, -1)))
                // Not a Path, which would throw for some of what a Windows PATH holds.
                .anyMatch(folder -> new File(folder.isEmpty() ? "." : folder, file).exists());
    }

    private static String findName() {
        String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).replace(' ', '_');
        String cpu = System.getProperty("os.arch");
        String platform = system + "-" + (cpu.equals("amd64") ? "x86_64" : cpu);
        return system.equals("linux") ? platform + (runsOnMusl() ? "-musl" : "-gnu") : platform;
    }

    /** What counts is the C library of this process, not those installed. */
    private static boolean runsOnMusl() {
        try {
            return Files.readString(Path.of("/proc/self/maps"), ISO_8859_1).contains("/ld-musl-");
        } catch (IOException e) {
            return Files.exists(Path.of("/etc/alpine-release"));
        }
    }
}
