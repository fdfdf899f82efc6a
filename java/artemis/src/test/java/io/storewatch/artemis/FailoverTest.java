package io.storewatch.artemis;

import static io.storewatch.artemis.Site.AUTHORITY;
import static io.storewatch.artemis.Site.PASSWORD;
import static io.storewatch.artemis.Site.served;
import static io.storewatch.artemis.Site.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Meters;
import io.storewatch.fixtures.Ports;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.math.BigInteger;
import java.net.ConnectException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.utils.PasswordMaskingUtil;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A primary and a backup on a shared store, in two JVMs, each with its own copy of the key store. */
class FailoverTest {
    private static final String PRIMARY = "<ha-policy><shared-store><primary>"
            + "<failover-on-shutdown>true</failover-on-shutdown></primary></shared-store></ha-policy>";
    private static final String BACKUP = "<ha-policy><shared-store><backup/></shared-store></ha-policy>";
    private static final String PLUGIN =
            "<broker-plugins><broker-plugin class-name=\"io.storewatch.artemis.StorewatchPlugin\"/></broker-plugins>";
    private static final String BACKUP_WAITS = "AMQ221109";

    private final Identity first = AUTHORITY.issue();
    private final Identity rotated = AUTHORITY.issue();
    private Path data;
    private Site primary;
    private Site backup;
    private int primaryPort;

    @BeforeEach
    void prepare(@TempDir Path root) throws IOException {
        data = root.resolve("data");
        primary = new Site(root.resolve("primary"));
        backup = new Site(root.resolve("backup"));
        primaryPort = primary.acceptor(primary.keyStore("broker.p12", first.pkcs12(PASSWORD)));
    }

    @Test
    void theJarAloneActivatesOnTheNewCertificateWithEventsOff() throws Exception {
        // The backup's connector loads the store long before its acceptor asks for it.
        String stores = backup.keyStore("broker.p12", first.pkcs12(PASSWORD)) + ";trustStorePath="
                + backup.write("cluster.pem", first.chainPem());
        int port = backup.acceptor(stores);
        String cluster = """
                <connectors>
                  <connector name="self">tcp://127.0.0.1:%d?sslEnabled=true;%s</connector>
                  <connector name="primary">tcp://127.0.0.1:%d?sslEnabled=true;%s</connector>
                </connectors>
                <cluster-connections>
                  <cluster-connection name="pair">
                    <connector-ref>self</connector-ref>
                    <static-connectors><connector-ref>primary</connector-ref></static-connectors>
                  </cluster-connection>
                </cluster-connections>
                """.formatted(port, stores, primaryPort, stores);
        EmbeddedActiveMQ active = Site.start(primary.xml(data, PRIMARY));
        try (ChildJvm waiting = ChildJvm.of(Site.class.getName(), backup.xml(data, BACKUP + cluster))
                .options("-Dsecurity.store.file.events.enable=false")
                .start()) {
            waiting.awaitLine(BACKUP_WAITS);
            waiting.awaitLine("bundle \"broker.p12\"");
            primary.write("broker.p12", rotated.pkcs12(PASSWORD));
            backup.write("broker.p12", rotated.pkcs12(PASSWORD));
            soon().until(() -> served(primaryPort), rotated.serial()::equals);
            assertThat(Ports.isOpen(port)).isFalse();

            FutureTask<BigInteger> firstServed = hammer(port);
            active.stop();
            assertThat(firstServed.get()).isEqualTo(rotated.serial());
            waiting.awaitLine("manual");
        } finally {
            active.stop();
        }
    }

    @Test
    void withThePluginABackupAlertsAndActivatesOnTheLastGoodStore() throws Exception {
        int port = backup.acceptor(
                "keyStorePath=" + backup.write("broker.p12", first.pkcs12(PASSWORD)) + ";keyStorePassword=ENC("
                        + PasswordMaskingUtil.getDefaultCodec().encode(PASSWORD) + ")");
        try (ChildJvm active =
                ChildJvm.of(Site.class.getName(), primary.xml(data, PRIMARY)).start()) {
            active.awaitLine(Site.ACCEPTOR_STARTED);
            EmbeddedActiveMQ waiting = Site.start(backup.xml(data, BACKUP + PLUGIN));
            try {
                soon().until(waiting.getActiveMQServer()::isStarted);
                assertThat(role()).isEqualToIgnoringCase("standby");
                long successes = Meters.local().successes("key_store");
                backup.write("broker.p12", rotated.pkcs12(PASSWORD));
                soon().until(() -> Meters.local().successes("key_store") > successes);

                long failures = Meters.local().failures("key_store");
                backup.write("broker.p12", AUTHORITY.leaf().expired().issue().pkcs12(PASSWORD));
                soon().until(() -> Meters.local().failures("key_store") > failures);
                assertThat(Ports.isOpen(port)).isFalse();

                FutureTask<BigInteger> firstServed = hammer(port);
                active.process().destroyForcibly();
                assertThat(firstServed.get()).isEqualTo(rotated.serial());
                assertThat(role()).isEqualToIgnoringCase("primary");
            } finally {
                waiting.stop();
            }
            assertThat(role()).isEqualToIgnoringCase("standby");
        }
    }

    private static FutureTask<BigInteger> hammer(int port) {
        FutureTask<BigInteger> firstServed = new FutureTask<>(() -> soon().pollInterval(Duration.ofMillis(5))
                .ignoreException(ConnectException.class)
                .until(() -> served(port), serial -> true));
        new Thread(firstServed, "hammer").start();
        return firstServed;
    }

    private static String role() throws JMException {
        return (String) ManagementFactory.getPlatformMBeanServer()
                .getAttribute(new ObjectName("io.storewatch:type=Reloader,name=\"artemis\""), "Role");
    }
}
