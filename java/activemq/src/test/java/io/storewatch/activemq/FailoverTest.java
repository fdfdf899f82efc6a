package io.storewatch.activemq;

import static io.storewatch.activemq.Site.AUTHORITY;
import static io.storewatch.activemq.Site.CLIENT;
import static io.storewatch.activemq.Site.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.Reloader;
import io.storewatch.Role;
import io.storewatch.WatchedFile;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Meters;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Tls;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two brokers on one KahaDB folder. */
class FailoverTest {
    @TempDir
    Path root;

    @ParameterizedTest(name = "file events on the standby: {0}")
    @ValueSource(booleans = {true, false})
    void failsOverAndBackWithNothingStale(boolean events) throws Exception {
        Path store = root.resolve("kahadb");
        int stompPort = Ports.free();
        try (Site a = new Site(root, "a", store);
                Site b = new Site(root, "b", store)) {
            b.edit(
                    "<!-- options -->",
                    "<property name=\"fileEvents\" value=\"" + events + "\"/>",
                    "<!-- transportConnectors -->",
                    Stomp.connector(stompPort));
            a.start();
            Observer standby = new Observer(b.build());
            b.launch();

            // The certificate is rotated, and bob replaces alice.
            long successes = Meters.local().successes("key_store");
            Identity rotated = AUTHORITY.issue();
            for (Site site : List.of(a, b)) {
                site.install(rotated);
                site.edit("alice", "bob");
            }
            soon().until(() -> a.served().equals(rotated.serial()) && a.admits("bob"));
            assertThat(a.admits("alice")).isFalse();
            soon().until(() -> Meters.local().successes("key_store") == successes + (events ? 2 : 1));
            soon().until(() -> standby.file.status().generation() == (events ? 2 : 1));
            assertThat(Ports.isOpen(b.port) || Ports.isOpen(stompPort)).isFalse();
            assertThat(standby.applied).isEmpty();
            assertThat(standby.reloader.role()).isEqualTo(Role.STANDBY);

            // A stops, while clients hammer B.
            FutureTask<Stomp.Login> alice = firstLogin(stompPort, "alice");
            FutureTask<Stomp.Login> bob = firstLogin(stompPort, "bob");
            a.broker.stop();
            assertThat(alice.get()).isEqualTo(new Stomp.Login(rotated.serial(), false));
            assertThat(bob.get()).isEqualTo(new Stomp.Login(rotated.serial(), true));
            b.awaitStarted();
            assertThat(standby.applied).singleElement().asString().contains("bob");
            assertThat(standby.portWasOpen).containsExactly(false);

            // B loses the lock, A returns, and B is rebuilt as its launcher would.
            a.build().launch();
            Files.delete(store.resolve("lock"));
            b.broker.waitUntilStopped();
            a.awaitStarted();
            assertThat(standby.roles).containsExactly(Role.PRIMARY, Role.STANDBY);
            Observer rebuilt = new Observer(b.build());
            b.launch();

            a.edit("bob", "carol");
            b.edit("bob", "carol");
            soon().until(() -> a.admits("carol"));
            assertThat(a.admits("bob")).isFalse();
            rebuilt.reloader.reload();
            assertThat(new String(rebuilt.file.current(), UTF_8)).contains("carol");
            assertThat(standby.applied).hasSize(1);
            assertThat(rebuilt.applied).isEmpty();
            assertThat(Ports.isOpen(b.port)).isFalse();
        }
        soon().untilAsserted(() -> assertThat(Site.traces()).isEmpty());
    }

    @Test
    void aStandbyAlertsOnBadFilesAndIsPromotedOnTheLastGoodOnes() throws Exception {
        try (Logs logs = Logs.capture();
                Site site = new Site(root, "standby").build()) {
            Identity good = AUTHORITY.issue();
            long successes = Meters.local().successes("key_store");
            site.install(good);
            site.edit("alice", "bob");
            site.reloader().reload();
            soon().until(() -> Meters.local().successes("key_store") > successes);

            long failures = Meters.local().failures("key_store");
            site.install(AUTHORITY.leaf().expired().issue());
            site.edit("</broker>", "");
            soon().until(() -> Meters.local().failures("key_store") == failures + 1);
            soon().untilAsserted(() -> assertThat(logs.errors()).anyMatch(line -> line.contains("activemq.xml")));

            site.broker.start();
            assertThat(site.served()).isEqualTo(good.serial());
            assertThat(site.admits("bob")).isTrue();
            assertThat(site.admits("alice")).isFalse();
        }
    }

    private static FutureTask<Stomp.Login> firstLogin(int port, String user) {
        SSLContext client = Tls.context(CLIENT, AUTHORITY);
        FutureTask<Stomp.Login> first = new FutureTask<>(() -> soon().pollInterval(Duration.ofMillis(1))
                .ignoreException(ConnectException.class)
                .until(() -> Stomp.login(client, port, user), login -> true));
        new Thread(first, "hammer").start();
        return first;
    }

    /** What an application that uses the plug-in's reloader is told. */
    private static final class Observer {
        final List<Role> roles = new CopyOnWriteArrayList<>();
        final List<String> applied = new CopyOnWriteArrayList<>();
        final List<Boolean> portWasOpen = new CopyOnWriteArrayList<>();
        final Reloader reloader;
        final WatchedFile file;

        Observer(Site site) {
            reloader = site.reloader();
            reloader.onRoleChange(roles::add);
            file = reloader.file("observed", site.xml)
                    .primaryOnly()
                    .onReload(bytes -> {
                        applied.add(new String(bytes, UTF_8));
                        portWasOpen.add(Ports.isOpen(site.port));
                    })
                    .register();
        }
    }
}
