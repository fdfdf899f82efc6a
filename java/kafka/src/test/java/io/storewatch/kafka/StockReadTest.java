package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.StoreFiles.PASSWORD;
import static io.storewatch.kafka.Channels.attribute;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Stores;
import java.nio.file.Path;
import java.util.Map;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.pkcs.PKCS12PfxPduBuilder;
import org.bouncycastle.pkcs.jcajce.JcaPKCS12SafeBagBuilder;
import org.bouncycastle.pkcs.jcajce.JcePKCS12MacCalculatorBuilder;
import org.bouncycastle.util.Arrays;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A store that only storewatch can read is served, with a warning that lasts as long as it is. */
class StockReadTest {
    private final Authority authority = Authority.create("Authority");
    private final Identity identity = authority.leaf().keyAlgorithm("RSA").issue();

    @AutoClose
    private final Channels channels = new Channels();

    @AutoClose
    private final Logs logs = Logs.capture();

    @TempDir
    Path folder;

    @Test
    void aRenewalWithAPkcs1KeyIsWarnedOfUntilItIsConverted() throws Exception {
        Path file = Stores.replace(folder.resolve("key.pem"), identity.pem());
        channels.listener("EXTERNAL", Map.of("ssl.keystore.type", "PEM", "ssl.keystore.location", file.toString()));
        byte[] pkcs1 = PrivateKeyInfo.getInstance(identity.key().getEncoded())
                .parsePrivateKey()
                .toASN1Primitive()
                .getEncoded();

        Stores.replace(file, Arrays.concatenate(Stores.pemBlock("RSA PRIVATE KEY", pkcs1), identity.chainPem()));
        awaitWarning(file, "PKCS#8");

        Stores.replace(file, identity.pem());
        Wait.until(() -> assertThat(attribute(file, "ReadableByHost")).isEqualTo(true));
    }

    @Test
    void aPemFileWithTheTypeLeftAtItsDefault() {
        Path file = Stores.replace(folder.resolve("ca.pem"), Stores.pem(authority));

        channels.client(Map.of("ssl.truststore.location", file.toString()));

        awaitWarning(file, "set the type PEM");
    }

    @Test
    void aPkcs12TrustStoreThatMarksNothingAsTrusted() throws Exception {
        byte[] unmarked = new PKCS12PfxPduBuilder()
                .addData(new JcaPKCS12SafeBagBuilder(authority.certificate()).build())
                .build(
                        new JcePKCS12MacCalculatorBuilder().setProvider(new BouncyCastleProvider()),
                        PASSWORD.toCharArray())
                .getEncoded();
        Path file = Stores.replace(folder.resolve("ca.p12"), unmarked);

        channels.client(Map.of("ssl.truststore.location", file.toString(), "ssl.truststore.password", PASSWORD));

        awaitWarning(file, "finds 0 of its 1 certificates");
    }

    @Test
    void aFolder() {
        Stores.replace(folder.resolve("ca.pem"), Stores.pem(authority));

        channels.client(Map.of("ssl.truststore.location", folder.toString()));

        awaitWarning(folder, "it is a folder");
    }

    private void awaitWarning(Path bundle, String words) {
        Wait.until(() -> {
            assertThat(attribute(bundle, "ReadableByHost")).isEqualTo(false);
            assertThat((String) attribute(bundle, "NotReadableReason")).contains(words);
            assertThat(attribute(bundle, "InSync")).isEqualTo(true);
            assertThat(logs.warnings()).filteredOn(line -> line.contains(words)).hasSize(1);
        });
    }
}
