package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.JniWarnings;
import io.storewatch.fixtures.Stores;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A JVM loads the library once, so each case has a JVM of its own. All exit with their reloaders left open. */
class NativeLibraryTest {
    private static final Path BUILT =
            Path.of("../../target/release").toAbsolutePath().normalize();

    @TempDir
    Path folder;

    @Test
    void theJarsLibraryIsUnpackedLoadedAndDeleted() {
        String output = run(probe("open").options("-Dstorewatch.tmpdir=" + folder));

        assertThat(output).contains("opened", "mapped " + folder);
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void anInstalledLibraryComesFirst() {
        String output = run(probe("open").options("-Djava.library.path=" + BUILT, "-Dstorewatch.tmpdir=/missing"));

        assertThat(output).contains("opened", "release/libstorewatch.so");
    }

    @Test
    void eachClassLoaderGetsALibrary() {
        String output = run(probe("two-loaders").options("-Djava.library.path=" + BUILT));

        assertThat(output.lines().filter("opened"::equals)).hasSize(4);
        assertThat(output).containsOnlyOnce("The reload meters are already registered");
    }

    @Test
    void anInstalledLibraryOfAnotherVersionIsPassedOver() throws Exception {
        compileLibrary("""
                jclass loader = (*env)->FindClass(env, "io/storewatch/NativeLibrary");
                jmethodID check = (*env)->GetStaticMethodID(env, loader, "requireVersion", "(Ljava/lang/String;)V");
                (*env)->CallStaticVoidMethod(env, loader, check, (*env)->NewStringUTF(env, "0.0.1"));
                (*env)->ExceptionCheck(env);
                """);

        String output = run(probe("open").options("-Djava.library.path=" + folder));

        assertThat(output).contains("opened").containsPattern("WARNING.*is not used: the library is version 0.0.1");
    }

    @Test
    void anInstalledLibraryWithoutJniIsPassedOver() throws Exception {
        compileLibrary("");

        assertThat(run(probe("open").options("-Djava.library.path=" + folder))).contains("opened");
    }

    @Test
    void aJarOfAnotherVersionIsAnError() throws Exception {
        Files.writeString(
                Files.createDirectories(folder.resolve("io/storewatch")).resolve("version.txt"), "9.9.9");

        assertRefused(probe("open").classPath(folder + File.pathSeparator + classPath()), "the jar is version 9.9.9");
    }

    @Test
    void anUnsupportedPlatformIsNamed() {
        assertRefused(probe("open").options("-Dos.arch=vax"), "has none for linux-vax-");
    }

    @Test
    void aProcessOnMuslAsksForTheMuslLibrary() throws Exception {
        Path libc = Files.write(folder.resolve("ld-musl-vax.so.1"), new byte[1]);

        assertRefused(probe("map", libc.toString()).options("-Dos.arch=vax"), "has none for linux-vax-musl");
    }

    @Test
    void aFolderThatCannotBeWrittenNamesTheProperty() {
        assertRefused(probe("open").options("-Djava.io.tmpdir=" + folder.resolve("missing")), "-Dstorewatch.tmpdir=");
    }

    @Test
    void aNoexecFolderIsDiagnosedAndThePropertyCuresIt() throws Exception {
        Path noexec = Files.createDirectory(folder.resolve("noexec"));
        // The mount exists for the child alone, in a namespace of its own.
        String[] mounted = {
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            "mount -t tmpfs -o noexec none \"$0\" && exec \"$@\"",
            noexec.toString()
        };
        boolean mayMount = new ProcessBuilder(mounted).start().waitFor() == 0;
        boolean required = !System.getenv().getOrDefault("REQUIRE_TOOLS", "").isEmpty();
        assumeTrue(mayMount || required, "this user may not make a mount namespace");
        assertThat(mayMount)
                .as("REQUIRE_TOOLS is set, and this user may make a mount namespace")
                .isTrue();
        ChildJvm.Builder child = probe("open").launcher(mounted).options("-Djava.io.tmpdir=" + noexec);

        assertRefused(child, noexec + " is mounted noexec. Name a folder");
        assertThat(run(child.options("-Dstorewatch.tmpdir=" + folder))).contains("opened");
    }

    @Test
    void java25IsToldHowToAllowNativeAccess() {
        Optional<Path> home = ChildJvm.javaHome(25);
        assumeTrue(home.isPresent(), "Java 25 is not installed");
        ChildJvm.Builder child = probe("open").javaHome(home.get());

        assertThat(run(child)).contains("opened");
        assertRefused(child.options("--illegal-native-access=deny"), "--enable-native-access=ALL-UNNAMED");
        assertThat(run(child.options("--enable-native-access=ALL-UNNAMED")))
                .contains("opened")
                .doesNotContain("WARNING");
    }

    @Test
    void theFirstReloadLoadsNoClass() {
        Authority authority = Authority.create("root");
        Stores.replace(folder.resolve("trust"), Stores.pem(authority));
        for (String name : List.of("first", "second")) {
            Stores.replace(folder.resolve(name), authority.issue().pkcs12(WithReloader.PASSWORD));
        }

        assertThat(run(probe("first-reload", folder.toString()))).contains("loaded 0 classes");
    }

    @Test
    void aJniWarningWouldFailTheTests() throws Exception {
        Path library = compileLibrary("""
                jclass system = (*env)->FindClass(env, "java/lang/System");
                (*env)->CallStaticLongMethod(env, system, (*env)->GetStaticMethodID(env, system, "nanoTime", "()J"));
                (*env)->FindClass(env, "java/lang/Object"); /* with no check for an exception before it */
                """);

        try (ChildJvm child = probe("careless-library", library.toString())
                .options("-XX:+UnlockDiagnosticVMOptions", "-XX:+LogVMOutput", "-XX:LogFile=" + folder + "/%p.log")
                .start()) {
            assertThat(child.awaitExit()).isNotZero();
            assertThat(child.output()).contains("AssertionError: -Xcheck:jni warned");
        }
    }

    private ChildJvm.Builder probe(String... arguments) {
        return ChildJvm.of(Probe.class.getName(), arguments).options("-Xcheck:jni", "-Djava.library.path=/missing");
    }

    private static String classPath() {
        return System.getProperty("java.class.path");
    }

    private static String run(ChildJvm.Builder builder) {
        try (ChildJvm child = builder.start()) {
            assertThat(child.awaitExit()).as(child.output()).isZero();
            JniWarnings.requireNone(child.output());
            return child.output();
        }
    }

    private static void assertRefused(ChildJvm.Builder builder, String reason) {
        assertThat(run(builder).lines().filter(line -> line.startsWith("attempt")))
                .hasSize(2)
                .allSatisfy(line -> assertThat(line).contains("UNAVAILABLE", reason));
    }

    /** Builds a libstorewatch.so that runs the given C statements as it loads. */
    private Path compileLibrary(String statements) throws IOException, InterruptedException {
        Path source = Files.writeString(folder.resolve("library.c"), """
                #include <jni.h>
                jint JNI_OnLoad(JavaVM *vm, void *reserved) {
                    JNIEnv *env;
                    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
                    STATEMENTS
                    return JNI_VERSION_1_8;
                }
                """.replace("STATEMENTS", statements));
        Path library = folder.resolve("libstorewatch.so");
        String include = "-I" + System.getProperty("java.home") + "/include";
        Process compiler = new ProcessBuilder(
                        "cc",
                        "-shared",
                        "-fPIC",
                        include,
                        include + "/linux",
                        "-o",
                        library.toString(),
                        source.toString())
                .redirectErrorStream(true)
                .start();
        String messages = compiler.inputReader().lines().toList().toString();
        assertThat(compiler.waitFor()).as(messages).isZero();
        return library;
    }
}
