package io.storewatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.OddKeys;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Renewals that parse and would break clients, the forced reload, last good copies, and what expires. */
class RenewalTest extends WithReloader {
    private static final String BUNDLE = "io.storewatch:type=Bundle,reloader=\"test\",name=\"server\"";

    private final MBeanServer jmx = ManagementFactory.getPlatformMBeanServer();

    @ParameterizedTest
    @ValueSource(strings = {"secp256k1", "brainpoolP256r1", "secp224r1", "RSA-512", "three primes"})
    void aKeyThatCannotShakeHandsIsRefused(String kind) throws Exception {
        // Of the same type and size as the key with three primes.
        Identity first = authority.leaf().keyAlgorithm("RSA").issue();
        Bundle bundle = serving(first);

        put("keys", authority.leaf().keyPair(OddKeys.of(kind)).issue().pem());

        assertThat(refusals(bundle.reload())).hasSize(1);
        assertThat(served(bundle)).isEqualTo(first.serial());
    }

    @Test
    void anotherOrdinaryTypeOfKeyIsTaken() throws Exception {
        Bundle bundle = serving(authority.issue());

        for (String algorithm : List.of("RSA", "Ed25519", "EC")) {
            Identity next = authority.leaf().keyAlgorithm(algorithm).issue();
            put("keys", next.pem());
            assertThat(refusals(bundle.reload())).isEmpty();
            assertThat(served(bundle)).isEqualTo(next.serial());
        }
    }

    @Test
    void aKeyThatCannotShakeHandsMayReplaceAnotherSuch() {
        Bundle bundle =
                serving(authority.leaf().keyPair(OddKeys.of("secp256k1")).issue());

        put("keys", authority.leaf().keyPair(OddKeys.of("three primes")).issue().pem());

        assertThat(refusals(bundle.reload())).isEmpty();
    }

