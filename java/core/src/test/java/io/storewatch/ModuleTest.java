package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A modular program that requires storewatch alone, with SLF4J 2. */
class ModuleTest {
    @TempDir
    static Path folder;

    private static String jar;
    private static String program;
    private static String modulePath;

    @BeforeAll
    static void compileTheProgram() throws IOException {
        Path descriptor = Files.writeString(
                folder.resolve("module-info.java"), "module app { requires io.storewatch; requires java.management; }");
        Path source = Files.writeString(folder.resolve("Main.java"), """
                package app;

                public class Main {
                    public static void main(String[] arguments) throws Exception {
                        try (var reloader = io.storewatch.Reloader.builder().build()) {
                            reloader.bundle("b").defaultTrust(false).register();
                            var name = new javax.management.ObjectName(
                                    "io.storewatch:type=Bundle,reloader=\\"default\\",name=\\"b\\"");
                            var server = java.lang.management.ManagementFactory.getPlatformMBeanServer();
                            System.out.println("generation " + server.getAttribute(name, "Generation"));
                        }
                    }
                }
                """);
        jar = folder.resolve("storewatch-core.jar").toString();
        program = folder.resolve("app").toString();
        tool("jar", "--create", "--no-compress", "--file", jar, "-C", "target/classes", ".");
        String libraries = jar + File.pathSeparator + Path.of("target/slf4j-2").toAbsolutePath();
        tool("javac", "--module-path", libraries, "-d", program, descriptor.toString(), source.toString());
        modulePath = libraries + File.pathSeparator + program;
    }

    @Test
    void itRunsOnTheModulePath() {
        assertThat(run(ChildJvm.of("--module=app/app.Main").options("--module-path", modulePath)))
                .contains("generation 1");
    }

    @Test
    void itRunsInALinkedImage() {
        Path image = folder.resolve("image");
        tool("jlink", "--module-path", modulePath, "--add-modules", "app", "--output", image.toString());

        assertThat(run(ChildJvm.of("--module=app/app.Main").javaHome(image))).contains("generation 1");
    }

    @Test
    void aMissingSlf4jIsNamedAsTheCause() {
        try (ChildJvm child = ChildJvm.of("app.Main")
                .classPath(jar + File.pathSeparator + program)
                .start()) {
            assertThat(child.awaitExit()).isNotZero();
            assertThat(child.output())
                    .contains("StorewatchException: storewatch cannot find SLF4J", "org.slf4j.LoggerFactory");
        }
    }

    private static String run(ChildJvm.Builder builder) {
        try (ChildJvm child = builder.classPath("/missing").start()) {
            assertThat(child.awaitExit()).as(child.output()).isZero();
            return child.output();
        }
    }

    private static void tool(String name, String... arguments) {
        StringWriter messages = new StringWriter();
        PrintWriter out = new PrintWriter(messages, true);
        int status = ToolProvider.findFirst(name).orElseThrow().run(out, out, arguments);
        assertThat(status).as("%s: %s", name, messages).isZero();
    }
}
