package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.OperatingSystemMXBean;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.ByteArrayOutputStream;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.bouncycastle.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class LargeListTest extends WithReloader {
    private final Identity victim = authority.issue();

    @Test
    void halfAMillionEntriesAreEnforcedInASmallHeap() {
        put("good", authority.issue().pem());
        put("victim", victim.pem());
        trust(authority);
        put("list", list(0, 120));
        put("next", list(500_000, 60, victim));

        try (ChildJvm child = ChildJvm.of(SmallHeap.class.getName(), folder.toString())
                .options("-Xmx48m")
                .start()) {
            assertThat(child.awaitExit()).as(child.output()).isZero();
            assertThat(child.output())
                    .contains("generation 2, in sync", "good admitted")
                    .containsPattern("victim .*is revoked");
        }
    }

    @Test
    void aConnectionKeepsNoListInMemory() {
        Bundle bundle = enforcing("server", trust(authority), list(20_000, 120));
        SSLEngine connection = bundle.sslContext().createSSLEngine();
        WeakReference<Object> parsed = new WeakReference<>(bundle.current().revocationLists());
        rotate(bundle, "list", list(20_000, 60));
        Generation second = bundle.current();

        rotate(bundle, "list", authority.revoke(victim));

        await(() -> {
            System.gc();
            return parsed.get() == null;
        });
        // The library has let its copy go too, so the list in service stands in for it.
        assertThat(second.revocationLists().get(0).getRevokedCertificates()).hasSize(1);
        assertThat(connection.isInboundDone()).isFalse();
    }

    @Test
    void aGenerationWhoseListsHaveGoneStillRefusesWhomTheyNamed() throws Exception {
        Authority other = Authority.create("other");
        Bundle bundle = reloader.bundle("server")
                .keyStore(keys(authority.issue().pem()))
                .trustStore(Store.at(
                        put("trust", Arrays.concatenate(Stores.pem(authority, other), list(20_000, 60, victim)))))
                .register();
        SSLContext old = bundle.current().sslContext();

        rotate(bundle, "trust", Stores.pem(other));
        bundle.reload();

        assertThatThrownBy(() -> Tls.handshake(Tls.context(victim, authority), old, true))
                .hasMessageContaining("no longer trusted");
        Tls.handshake(Tls.context(other.issue(), authority), old, true);
    }

    /** Four times as many cost sixteen times as much when each authority is looked up in each list. */
    @Test
    @Tag("deployment")
    void theCostGrowsInStepWithTheAuthorities() {
        List<Authority> authorities = IntStream.range(0, 6000)
                .parallel()
                .mapToObj(i -> Authority.create("ca " + i))
                .toList();
        List<byte[]> lists =
                authorities.parallelStream().map(each -> each.revoke(victim)).toList();

        long few = cpuToRegister(authorities.subList(0, 1500), lists.subList(0, 1500));
        long many = cpuToRegister(authorities, lists);

        System.out.printf("CPU for 1,500 authorities: %d ms; for 6,000: %d ms%n", few / 1_000_000, many / 1_000_000);
        assertThat(many).isLessThan(8 * few);
    }

    /** The least of three, since the figure includes whatever the JVM compiles and collects meanwhile. */
    private long cpuToRegister(List<Authority> authorities, List<byte[]> lists) {
        Store trust = trust(authorities.toArray(Authority[]::new));
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        lists.forEach(file::writeBytes);
        OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        long least = Long.MAX_VALUE;
        for (int run = 0; run < 3; run++) {
            long before = system.getProcessCpuTime();
            enforcing("many", trust, file.toByteArray()).close();
            least = Math.min(least, system.getProcessCpuTime() - before);
        }
        return least;
    }

    private Bundle enforcing(String name, Store trust, byte[] list) {
        return reloader.bundle(name)
                .trustStore(trust)
                .revocationList(Store.at(put("list", list)))
                .register();
    }

    private byte[] list(int others, int secondsOld, Identity... named) {
        Instant now = Instant.now();
        Stream<BigInteger> serials = Stream.concat(
                LongStream.rangeClosed(1, others).mapToObj(BigInteger::valueOf),
                Stream.of(named).map(Identity::serial));
        return authority.revoke(now.minusSeconds(secondsOld), now.plusSeconds(3600), serials);
    }

    public static final class SmallHeap {
        private SmallHeap() {}

        public static void main(String[] arguments) throws Exception {
            Path folder = Path.of(arguments[0]);
            Reloader reloader = Reloader.builder().build();
            Store trust = Store.at(folder.resolve("trust"));
            Bundle server = reloader.bundle("server")
                    .keyStore(Store.at(folder.resolve("good")))
                    .trustStore(trust)
                    .revocationList(Store.at(folder.resolve("list")))
                    .register();

            Files.move(folder.resolve("next"), folder.resolve("list"), StandardCopyOption.ATOMIC_MOVE);
            server.reload();

            System.out.println(server.status());
            for (String name : List.of("good", "victim")) {
                SSLContext client = reloader.bundle(name)
                        .keyStore(Store.at(folder.resolve(name)))
                        .trustStore(trust)
                        .register()
                        .sslContext();
                try {
                    Tls.handshake(client, server.sslContext(), true);
                    System.out.println(name + " admitted");
                } catch (SSLException e) {
                    System.out.println(name + " " + e.getMessage());
                }
            }
        }
    }
}
