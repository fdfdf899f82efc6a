package io.storewatch.kafka;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** One broker's reload over JMX. RMI has no timeout and ignores interrupts, so each call has a daemon thread. */
final class BrokerCall {
    /** A second copy of storewatch in the JVM has a number after the name. */
    private static final String RELOADERS = "io.storewatch:type=Reloader,name=\"" + Bundles.RELOADER_NAME + "*\"";

    private static final String NOT_FOLLOWED = "notFollowedReason";

    private final String broker;
    private final String operation;
    /** The first outcome counts, so a failure to hang up does not hide the answer. */
    private final BlockingQueue<List<ReloadAnswer>> outcome = new ArrayBlockingQueue<>(1);

    private volatile boolean abandoned;

    private BrokerCall(String broker, String operation) {
        this.broker = broker;
        this.operation = operation;
    }

    static BrokerCall start(String broker, JMXServiceURL url, ReloadOptions options) {
        BrokerCall call = new BrokerCall(broker, options.operation());
        Map<String, Object> environment = options.environment();
        Thread thread = new Thread(() -> call.run(url, environment), "storewatch-reload-" + broker);
        thread.setDaemon(true);
        thread.start();
        return call;
    }

    List<ReloadAnswer> await(long nanos) throws InterruptedException {
        List<ReloadAnswer> answers = outcome.poll(nanos, TimeUnit.NANOSECONDS);
        return answers != null
                ? answers
                : failure(
                        "TIMED_OUT",
                        "The broker did not answer in time, and may or may not have reloaded. Check that this is its"
                                + " JMX port, or allow more time.");
    }

    /** Keeps a connection that comes about late from reloading anything. */
    void abandon() {
        abandoned = true;
    }

    @SuppressWarnings("BanJNDI") // Every JMX client looks its server up so, and the operator names the address.
    private void run(JMXServiceURL url, Map<String, Object> environment) {
        try (JMXConnector connector = JMXConnectorFactory.connect(url, environment)) {
            if (!abandoned) {
                outcome.offer(reload(broker, operation, connector.getMBeanServerConnection()));
            }
        } catch (SecurityException e) {
            outcome.offer(failure(
                    "ACCESS_DENIED",
                    "JMX refused (" + e.getMessage() + "). Give the name and password of a readwrite user."));
        } catch (IOException e) {
            outcome.offer(failure(
                    "UNREACHABLE",
                    "JMX could not be reached (" + rootCause(e) + "). Check the address and the TLS settings."));
        } catch (JMException | RuntimeException e) {
            outcome.offer(failure("CALL_FAILED", "The reload failed (" + rootCause(e) + "). See the broker's log."));
        }
    }

    static List<ReloadAnswer> reload(String broker, String operation, MBeanServerConnection server)
            throws IOException, JMException {
        List<ReloadAnswer> answers = new ArrayList<>();
        for (ObjectName reloader : server.queryNames(new ObjectName(RELOADERS), null)) {
            for (CompositeData store : (CompositeData[]) server.invoke(reloader, operation, null, null)) {
                answers.add(new ReloadAnswer(
                                broker,
                                (String) store.get("store"),
                                (String) store.get("path"),
                                (String) store.get("errorCode"),
                                (String) store.get("errorMessage"))
                        // An older broker has no such item.
                        .withNotFollowed(store.containsKey(NOT_FOLLOWED) ? (String) store.get(NOT_FOLLOWED) : null));
            }
        }
        if (answers.isEmpty()) {
            return List.of(ReloadAnswer.ofBroker(
                    broker,
                    "NOT_INSTALLED",
                    "storewatch has no store on this broker. Reload it by AlterConfigs, with the path that it already"
                            + " has: kafka-configs.sh --alter --entity-type brokers --entity-name ID --add-config"
                            + " listener.name.LISTENER.ssl.keystore.location=PATH (or ssl.truststore.location)."));
        }
        return answers;
    }

    private List<ReloadAnswer> failure(String code, String message) {
        return List.of(ReloadAnswer.ofBroker(broker, code, message));
    }

    private static Throwable rootCause(Throwable failure) {
        return failure.getCause() == null ? failure : rootCause(failure.getCause());
    }
}
