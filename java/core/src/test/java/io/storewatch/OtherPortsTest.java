package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.ChildJvm;
import io.storewatch.internal.OtherPorts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** JMX over TLS is warned of, with the stores that the JVM gives it. */
@Tag("deployment")
class OtherPortsTest {
    private static final String JMX = "com.sun.management.jmxremote.";
    private static final String PORT = JMX + "port=9999";
    private static final String KEYS = "javax.net.ssl.keyStore=/etc/tls/jmx.p12";
    private static final String TRUST = "javax.net.ssl.trustStore=/etc/tls/ca.p12";

    /** Sets the properties once the JVM is up, so that no port is opened. */
    public static void main(String[] properties) {
        Stream.of(properties).map(text -> text.split("=", 2)).forEach(pair -> System.setProperty(pair[0], pair[1]));
        OtherPorts.warnOfJmx();
        OtherPorts.warnOfJmx();
    }

    @Test
    void tlsIsTheDefaultAndTrustCountsOnlyWithClientCertificates() {
        assertThat(output(PORT, KEYS, TRUST)).containsOnlyOnce("JMX over TLS").contains("reads /etc/tls/jmx.p12 once");
    }

    @Test
    void theSettingsMayBeInFiles(@TempDir Path folder) throws Exception {
        Path stores = Files.writeString(folder.resolve("ssl.properties"), KEYS + "\n" + TRUST);
        Path management = Files.writeString(
                folder.resolve("management.properties"),
                String.join("\n", PORT, JMX + "ssl.need.client.auth=true", JMX + "ssl.config.file=" + stores));

        assertThat(output("com.sun.management.config.file=" + management))
                .contains("=/etc/tls/jmx.p12,/etc/tls/ca.p12");
    }

    @Test
    void aPlainPortOrNoneIsNotWarnedOf() {
        assertThat(output(PORT, KEYS, JMX + "ssl=false") + output(KEYS)).isEmpty();
    }

    private static String output(String... properties) {
        try (ChildJvm jvm =
                ChildJvm.of(OtherPortsTest.class.getName(), properties).start()) {
            assertThat(jvm.awaitExit()).isZero();
            return jvm.output();
        }
    }
}
