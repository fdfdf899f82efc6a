package io.storewatch.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.Role;
import io.storewatch.Store;
import io.storewatch.WatchedFile;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Stores;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.management.JMException;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@SuppressWarnings("try") // The status is read over JMX, not through its variable.
class BrokerStatusTest {
    @Test
    void isNotReadyWhileAStoreOrAFileIsRefused(@TempDir Path folder) throws Exception {
        byte[] good = Authority.create("root").issue().pem();
        Path keys = Stores.replace(folder.resolve("keys.pem"), good);
        Path users = Stores.replace(folder.resolve("users"), new byte[] {'a'});
        try (Reloader reloader = Reloader.builder().build()) {
            Bundle bundle = reloader.bundle("tls").keyStore(Store.at(keys)).register();
            WatchedFile file = reloader.file("users", users).register();
            try (BrokerStatus status = BrokerStatus.register(
                    "a,b=\"c\"",
                    () -> Role.STANDBY,
                    () -> BrokerStatus.outOfSync(List.of(bundle), List.of(file)),
                    List::of)) {
                assertThat(read("a,b=\"c\"", "Role")).isEqualTo("STANDBY");
                assertThat(read("a,b=\"c\"", "ReadyToPromote")).isEqualTo(true);
                assertThat(read("a,b=\"c\"", "NotReadyReason")).isNull();

                Stores.replace(keys, new byte[] {'x'});
                Files.delete(users);
                reloader.reload();
                assertThat(read("a,b=\"c\"", "ReadyToPromote")).isEqualTo(false);
                assertThat(read("a,b=\"c\"", "NotReadyReason"))
                        .asString()
                        .contains("bundle \"tls\"", keys.toString(), "file \"users\"");
                assertThat(read("a,b=\"c\"", "RestartNeeded")).isEqualTo(false);
            }
        }
        assertThat(ManagementFactory.getPlatformMBeanServer().isRegistered(name("a,b=\"c\"")))
                .isFalse();
    }

    @Test
    void aSecondBrokerOfOneNameIsNumberedAndAFailedCheckIsAReason() throws JMException {
        try (BrokerStatus first = BrokerStatus.register("twin", () -> Role.PRIMARY, List::of, () -> List.of("a\nb"));
                BrokerStatus second = BrokerStatus.register(
                        "twin",
                        () -> Role.STANDBY,
                        () -> {
                            throw new IllegalStateException("broken");
                        },
                        List::of)) {
            assertThat(read("twin", "RestartNeeded")).isEqualTo(true);
            assertThat(read("twin", "RestartReason")).isEqualTo("a b");
            assertThat(read("twin-2", "ReadyToPromote")).isEqualTo(false);
            assertThat(read("twin-2", "NotReadyReason")).asString().contains("broken");
        }
    }

    private static Object read(String broker, String attribute) throws JMException {
        return ManagementFactory.getPlatformMBeanServer().getAttribute(name(broker), attribute);
    }

    private static ObjectName name(String broker) throws JMException {
        return new ObjectName("io.storewatch:type=Broker,name=" + ObjectName.quote(broker));
    }
}
