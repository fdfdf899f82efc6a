package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.OpenTypes;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.internal.Hold;
import java.lang.management.ManagementFactory;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.Test;

/** Changes that wait: for a handover's next step, or for an adapter's check. */
class HandoverTest extends WithReloader {
    private final Authority next = Authority.create("next");
    private final Identity oldKey = authority.issue();
    private final Identity newKey = next.issue();

    @Test
    void whileItWaitsTheStatusTellsWhatIsServedFromWhatIsOnDisk() throws Exception {
        Bundle bundle = builder().handover(Duration.ofHours(2)).register();
        assertThat(bundle.status().onDisk()).isEmpty();
        assertThat(attribute("HandingOver")).isEqualTo(false);

        replaceBoth(bundle);

        Status status = bundle.status();
        assertThat(servedTo(next, bundle)).isEqualTo(oldKey.serial());
        assertThat(status.inSync()).isFalse();
        assertThat(status.lastError()).isEmpty();
        assertThat(status.handover().orElseThrow().nextStep()).isEqualTo(Handover.Step.SERVE_KEY);
        assertThat(Duration.between(
                        Instant.now(), status.handover().orElseThrow().due()))
                .isBetween(Duration.ofMinutes(50), Duration.ofMinutes(61));
        assertThat(status.served().leaves().get(0).der())
                .isEqualTo(oldKey.certificate().getEncoded());
        assertThat(status.served().authorities())
                .map(CertificateInfo::subject)
                .containsExactlyInAnyOrder("CN=root", "CN=next");
        assertThat(status.onDisk().orElseThrow().leaves())
                .map(CertificateInfo::issuer)
                .containsExactly("CN=next");

        assertThat(attribute("HandingOver")).isEqualTo(true);
        assertThat(attribute("HandoverStep")).isEqualTo("serve_key");
        assertThat((long) attribute("SecondsToHandoverStep")).isBetween(3000L, 3601L);
        assertThat(items("Served", "issuer")).containsExactly("CN=root");
        assertThat(items("OnDiskLeaves", "issuer")).containsExactly("CN=next");
        assertThat(items("OnDiskTrusted", "subject")).containsExactly("CN=next");
        assertThat(OpenTypes.values(attribute("Trusted")))
                .filteredOn(it -> it.get("subject").equals("CN=root"))
                .map(it -> it.get("fingerprint"))
                .isEqualTo(items("Served", "authority"));

        bundle.forceReload();

        assertThat(servedTo(next, bundle)).isEqualTo(newKey.serial());
        assertThatThrownBy(() -> servedTo(authority, bundle)).isInstanceOf(SSLException.class);
        assertThat(bundle.status().handover()).isEmpty();
        assertThat(attribute("OnDiskLeaves")).isNull();
    }

    @Test
    void itEndsByItselfAndNoStepLocksTheBundleOutOfItself() throws Exception {
        List<Generation> steps = new CopyOnWriteArrayList<>();
        Bundle bundle =
                builder().handover(Duration.ofSeconds(6)).onReload(steps::add).register();

        replaceBoth(bundle);
        await(() -> bundle.status().inSync());

        assertThat(servedTo(next, bundle)).isEqualTo(newKey.serial());
        assertThatThrownBy(() -> servedTo(authority, bundle)).isInstanceOf(SSLException.class);
        for (int i = 1; i < steps.size(); i++) {
            Tls.handshake(steps.get(i - 1).sslContext(), steps.get(i).sslContext(), true);
        }
    }

    @Test
    void aTimeOutOfRangeIsRefused() {
        for (Duration time : List.of(Duration.ofMillis(-1), Duration.ofDays(366), ChronoUnit.FOREVER.getDuration())) {
            assertThat(failure(ErrorCode.INVALID_ARGUMENT, builder().handover(time)::register))
                    .hasMessageContaining("handover");
        }
    }

    @Test
    void aHeldChangeIsNoFailureAndGoesInOnceItIsLetGo() throws Exception {
        Bundle bundle = builder().register();
        AtomicReference<Hold> hold = new AtomicReference<>(Hold.undecided());
        AtomicInteger asked = new AtomicInteger();
        bundle.validate(candidate -> {
            Hold current = hold.get();
            asked.incrementAndGet();
            if (current != null) {
                throw current;
            }
        });
        Identity renewed = authority.issue();

        put("keys", renewed.pem());
        await(() -> asked.get() > 0);
        assertThat(bundle.status().lastError()).isEmpty();

        hold.set(Hold.because("node 2 is behind."));
        assertThat(refusals(bundle.reload())).containsExactly(ErrorCode.HELD);
        assertThat(attribute("Held")).isEqualTo(true);
        assertThat((String) attribute("LastError")).contains("node 2 is behind.");
        assertThat(served(bundle)).isEqualTo(oldKey.serial());

        hold.set(null);
        bundle.requestReload();
        await(() -> bundle.status().inSync());
        assertThat(served(bundle)).isEqualTo(renewed.serial());
        assertThat(bundle.status().failures()).isZero();
    }

    private Bundle.Builder builder() {
        return reloader.bundle("a").keyStore(keys(oldKey.pem())).trustStore(trust(authority));
    }

    private void replaceBoth(Bundle bundle) {
        put("trust", Stores.pem(next));
        put("keys", newKey.pem());
        assertThat(refusals(bundle.reload())).isEmpty();
    }

    private BigInteger servedTo(Authority ofClient, Bundle bundle) throws SSLException {
        return Tls.handshake(Tls.context(ofClient.issue(), authority, next), bundle.sslContext(), true)
                .serial();
    }

    private static List<Object> items(String attribute, String item) throws JMException {
        return List.of((CompositeData[]) attribute(attribute)).stream()
                .map(it -> it.get(item))
                .toList();
    }

    private static Object attribute(String name) throws JMException {
        return ManagementFactory.getPlatformMBeanServer()
                .getAttribute(new ObjectName("io.storewatch:type=Bundle,reloader=\"test\",name=\"a\""), name);
    }
}
