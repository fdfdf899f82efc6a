package io.storewatch.artemis;

import static io.storewatch.artemis.Site.PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.ChildJvm;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.ListServer;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.apache.activemq.artemis.core.remoting.impl.ssl.DefaultSSLContextFactory;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextFactory;
import org.bouncycastle.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Set-ups of {@code crlPath} that are easy to get wrong, each beside Artemis's own factory. */
class RevocationTest {
    private static final SSLContextFactory STOCK = new DefaultSSLContextFactory();
    private static final SSLContextFactory OURS = new ReloadingContextFactory();

    private final Authority root =
            Authority.selfSigned().subject("CN=root").serial(1).authority();

    @TempDir
    Path folder;

    /** The JVM reads its revocation properties once, so these run in one of their own. */
    public static void main(String[] arguments) throws Exception {
        RevocationTest test = new RevocationTest();
        test.folder = Path.of(arguments[0]);
        Authority root = test.root;
        if (Boolean.getBoolean("com.sun.security.enableCRLDP")) {
            // The file has no list of the leaves' issuer, so the JVM asks the distribution point.
            Authority other = Authority.create("other");
            try (ListServer point = new ListServer()) {
                AtomicReference<byte[]> list = new AtomicReference<>();
                String url = point.publish(list::get);
                Identity leaver = root.leaf().distributionPoint(url).issue();
                Identity good = root.leaf().distributionPoint(url).issue();
                list.set(root.revoke(leaver));
                test.assertBothAdmit(test.config(other.revoke(), root, other), List.of(good, leaver), true, false);
            }
        } else {
            Identity leaver = root.issue();
            test.assertBothAdmit(test.config(root.revoke(leaver), root), List.of(root.issue(), leaver), true, false);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"com.sun.security.enableCRLDP", "com.sun.net.ssl.checkRevocation"})
    void theJvmsOwnPropertiesHaveTheSameEffect(String property) {
        try (ChildJvm jvm = ChildJvm.of(RevocationTest.class.getName(), folder.toString())
                .options("-D" + property + "=true")
                .start()) {
            assertThat(jvm.awaitExit()).as(jvm.output()).isZero();
            assertThat(jvm.output()).doesNotContain("not followed");
        }
    }

    @Test
    void theListOfAnIntermediateThatIsNotInTheTrustStoreIsFollowed() throws Exception {
        Authority intermediate = root.intermediate("intermediate");
        List<Identity> clients = List.of(intermediate.issue(), intermediate.issue());
        SSLContextConfig config = config(Arrays.concatenate(earlier(root), earlier(intermediate)), root);
        assertBothAdmit(config, clients, true, true);

        writeLists(Arrays.concatenate(root.revoke(), intermediate.revoke(clients.get(1))));
        assertBothAdmit(config, clients, true, false);
    }

    @Test
    void aRevokedClientStaysOutWhenItsIssuersListVanishes() throws Exception {
        Authority other = Authority.create("other");
        List<Identity> clients = List.of(root.issue(), other.issue());
        SSLContextConfig config = config(Arrays.concatenate(earlier(root), other.revoke(clients.get(1))), root, other);
        assertBothAdmit(config, clients, true, false);

        writeLists(root.revoke());
        assertBothAdmit(config, clients, true, false);
    }

    @Test
    void revokingALeafWithTheRootsSerialShutsOutNobodyElse() throws Exception {
        Identity namesake = root.leaf().serial(1).issue();
        assertBothAdmit(config(root.revoke(namesake), root), List.of(root.issue(), namesake), true, false);
    }

    @Test
    void anIssuerWithoutAListIsAdmittedAndTheStartUpSaysSo() throws Exception {
        Authority other = Authority.create("other");
        SSLContextConfig config = config(root.revoke(), root, other);
        try (Logs logs = Logs.capture()) {
            assertThat(admitted(STOCK, config, List.of(other.issue()))).containsExactly(false);
            assertThat(admitted(OURS, config, List.of(other.issue()))).containsExactly(true);
            assertThat(logs.all()).anyMatch(line -> line.contains("no current list") && line.contains("admitted"));
        }
    }

    private void assertBothAdmit(SSLContextConfig config, List<Identity> clients, Boolean... expected)
            throws Exception {
        assertThat(admitted(STOCK, config, clients)).as("Artemis's own").containsExactly(expected);
        assertThat(admitted(OURS, config, clients)).as("ours").containsExactly(expected);
    }

    private List<Boolean> admitted(SSLContextFactory factory, SSLContextConfig config, List<Identity> clients)
            throws Exception {
        SSLContext server = factory.getSSLContext(config, Map.of());
        List<Boolean> verdicts = new ArrayList<>();
        for (Identity client : clients) {
            try {
                Tls.handshake(trustingAnybody(client), server, true);
                verdicts.add(true);
            } catch (SSLException refused) {
                verdicts.add(false);
            }
        }
        return verdicts;
    }

    /** The JVM's properties would otherwise have the client refuse the server. */
    private static SSLContext trustingAnybody(Identity client) throws SSLException {
        SslContext context = SslContextBuilder.forClient()
                .sslProvider(SslProvider.JDK)
                .keyManager(client.key(), client.chain())
                .trustManager(InsecureTrustManagerFactory.INSTANCE)
                .build();
        return ((JdkSslContext) context).context();
    }

    private SSLContextConfig config(byte[] lists, Authority... trusted) throws IOException {
        Site site = new Site(folder);
        return SSLContextConfig.builder()
                .keystorePath(
                        site.write("keys.p12", root.issue().pkcs12(PASSWORD)).toString())
                .keystorePassword(PASSWORD)
                .truststorePath(site.write("trust.jks", Stores.trustStore("JKS", PASSWORD, trusted))
                        .toString())
                .crlPath(writeLists(lists).toString())
                .build();
    }

    private Path writeLists(byte[] lists) {
        return Stores.replace(folder.resolve("lists.pem"), lists);
    }

    private static byte[] earlier(Authority issuer) {
        Instant issued = Instant.now().minus(Duration.ofHours(1));
        return issuer.revoke(issued, issued.plus(Duration.ofDays(1)));
    }
}
