package io.storewatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Meters;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import javax.management.Attribute;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import org.junit.jupiter.api.Test;

class JmxTest extends WithReloader {
    private static final String RELOADER = "io.storewatch:type=Reloader,name=\"test\"";
    private static final String BUNDLE = "io.storewatch:type=Bundle,reloader=\"test\",name=\"server\"";
    private static final String METER = "kafka.server:type=BrokerMetrics,name=NumSecurityStoreReload";

    private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();

    @Test
    void theFourMetersLookLikeKafkasOwn() throws Exception {
        var names = server.queryNames(new ObjectName("kafka.server:*"), null);

        assertThat(names)
                .map(ObjectName::toString)
                .containsExactlyInAnyOrder(
                        METER + "SuccessPerSec,store_type=key_store",
                        METER + "SuccessPerSec,store_type=trust_store",
                        METER + "FailurePerSec,store_type=key_store",
                        METER + "FailurePerSec,store_type=trust_store");
        for (ObjectName name : names) {
            assertThat(server.getMBeanInfo(name).getAttributes())
                    .extracting(attribute -> attribute.getType() + " " + attribute.getName())
                    .containsExactlyInAnyOrder(
                            "long Count",
                            "double MeanRate",
                            "double OneMinuteRate",
                            "double FiveMinuteRate",
                            "double FifteenMinuteRate",
                            "java.util.concurrent.TimeUnit RateUnit",
                            "java.lang.String EventType");
            assertThat(server.getAttribute(name, "RateUnit")).isEqualTo(TimeUnit.SECONDS);
        }
    }

    @Test
    void theMetersCountEachStoreApart() throws Exception {
        Meters meters = Meters.local();
        long[] before = counts(meters);
        Bundle bundle = serving(authority.issue());

        put("keys", authority.issue().pem());
        put("trust", "not a store".getBytes(UTF_8));
        bundle.reload();

        assertThat(counts(meters)).containsExactly(before[0] + 1, before[1], before[2], before[3] + 1);
        assertThat((double) attribute(METER + "SuccessPerSec,store_type=key_store", "MeanRate"))
                .isPositive();
    }

    @Test
    void aBundleShowsWhatItServes() throws Exception {
        Bundle bundle = serving(authority.issue());
        assertThat(attribute(BUNDLE, "LastReloadTime")).isNull();
        Instant now = Instant.now();
        Identity next = authority
                .leaf()
                .subject("CN=next")
                .valid(now.minusSeconds(60), now.plusSeconds(7200))
                .issue();

        put("keys", next.pem());
        bundle.reload();

        HexFormat hex = HexFormat.ofDelimiter(":");
        assertThat(attribute(BUNDLE, "Generation")).isEqualTo(2L);
        assertThat(attribute(BUNDLE, "InSync")).isEqualTo(true);
        assertThat(attribute(BUNDLE, "LastError")).isNull();
        assertThat(attribute(BUNDLE, "LastReloadTime")).isInstanceOf(Date.class);
        assertThat(attribute(BUNDLE, "Subject")).isEqualTo("CN=next");
        assertThat(attribute(BUNDLE, "Serial"))
                .isEqualTo(hex.formatHex(next.serial().toByteArray()));
        assertThat(attribute(BUNDLE, "Fingerprint"))
                .isEqualTo(hex.formatHex(MessageDigest.getInstance("SHA-256")
                        .digest(next.certificate().getEncoded())));
        assertThat((long) attribute(BUNDLE, "SecondsToExpiry")).isBetween(3600L, 7200L);
    }

    @Test
    void reloadAnswersForEachStoreInOpenTypes() throws Exception {
        serving(authority.issue());
        Path keys = put("keys", authority.leaf().expired().issue().pem());

        for (String name : new String[] {BUNDLE, RELOADER}) {
            CompositeData[] answers = (CompositeData[]) server.invoke(new ObjectName(name), "reload", null, null);

            String[] items = {"bundle", "store", "path", "errorCode"};
            assertThat(answers).hasSize(2);
            assertThat(answers[0].getAll(items)).containsExactly("server", "key_store", keys.toString(), "EXPIRED");
            assertThat((String) answers[0].get("errorMessage")).contains("expired");
            assertThat(answers[1].getAll(items))
                    .containsExactly(
                            "server", "trust_store", folder.resolve("trust").toString(), null);
        }
        assertThat(attribute(BUNDLE, "InSync")).isEqualTo(false);
        assertThat(attribute(BUNDLE, "LastErrorCode")).isEqualTo("EXPIRED");
        assertThat(attribute(BUNDLE, "FailureCount")).isEqualTo(1L);
    }

