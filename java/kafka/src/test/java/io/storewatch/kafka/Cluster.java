package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.Broker.CONTROLLER;
import static io.storewatch.fixtures.kafka.Broker.HOST;
import static io.storewatch.fixtures.kafka.Broker.INTERNAL;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Three nodes with mutual TLS on every listener. Every connection to them, their own too, goes through a relay. */
final class Cluster implements AutoCloseable {
    static final int SIZE = 3;

    final List<Broker> brokers = new ArrayList<>();
    final List<Endpoint> endpoints = new ArrayList<>();

    record Endpoint(Broker broker, String listener, StoreFiles stores, Relay relay) {
        int port() {
            return broker.port(listener);
        }

        String advertised() {
            return HOST + ":" + relay.port();
        }
    }

    void start(Path folder, Authority authority) throws IOException {
        for (int id = 1; id <= SIZE; id++) {
            Broker broker = new Broker(id);
            brokers.add(broker);
            for (String listener : List.of(CONTROLLER, INTERNAL)) {
                StoreFiles stores = StoreFiles.create(folder.resolve(listener + id), authority.issue(), authority);
                int port = Ports.free();
                Relay relay = new Relay(port);
                endpoints.add(new Endpoint(broker, listener, stores, relay));
                broker.listener(listener, "SSL", stores.settings(), port, relay.port());
            }
        }
        String voters = endpoints(CONTROLLER).stream()
                .map(endpoint -> endpoint.broker().id() + "@" + endpoint.advertised())
                .collect(Collectors.joining(","));
        for (Broker broker : brokers) {
            broker.set("controller.quorum.voters", voters)
                    .set("ssl.client.auth", "required")
                    // A busy machine must not start election after election.
                    .set("controller.quorum.fetch.timeout.ms", 10_000)
                    .set("controller.quorum.request.timeout.ms", 10_000)
                    .set("controller.quorum.election.timeout.ms", 3000)
                    .set("replica.fetch.backoff.ms", 100)
                    .launch();
        }
        brokers.forEach(Broker::awaitStart);
    }

    List<Endpoint> endpoints(String listener) {
        return endpoints.stream()
                .filter(endpoint -> endpoint.listener().equals(listener))
                .toList();
    }

    String bootstrapServers() {
        return endpoints(INTERNAL).stream().map(Endpoint::advertised).collect(Collectors.joining(","));
    }

    /** Returns how many connections to that listener were cut, over all nodes. */
    int cut(String listener) throws IOException {
        int connections = 0;
        for (Endpoint endpoint : endpoints(listener)) {
            connections += endpoint.relay().cut();
        }
        return connections;
    }

    @Override
    public void close() throws IOException {
        for (Broker broker : brokers) {
            broker.close();
        }
        for (Endpoint endpoint : endpoints) {
            endpoint.relay().close();
        }
    }
}
