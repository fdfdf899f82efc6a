package io.storewatch.command;

import io.storewatch.command.Call.Failure;
import io.storewatch.internal.LogText;
import java.io.IOException;
import java.net.MalformedURLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import javax.rmi.ssl.SslRMIClientSocketFactory;

/** The JMX ports of some nodes, and how to log in to them. */
public final class Nodes {
    private static final Pattern HOST_AND_PORT = Pattern.compile("(?:[\\w.-]+|\\[[\\p{XDigit}:.]+]):(\\d{1,5})");
    private static final int LAST_PORT = 65_535;

    private final Map<String, JMXServiceURL> urls = new LinkedHashMap<>();
    private Duration timeout = Duration.ofSeconds(30);
    private String[] credentials;
    private boolean registryTls;

    /** Each address is {@code host:port} or a {@code service:jmx:} URL. */
    public Nodes(Collection<String> addresses) {
        if (addresses.isEmpty()) {
            throw new IllegalArgumentException("No broker is named. Give the host:port of each broker's JMX agent.");
        }
        addresses.forEach(address -> urls.put(address, url(address)));
    }

    public void setTimeout(Duration timeout) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException("The timeout must be more than zero.");
        }
        this.timeout = timeout;
    }

    public void setCredentials(String username, String password) {
        credentials = new String[] {username, password};
    }

    public void setRegistryTls(boolean registryTls) {
        this.registryTls = registryTls;
    }

    /** Asks all nodes at once, waits up to the timeout, and returns their answers in the order that they were named. */
    <T> List<T> ask(Call<T> call) throws InterruptedException {
        long start = System.nanoTime();
        long patience = TimeUnit.NANOSECONDS.convert(timeout);
        List<Attempt<T>> attempts = new ArrayList<>();
        try {
            urls.forEach((node, url) -> attempts.add(new Attempt<>(node, call).start(url, environment())));
            List<T> answers = new ArrayList<>();
            for (Attempt<T> attempt : attempts) {
                answers.add(attempt.await(patience - (System.nanoTime() - start)));
            }
            return answers;
        } finally {
            attempts.forEach(Attempt::abandon);
        }
    }

    private Map<String, Object> environment() {
        Map<String, Object> environment = new HashMap<>();
        // A connection lives for one call, and needs no thread to check on it.
        environment.put("jmx.remote.x.client.connection.check.period", 0L);
        if (credentials != null) {
            environment.put(JMXConnector.CREDENTIALS, credentials.clone());
        }
        if (registryTls) {
            environment.put("com.sun.jndi.rmi.factory.socket", new SslRMIClientSocketFactory());
        }
        return environment;
    }

    private static JMXServiceURL url(String address) {
        Matcher parts = HOST_AND_PORT.matcher(address);
        boolean plain = parts.matches() && Integer.parseInt(parts.group(1)) <= LAST_PORT;
        try {
            return new JMXServiceURL(plain ? "service:jmx:rmi:///jndi/rmi://" + address + "/jmxrmi" : address);
        } catch (MalformedURLException e) {
            throw new IllegalArgumentException(
                    "\"" + LogText.escape(address) + "\" is no JMX address. Give host:port or a service:jmx: URL.", e);
        }
    }

    /** One call to one node. RMI has no timeout and ignores interrupts, so each has a daemon thread. */
    private static final class Attempt<T> {
        private final String node;
        private final Call<T> call;
        /** The first outcome counts, so a failure to hang up does not hide the answer. */
        private final BlockingQueue<T> outcome = new ArrayBlockingQueue<>(1);

        private volatile boolean abandoned;

        Attempt(String node, Call<T> call) {
            this.node = node;
            this.call = call;
        }

        Attempt<T> start(JMXServiceURL url, Map<String, Object> environment) {
            Thread thread = new Thread(() -> run(url, environment), "storewatch-call-" + node);
            thread.setDaemon(true);
            thread.start();
            return this;
        }

        T await(long nanos) throws InterruptedException {
            T answer = outcome.poll(nanos, TimeUnit.NANOSECONDS);
            return answer != null ? answer : call.failed(node, Failure.TIMED_OUT, null);
        }

        /** Keeps a connection that comes about late from reloading anything. */
        void abandon() {
            abandoned = true;
        }

        @SuppressWarnings("BanJNDI") // Every JMX client looks its server up so, and the operator names the address.
        private void run(JMXServiceURL url, Map<String, Object> environment) {
            try (JMXConnector connector = JMXConnectorFactory.connect(url, environment)) {
                if (!abandoned) {
                    outcome.offer(call.ask(node, connector.getMBeanServerConnection()));
                }
            } catch (SecurityException e) {
                outcome.offer(call.failed(node, Failure.ACCESS_DENIED, e.getMessage()));
            } catch (IOException e) {
                outcome.offer(call.failed(node, Failure.UNREACHABLE, rootCause(e)));
            } catch (JMException | RuntimeException e) {
                outcome.offer(call.failed(node, Failure.CALL_FAILED, rootCause(e)));
            }
        }

        private static String rootCause(Throwable failure) {
            return failure.getCause() == null ? failure.toString() : rootCause(failure.getCause());
        }
    }
}
