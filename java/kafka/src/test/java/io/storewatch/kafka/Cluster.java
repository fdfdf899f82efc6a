package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.Broker.CONTROLLER;
import static io.storewatch.fixtures.kafka.Broker.HOST;
import static io.storewatch.fixtures.kafka.Broker.INTERNAL;
import static io.storewatch.fixtures.kafka.Broker.prefixed;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Relay;
import io.storewatch.fixtures.kafka.Broker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.management.MBeanServerConnection;

/**
 * The cluster of docs/kafka.md, from the settings on that page: a dedicated controller, three brokers and a client. Only
 * ids, addresses and folders differ. Every connection goes through a relay, so that it can be cut.
 */
final class Cluster implements AutoCloseable {
    static final int BROKERS = 3;
    static final String EXTERNAL = "EXTERNAL";

    private static final long CUT_EVERY_MS = 300;

    /** The controller is the first. */
    final List<Member> members = new ArrayList<>();

    private final Path folder;
    private final Authority authority;
    private final List<Relay> relays = new ArrayList<>();
    private final ScheduledExecutorService cutter = Executors.newSingleThreadScheduledExecutor();
    private final AtomicInteger cuts = new AtomicInteger();
    private Future<?> cutting;
    private Secrets client;
    private Map<String, Object> clientSettings;

    /** {@code external} is null for the controller. */
    record Member(Broker process, Secrets node, Secrets external, Map<String, String> advertised) {}

    Cluster(Path folder, Authority authority) {
        this.folder = folder;
        this.authority = authority;
    }

    /** The settings to add for the node or client whose files are under a root. */
    interface Additions {
        Map<String, String> under(Path root) throws IOException;
    }

    void start(Additions additions) throws IOException {
        Member controller = add(100, Manual.CONTROLLER, additions);
        for (int id = 1; id <= BROKERS; id++) {
            add(id, Manual.BROKER, additions);
        }
        for (Member member : members) {
            member.process()
                    .set(
                            "controller.quorum.voters",
                            "100@" + controller.advertised().get(CONTROLLER))
                    .set("controller.quorum.request.timeout.ms", 10_000)
                    .set("replica.fetch.backoff.ms", 100)
                    .launch();
        }
        Path root = folder.resolve("client");
        Map<String, String> settings = Manual.settings(Manual.CLIENT, root);
        settings.putAll(additions.under(root));
        client = secrets(settings, "", ManagementFactory::getPlatformMBeanServer);
        clientSettings = new HashMap<>(settings);
        clientSettings.put("bootstrap.servers", brokers().get(0).advertised().get(EXTERNAL));
        members.forEach(member -> member.process().awaitStart());
    }

    Member controller() {
        return members.get(0);
    }

    List<Member> brokers() {
        return members.subList(1, members.size());
    }

    Map<String, Object> clientSettings() {
        return clientSettings;
    }

    List<Secrets> nodeSecrets() {
        return members.stream().map(Member::node).toList();
    }

    List<Secrets> allSecrets() {
        return Stream.of(nodeSecrets().stream(), brokers().stream().map(Member::external), Stream.of(client))
                .flatMap(secrets -> secrets)
                .toList();
    }

    String jmxAddresses() throws IOException {
        List<String> addresses = new ArrayList<>();
        for (Member member : members) {
            addresses.add(member.process().jmxAddress());
        }
        return String.join(",", addresses);
    }

    /** From now on, cuts the connections to one listener after another. */
    void keepCutting(Random random) {
        cutting = cutter.scheduleWithFixedDelay(
                () -> cut(relays.get(random.nextInt(relays.size()))), 0, CUT_EVERY_MS, TimeUnit.MILLISECONDS);
    }

    void cutAll() {
        relays.forEach(this::cut);
    }

    /** Returns how many connections were cut. */
    int stopCutting() {
        if (!cutting.cancel(false)) {
            throw new AssertionError("the cutting stopped early");
        }
        return cuts.get();
    }

    @Override
    public void close() throws IOException {
        cutter.shutdownNow();
        for (Member member : members) {
            member.process().close();
        }
        for (Relay relay : relays) {
            relay.close();
        }
    }

    private Member add(int id, String example, Additions additions) throws IOException {
        Path root = folder.resolve("node-" + id);
        Map<String, String> settings = Manual.settings(example, root);
        settings.putAll(additions.under(root));
        Broker process = new Broker(id).unset("inter.broker.listener.name");
        Map<String, String> advertised = new HashMap<>();
        for (String address : settings.get("listeners").split(",", 0)) {
            String listener = address.substring(0, address.indexOf(':'));
            int port = Ports.free();
            Relay relay = new Relay(port);
            relays.add(relay);
            advertised.put(listener, HOST + ":" + relay.port());
            process.listener(listener, "SSL", Map.of(), port, relay.port());
        }
        settings.keySet().removeAll(List.of("node.id", "listeners", "advertised.listeners"));
        settings.forEach(process::set);
        Member member = new Member(
                process,
                secrets(settings, prefixed(CONTROLLER, ""), process::jmx),
                advertised.containsKey(INTERNAL) ? secrets(settings, prefixed(EXTERNAL, ""), process::jmx) : null,
                advertised);
        members.add(member);
        return member;
    }

    private Secrets secrets(Map<String, String> settings, String prefix, Callable<MBeanServerConnection> jmx)
            throws IOException {
        return new Secrets(
                Path.of(settings.get(prefix + "ssl.keystore.location")),
                Path.of(settings.get(prefix + "ssl.truststore.location")),
                authority,
                jmx);
    }

    private void cut(Relay relay) {
        try {
            cuts.addAndGet(relay.cut());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
