package io.storewatch.internal;

import java.nio.file.Path;
import java.security.Provider;
import java.security.Security;
import javax.management.DynamicMBean;
import javax.management.ObjectName;
import org.slf4j.LoggerFactory;

/**
 * What an adapter can ask of the agent, if the JVM was started with one. No method throws.
 *
 * <p>The agent has its own copy of these classes, perhaps of another version. So it is found as a security provider,
 * and called by reflection with the JDK's types alone. The names and arguments of those calls are fixed.
 */
public final class Agent {
    /** The name of the agent's security provider. */
    public static final String PROVIDER = "Storewatch";

    private Agent() {}

    /** Returns whether the agent has started in this JVM. */
    public static boolean isRunning() {
        return Security.getProvider(PROVIDER) != null;
    }

    /** Returns whether the agent was given this file. It then follows the file, or reports that it cannot. */
    public static boolean follows(Path file) {
        return Boolean.TRUE.equals(call("follows", new Class<?>[] {Path.class}, file));
    }

    /** Has the agent's meter of this name include this one. Returns false if there is no agent to show it. */
    public static boolean shareMeter(ObjectName name, DynamicMBean meter) {
        Class<?>[] types = {ObjectName.class, DynamicMBean.class};
        return Boolean.TRUE.equals(call("shareMeter", types, name, meter));
    }

    /**
     * Says that this copy counts the changes of a file, so that the agent does not, until the result is run.
     *
     * @param storeType the {@code store_type} of the meters that count it
     */
    public static Runnable counts(String storeType, Path file) {
        Object end = call("counts", new Class<?>[] {String.class, Path.class}, storeType, file);
        return end instanceof Runnable ? (Runnable) end : () -> {};
    }

    private static Object call(String method, Class<?>[] types, Object... arguments) {
        Provider agent = Security.getProvider(PROVIDER);
        if (agent == null || MBeanRegistry.isReplaced()) {
            return null;
        }
        try {
            return agent.getClass().getMethod(method, types).invoke(agent, arguments);
        } catch (ReflectiveOperationException | RuntimeException e) {
            LoggerFactory.getLogger("io.storewatch").debug("The agent did not answer {}.", method, e);
            return null;
        }
    }
}
