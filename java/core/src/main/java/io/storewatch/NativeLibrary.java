package io.storewatch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.storewatch.internal.Platform;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** Loads the native library: from {@code java.library.path} if a fitting one is there, or else from this jar. */
final class NativeLibrary {
    private static final String FOLDER_PROPERTY = "storewatch.tmpdir";

    /** Set while the library loads, once it has bound its method. */
    private static boolean bound;

    private NativeLibrary() {}

    /** A failure is thrown to each caller afresh; in a static initializer only the first would learn the cause. */
    static synchronized void load() {
        if (bound) {
            return;
        }
        requireLogger();
        try {
            UnsatisfiedLinkError notInstalled = loadInstalled();
            if (!bound) {
                loadPacked(notInstalled);
            }
        } catch (IllegalCallerException e) {
            Module module = NativeLibrary.class.getModule();
            throw unavailable(
                    "this JVM denies native access. Start it with --enable-native-access="
                            + (module.isNamed() ? module.getName() : "ALL-UNNAMED") + ".",
                    e);
        }
    }

    /**
     * Called by a library as it loads, before it binds anything. An error thrown here makes the JVM unload it again.
     * Libraries of every version call this and {@link #markBound()}, so both signatures are fixed.
     */
    static void requireVersion(String libraryVersion) throws IOException {
        try (InputStream resource = NativeLibrary.class.getResourceAsStream("version.txt")) {
            String version = new String(resource.readAllBytes(), UTF_8).strip();
            if (!version.equals(libraryVersion)) {
                throw new WrongVersion(
                        "the library is version " + libraryVersion + " and the jar is version " + version);
            }
        }
    }

    static void markBound() {
        bound = true;
    }

    /** The library could tell only that a class is missing, and not which. */
    private static void requireLogger() {
        try {
            Class.forName("org.slf4j.LoggerFactory");
        } catch (ClassNotFoundException e) {
            throw new StorewatchException(
                    ErrorCode.UNAVAILABLE,
                    "storewatch cannot find SLF4J. Add slf4j-api to the class path or the module path.",
                    e);
        }
    }

    /** Returns why it did not load, if the JVM said. A library built for C alone loads, and binds nothing. */
    private static UnsatisfiedLinkError loadInstalled() {
        try {
            System.loadLibrary("storewatch");
            return null;
        } catch (WrongVersion e) {
            Log.LOG.warn("The libstorewatch.so on java.library.path is not used: {}.", e.getMessage());
            return e;
        } catch (UnsatisfiedLinkError e) {
            return e;
        }
    }

    private static void loadPacked(UnsatisfiedLinkError notInstalled) {
        Path folder = Path.of(System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir")));
        StorewatchException failure;
        try (InputStream library = NativeLibrary.class.getResourceAsStream(Platform.packedLibrary())) {
            failure = library != null
                    ? loadCopy(library, folder)
                    : unavailable(
                            "this jar has none for " + Platform.name()
                                    + ". storewatch runs on Linux; build it there with "
                                    + "`cargo build --release` and put libstorewatch.so on java.library.path.",
                            null);
        } catch (IOException e) {
            failure = unavailable("it could not be copied to " + folder + " (" + e + "). " + chooseFolder(), e);
        }
        if (failure == null) {
            return;
        }
        if (notInstalled != null) {
            failure.addSuppressed(notInstalled);
        }
        throw failure;
    }

    /** The JVM lets one class loader have a file, so each loads a copy of its own. Returns the failure, if any. */
    private static StorewatchException loadCopy(InputStream library, Path folder) throws IOException {
        Path copy = Files.createTempFile(folder, "libstorewatch-", ".so").toAbsolutePath();
        try {
            // Into the file that was made for this user alone: replacing it would let another user step in.
            try (OutputStream out = Files.newOutputStream(copy)) {
                library.transferTo(out);
            }
            System.load(copy.toString());
            return bound
                    ? null
                    : unavailable(
                            "the one in the jar was built without JNI, or from other sources than the jar's classes. Use a released jar.",
                            null);
        } catch (WrongVersion e) {
            return unavailable(e.getMessage() + ". Keep the jars of one storewatch version on the class path.", e);
        } catch (UnsatisfiedLinkError e) {
            Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("rwx------"));
            return unavailable(
                    Files.isExecutable(copy)
                            ? e.getMessage() + ". Build it on this system and put it on java.library.path."
                            : folder + " is mounted noexec. " + chooseFolder(),
                    e);
        } finally {
            Files.deleteIfExists(copy);
        }
    }

    private static String chooseFolder() {
        return "Name a folder that may be written and executed with -D" + FOLDER_PROPERTY + "=FOLDER.";
    }

    private static StorewatchException unavailable(String reason, Throwable cause) {
        return new StorewatchException(
                ErrorCode.UNAVAILABLE, "the native library of storewatch did not load: " + reason, cause);
    }

    private static final class WrongVersion extends UnsatisfiedLinkError {
        private static final long serialVersionUID = 1L;

        WrongVersion(String message) {
            super(message);
        }
    }
}
