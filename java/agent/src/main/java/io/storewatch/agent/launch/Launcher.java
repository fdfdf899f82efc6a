package io.storewatch.agent.launch;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URISyntaxException;

/** The way into the jar. This package is all that the program's class path gains, and it runs on Java 8 too. */
public final class Launcher {
    private static ClassLoader loader;

    private Launcher() {}

    /** Starts the agent. Nothing is thrown, since that would end the JVM. */
    public static void premain(String files) {
        try {
            loader().loadClass("io.storewatch.agent.Startup")
                    .getMethod("start", String.class)
                    .invoke(null, files);
        } catch (UnsupportedClassVersionError e) {
            giveUp("it needs Java 11 or later.");
        } catch (InvocationTargetException e) {
            giveUp(e.getCause().toString());
        } catch (Throwable e) {
            giveUp(e.toString());
        }
    }

    /** Runs the commands {@code status} and {@code reload}. */
    public static void main(String[] arguments) throws IOException, URISyntaxException, ReflectiveOperationException {
        loader().loadClass("io.storewatch.command.Main")
                .getMethod("main", String[].class)
                .invoke(null, (Object) arguments);
    }

    /** A JVM may be given the agent twice, as by {@code JAVA_TOOL_OPTIONS} and on its command line. */
    private static synchronized ClassLoader loader() throws IOException, URISyntaxException {
        if (loader == null) {
            loader = new PrivateLoader(new File(Launcher.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI()));
        }
        return loader;
    }

    private static void giveUp(String reason) {
        System.err.println("ERROR storewatch: The agent did not start, so the program runs without it: " + reason);
    }
}
