package io.storewatch.agent;

import io.storewatch.fixtures.AgentStores;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.security.Provider;
import java.security.Security;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** The agent that the JVM of the tests was started with. */
final class ThisJvm {
    private static final MBeanServer BEANS = ManagementFactory.getPlatformMBeanServer();

    private ThisJvm() {}

    /** Names more files, as a second {@code -javaagent} does. */
    static void name(Path... files) throws ReflectiveOperationException {
        Class.forName("io.storewatch.agent.launch.Launcher")
                .getMethod("premain", String.class)
                .invoke(null, Arrays.stream(files).map(Path::toString).collect(Collectors.joining(",")));
    }

    /** Has the agent read its files, and waits for that. */
    static void reload() throws JMException {
        ObjectName reloader = new ObjectName("io.storewatch:type=Reloader,name=\"agent\"");
        AgentStores.soon().until(() -> BEANS.isRegistered(reloader));
        BEANS.invoke(reloader, "reload", null, null);
    }

    /** Reads an attribute of the bundle of a file, whose name no other test uses. */
    static Object attribute(Path file, String attribute) throws JMException {
        reload();
        String name = "io.storewatch:type=Bundle,reloader=\"agent\",name=\"" + file.getFileName() + "\"";
        return BEANS.getAttribute(new ObjectName(name), attribute);
    }

    static <T> T withoutTheAgent(Callable<T> step) throws Exception {
        Provider agent = Security.getProvider("Storewatch");
        int position = List.of(Security.getProviders()).indexOf(agent) + 1;
        Provider probe = Security.getProvider("StorewatchProbe");
        Security.removeProvider(agent.getName());
        Security.removeProvider(probe.getName());
        try {
            return step.call();
        } finally {
            Security.insertProviderAt(agent, position);
            Security.addProvider(probe);
        }
    }
}