    @Test
    void theHostsNotesShowInTheStatusTheBeanAndEachReload() throws Exception {
        Bundle bundle = serving(authority.issue());
        assertThat(attribute(BUNDLE, "Listeners")).isNull();

        bundle.notes().setListeners(List.of("INTERNAL", "EXTERNAL"));
        bundle.notes().setUnreadableByHost(StoreKind.TRUST_STORE, "Set its type.");
        for (int i = 0; i < 2; i++) {
            bundle.notes().setNotFollowed(StoreKind.KEY_STORE, "It was\nread once.");
        }

        String reason = "It was\\u{a}read once.";
        assertThat(bundle.status().notFollowed()).isEqualTo(Map.of(StoreKind.KEY_STORE, reason));
        assertThat(logs.warnings()).filteredOn(line -> line.contains(reason)).hasSize(1);
        assertThat(attribute(BUNDLE, "Listeners")).isEqualTo("EXTERNAL,INTERNAL");
        assertThat(attribute(BUNDLE, "Followed")).isEqualTo(false);
        assertThat(attribute(BUNDLE, "NotFollowedReason")).isEqualTo("key store: " + reason);
        assertThat(attribute(BUNDLE, "ReadableByHost")).isEqualTo(false);
        assertThat(attribute(BUNDLE, "NotReadableReason")).isEqualTo("trust store: Set its type.");
        for (String name : List.of(BUNDLE, RELOADER)) {
            assertThat((CompositeData[]) server.invoke(new ObjectName(name), "reload", null, null))
                    .extracting(answer -> answer.get("notFollowedReason"))
                    .containsExactly(reason, null);
        }

        bundle.notes().setNotFollowed(StoreKind.KEY_STORE, null);
        assertThat(attribute(BUNDLE, "Followed")).isEqualTo(true);
    }

    @Test
    void theWindowIsWritableAndARefusalNeedsNoClassOfOurs() throws Exception {
        ObjectName name = new ObjectName(RELOADER);

        server.setAttribute(name, new Attribute("RefreshWindowMs", 1234L));
        assertThatThrownBy(() -> server.setAttribute(name, new Attribute("RefreshWindowMs", 5L)))
                .cause()
                .isExactlyInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("100 ms")
                .hasNoCause();
        reloader.demote();

        assertThat(reloader.refreshWindow()).isEqualTo(Duration.ofMillis(1234));
        assertThat(attribute(RELOADER, "RefreshWindowMs")).isEqualTo(1234L);
        assertThat(attribute(RELOADER, "Role")).isEqualTo("STANDBY");
        assertThat(attribute(RELOADER, "EventsWorking")).isEqualTo(true);
        assertThat((long) attribute(RELOADER, "LastCheckAgeMs")).isNotNegative();
    }

    @Test
    void anyNameIsQuotedAndEveryAttributeCanBeRead() throws Exception {
        String name = "a,b=\"c\":*\n";
        reloader.file(name, put("file", new byte[1])).register();
        reloader.bundle(name).trustStore(trust(authority)).register();

        for (String type : new String[] {"File", "Bundle"}) {
            ObjectName bean =
                    new ObjectName("io.storewatch:type=" + type + ",reloader=\"test\",name=" + ObjectName.quote(name));
            assertThat(server.getAttribute(bean, "Generation")).isEqualTo(1L);
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(bean).getAttributes()) {
                Object value = server.getAttribute(bean, attribute.getName());
                assertThat(value == null || value.getClass().getClassLoader() == null)
                        .isTrue();
            }
        }
    }

    @Test
    void aTakenNameGetsANumber() throws Exception {
        try (Reloader twin = Reloader.builder().name("test").fileEvents(false).build()) {
            twin.bundle("server").trustStore(trust(authority)).register();

            assertThat(attribute("io.storewatch:type=Reloader,name=\"test-2\"", "EventsWorking"))
                    .isEqualTo(false);
            assertThat(attribute("io.storewatch:type=Bundle,reloader=\"test-2\",name=\"server\"", "Serial"))
                    .isNull();
        }
        assertThat(attribute(RELOADER, "EventsWorking")).isEqualTo(true);
    }

    private Object attribute(String name, String attribute) throws Exception {
        return server.getAttribute(new ObjectName(name), attribute);
    }

    private static long[] counts(Meters meters) {
        return new long[] {
            meters.successes("key_store"),
            meters.successes("trust_store"),
            meters.failures("key_store"),
            meters.failures("trust_store")
        };
    }
}
