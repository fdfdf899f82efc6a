package io.storewatch.kafka;

import io.storewatch.fixtures.kafka.Broker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;

/** Changes a broker's configs through an admin client, and reads its MBeans. */
record Operator(Broker broker, Admin admin) implements AutoCloseable {
    /** A plain-text listener, so that an operator is not locked out by what a test does to the stores. */
    static final String LISTENER = "ADMIN";

    static final ConfigResource CLUSTER = new ConfigResource(ConfigResource.Type.BROKER, "");

    static Operator of(Broker broker) {
        return new Operator(broker, Admin.create(Map.of("bootstrap.servers", broker.address(LISTENER))));
    }

    ConfigResource node() {
        return new ConfigResource(ConfigResource.Type.BROKER, Integer.toString(broker.id()));
    }

    void set(ConfigResource resource, String key, String value) throws ExecutionException, InterruptedException {
        alter(resource, OpType.SET, Map.of(key, value));
    }

    void delete(ConfigResource resource, String key) throws ExecutionException, InterruptedException {
        alter(resource, OpType.DELETE, Map.of(key, ""));
    }

    void setForListener(String listener, Map<String, String> settings) throws ExecutionException, InterruptedException {
        Map<String, String> prefixed = new HashMap<>();
        settings.forEach((key, value) -> prefixed.put(Broker.prefixed(listener, key), value));
        alter(node(), OpType.SET, prefixed);
    }

    List<ConfigEntry> describe() throws ExecutionException, InterruptedException {
        return List.copyOf(
                admin.describeConfigs(List.of(node())).all().get().get(node()).entries());
    }

    long window() throws IOException, JMException {
        return (Long) broker.jmx()
                .getAttribute(new ObjectName("io.storewatch:type=Reloader,name=\"kafka\""), "RefreshWindowMs");
    }

    /** An attribute of the one bundle whose name begins with this key store. */
    Object bundle(Path keyStore, String attribute) throws IOException, JMException {
        ObjectName pattern = new ObjectName("io.storewatch:type=Bundle,reloader=\"kafka\",name=\"" + keyStore + "*\"");
        List<ObjectName> found = List.copyOf(broker.jmx().queryNames(pattern, null));
        if (found.size() != 1) {
            throw new AssertionError("expected one bundle for " + keyStore + ", but found " + found);
        }
        return broker.jmx().getAttribute(found.get(0), attribute);
    }

    @Override
    public void close() {
        admin.close();
    }

    private void alter(ConfigResource resource, OpType type, Map<String, String> settings)
            throws ExecutionException, InterruptedException {
        List<AlterConfigOp> changes = settings.entrySet().stream()
                .map(setting -> new AlterConfigOp(new ConfigEntry(setting.getKey(), setting.getValue()), type))
                .toList();
        admin.incrementalAlterConfigs(Map.of(resource, changes)).all().get();
    }
}
