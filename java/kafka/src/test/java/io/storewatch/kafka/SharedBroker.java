package io.storewatch.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.Broker;
import io.storewatch.fixtures.kafka.Distribution;
import io.storewatch.fixtures.kafka.Scratch;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * The broker that most tests share, since one takes seconds to start. Each listener has stores of its own. A test leaves
 * good stores on disk, and {@link #authority} trusted.
 */
final class SharedBroker implements AutoCloseable {
    static final String EXTERNAL = "EXTERNAL";
    static final String ANY_SUBJECT = "ANY_SUBJECT";
    static final String ANY_NAMES = "ANY_NAMES";
    /** For tests that change its config. */
    static final String MOVING = "MOVING";
    /** Serves {@link #silent}. */
    static final String SILENT = "SILENT";

    static final long CONFIGURED_WINDOW = 3_600_000;
    static final Path MONITORING = Path.of("../../monitoring").toAbsolutePath().normalize();

    final Authority authority = Authority.create("Shared authority");
    final Scratch scratch = new Scratch();
    final int exporterPort = Ports.free();
    final Broker broker;
    final SilentKeyStore silent;
    final Operator operator;
    private final Map<String, StoreFiles> stores = new HashMap<>();

    private SharedBroker() throws IOException {
        for (String listener : List.of(Broker.INTERNAL, EXTERNAL, ANY_SUBJECT, ANY_NAMES, MOVING)) {
            stores.put(listener, StoreFiles.create(scratch.file(listener), authority.issue(), authority));
        }
        silent = new SilentKeyStore(scratch.file("silent.pem"), authority.issue());
        Map<String, String> silentSettings = Map.of(
                "ssl.keystore.type",
                "PEM",
                "ssl.keystore.location",
                silent.path().toString(),
                "ssl.client.auth",
                "none");
        broker = Broker.alone(stores(Broker.INTERNAL))
                .listener(Operator.LISTENER, "PLAINTEXT", Map.of())
                .listener(SILENT, "SSL", silentSettings)
                .set(Broker.prefixed(ANY_SUBJECT, "ssl.allow.dn.changes"), true)
                .set(Broker.prefixed(ANY_NAMES, "ssl.allow.san.changes"), true)
                .set("security.store.refresh.window.ms", CONFIGURED_WINDOW)
                .jvmOption("-javaagent:" + Distribution.location("io.prometheus.jmx.JavaAgent") + "=" + Broker.HOST
                        + ":" + exporterPort + ":" + MONITORING.resolve("jmx-exporter.yml"));
        for (String listener : List.of(EXTERNAL, ANY_SUBJECT, ANY_NAMES, MOVING)) {
            broker.listener(listener, "SSL", stores(listener).settings());
        }
        operator = Operator.of(broker.start());
    }

    StoreFiles stores(String listener) {
        return stores.get(listener);
    }

    BigInteger served(String listener) throws IOException {
        return served(listener, authority);
    }

    /** What a new client of that authority is served, once the listener has accepted it. */
    BigInteger served(String listener, Authority issuer) throws IOException {
        return Probe.connect(Tls.context(issuer.issue(), issuer, authority), broker.port(listener))
                .serial();
    }

    void awaitServed(String listener, Identity identity) {
        Wait.until(() -> assertThat(served(listener)).isEqualTo(identity.serial()));
    }

    /** Puts a new key of {@link #authority} into service. */
    void renew(String listener) {
        Identity renewed = authority.issue();
        stores(listener).present(renewed);
        awaitServed(listener, renewed);
        Wait.until(() -> assertThat(bundle(listener, "InSync")).isEqualTo(true));
    }

    void awaitRefusal(String listener, String... words) {
        Wait.until(() -> assertThat((String) bundle(listener, "LastError")).contains(words));
    }

    Object bundle(String listener, String attribute) throws Exception {
        return operator.bundle(stores(listener).keyStore(), attribute);
    }

    @Override
    public void close() throws IOException {
        try (scratch;
                broker) {
            operator.close();
        }
    }

    /** Hands the broker to the constructors of test classes, and closes it after the last test. */
    static final class Resolver implements ParameterResolver, AfterEachCallback {
        @Override
        public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
            return parameter.getParameter().getType() == SharedBroker.class;
        }

        @Override
        public SharedBroker resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return shared(context);
        }

        @Override
        public void afterEach(ExtensionContext context) {
            String log = shared(context).broker.log();
            if (context.getExecutionException().isPresent()) {
                System.out.println(log);
            }
            // Kafka itself logs the passwords of a change that it refuses.
            assertThat(log.lines().filter(line -> !line.contains("ConfigAdminManager")))
                    .noneMatch(line -> line.contains(StoreFiles.PASSWORD));
        }

        private static SharedBroker shared(ExtensionContext context) {
            return context.getRoot()
                    .getStore(ExtensionContext.Namespace.GLOBAL)
                    .getOrComputeIfAbsent(SharedBroker.class, key -> start(), SharedBroker.class);
        }

        private static SharedBroker start() {
            try {
                return new SharedBroker();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