    @Test
    void aUsageIsKeptOnceAHandshakeHasShownThatItIsNeeded() throws Exception {
        Identity first = authority.issue();
        Bundle bundle = serving(first);
        assertThat(served(bundle)).isEqualTo(first.serial());
        bundle.validate(candidate -> Tls.handshake(bundle.sslContext(), Tls.context(first, authority), true));

        put("keys", authority.leaf().clientOnly().issue().pem());
        assertThat(refusals(bundle.reload())).hasSize(1);
        assertThat(served(bundle)).isEqualTo(first.serial());

        // The check's own handshakes as a client do not count.
        for (Identity next :
                List.of(authority.issue(), authority.leaf().serverOnly().issue())) {
            put("keys", next.pem());
            assertThat(refusals(bundle.reload())).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aClientKeepsItsUsage(boolean declared) throws Exception {
        Bundle.Builder builder = server(authority.issue());
        Bundle bundle = (declared ? builder.plays(Usage.CLIENT) : builder).register();
        if (!declared) {
            Tls.handshake(bundle.sslContext(), Tls.context(authority.issue(), authority), true);
        }

        put("keys", authority.leaf().serverOnly().issue().pem());

        assertThat(refusals(bundle.reload())).hasSize(1);
    }

    @Test
    void strictRefusesALostNameOrIntermediateUntilAReloadIsForced() throws Exception {
        Authority intermediate = authority.intermediate("intermediate");
        Identity first = intermediate.issue();
        Identity lone = intermediate.issue();
        Identity foreign =
                intermediate.leaf().subject("CN=other").names("other.example").issue();
        Bundle bundle = server(first).strict(true).register();

        for (Identity bad : List.of(new Identity(lone.key(), List.of(lone.certificate())), foreign)) {
            put("keys", bad.pem());
            assertThat(refusals(bundle.reload())).hasSize(1);
            assertThat(served(bundle)).isEqualTo(first.serial());
        }

        assertThat((CompositeData[]) jmx.invoke(new ObjectName(BUNDLE), "forceReload", null, null))
                .hasSize(2)
                .allSatisfy(answer -> assertThat(answer.get("errorCode")).isNull());
        assertThat(served(bundle)).isEqualTo(foreign.serial());
        assertThat(bundle.current().isForced()).isTrue();
    }

    @Test
    void aForcedReloadLiftsTheProbeAndTakesNoJunk() {
        Bundle bundle = serving(authority.issue());

        put("keys", "junk".getBytes(UTF_8));
        assertThat(refusals(reloader.forceReload())).containsExactly(ErrorCode.MALFORMED);
        put("keys", authority.leaf().keyPair(OddKeys.of("three primes")).issue().pem());
        assertThat(bundle.reload().get(0).error().orElseThrow()).hasMessageContaining("other than two primes");

        assertThat(refusals(reloader.forceReload())).isEmpty();
    }

    @Test
    void whatIsRequiredOutrightHoldsFromTheStart() {
        Identity good = authority.leaf().serverOnly().issue();
        server(good)
                .requireName("localhost")
                .requireUsage(Usage.SERVER)
                .requireVerifiedChain()
                .register()
                .close();

        assertThatThrownBy(server(good).requireName("other.example")::register).hasMessageContaining("other.example");
        assertThatThrownBy(server(good).requireUsage(Usage.CLIENT)::register).hasMessageContaining("clientAuth");
        assertThatThrownBy(server(Authority.create("other").issue()).requireVerifiedChain()::register)
                .isInstanceOf(StorewatchException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"PKCS12", "JCEKS"})
    void aBundleStartsOnItsLastGoodCopyWhileItsFileIsJunk(String type) throws Exception {
        Identity good = authority.issue();
        Path copies = folder.resolve("copies");
        Bundle.Builder builder = reloader.bundle("server")
                .keyStore(keys(Stores.keyStore(type, PASSWORD, PASSWORD, Map.of("key", good))))
                .lenientStart()
                .lastGoodDir(copies);
        try (Bundle first = builder.register()) {
            await(() -> hasCopy(copies));
            assertThat(first.status().lastGoodError()).isEmpty();
        }
        put("keys", "junk".getBytes(UTF_8));

        Bundle bundle = builder.register();

        assertThat(served(bundle)).isEqualTo(good.serial());
        assertThat(bundle.status().inSync()).isFalse();
    }

    @Test
    void aCopyThatCannotBeKeptShows() throws Exception {
        Bundle bundle =
                server(authority.issue()).lastGoodDir(put("file", new byte[1])).register();

        await(() -> bundle.status().lastGoodError().isPresent());

        assertThat(attribute("LastGoodWorking")).isEqualTo(false);
        assertThat((String) attribute("LastGoodError"))
                .contains(folder.resolve("file").toString());
    }

    @Test
    void theStatusTellsWhenTheChainTheAuthoritiesInUseAndTheListsRunOut() throws Exception {
        Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        Instant start = now.minusSeconds(60);
        Instant day = now.plus(Duration.ofDays(1));
        Instant week = now.plus(Duration.ofDays(7));
        Authority intermediate =
                authority.leaf().subject("CN=brief").valid(start, day).authority();
        Authority clients =
                Authority.selfSigned().subject("CN=clients").valid(start, week).authority();
        Bundle bundle = server(intermediate.issue())
                .trustStore(trust(authority, clients))
                .revocationList(Store.at(put("list", authority.revoke(start, now.plusSeconds(3600)))))
                .register();
        assertThat(bundle.status().authorityExpiry())
                .contains(authority.certificate().getNotAfter().toInstant());

        Tls.handshake(Tls.context(clients.issue(), authority), bundle.sslContext(), true);

        assertThat(bundle.status().chainExpiry()).contains(day);
        assertThat(bundle.status().authorityExpiry()).contains(week);
        assertThat(bundle.status().nextListUpdate()).contains(now.plusSeconds(3600));
        assertThat((long) attribute("SecondsToChainExpiry")).isBetween(80_000L, 86_400L);
        assertThat((long) attribute("SecondsToAuthorityExpiry")).isBetween(600_000L, 604_800L);
        assertThat((long) attribute("SecondsToNextListUpdate")).isBetween(2_000L, 3_600L);
    }

    private Bundle.Builder server(Identity identity) {
        return reloader.bundle("server").keyStore(keys(identity.pem())).trustStore(trust(authority));
    }

    private Object attribute(String name) throws Exception {
        return jmx.getAttribute(new ObjectName(BUNDLE), name);
    }

    private static boolean hasCopy(Path copies) throws Exception {
        if (!Files.isDirectory(copies)) {
            return false;
        }
        try (Stream<Path> files = Files.list(copies)) {
            return files.anyMatch(file -> file.toString().endsWith(".bak"));
        }
    }
}
