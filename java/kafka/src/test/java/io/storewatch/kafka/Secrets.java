package io.storewatch.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.OpenTypes;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.kafka.MountedSecret;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Callable;
import javax.management.MBeanServerConnection;
import javax.management.openmbean.CompositeData;

/** The Secrets of one bundle, and what its process says of them. Keys and trust may be in the same one. */
final class Secrets {
    private final MountedSecret keys;
    private final MountedSecret trust;
    private final Callable<MBeanServerConnection> jmx;

    Secrets(Path keyFolder, Path trustFolder, Authority authority, Callable<MBeanServerConnection> jmx)
            throws IOException {
        keys = new MountedSecret(keyFolder, SourcesTest.certManager(authority.issue(), authority));
        trust = trustFolder.equals(keyFolder)
                ? keys
                : new MountedSecret(trustFolder, Map.of("ca.crt", Stores.pem(authority)));
        this.jmx = jmx;
    }

    /** As cert-manager does, with no issuer in the chain and with the one authority beside it. */
    void renew(Authority authority) throws IOException {
        Identity issued = authority.issue();
        keys.update(SourcesTest.certManager(
                new Identity(issued.key(), issued.chain().subList(0, 1)), authority));
    }

    boolean hasOwnTrust() {
        return !trust.equals(keys);
    }

    void trust(Authority... authorities) throws IOException {
        trust.update(Map.of("ca.crt", Stores.pem(authorities)));
    }

    void revoke(Authority authority, Identity revoked) throws IOException {
        trust.update(Map.of("ca.crt", Stores.pem(authority), "ca.crl", authority.revoke(revoked)));
    }

    Object get(String attribute) throws Exception {
        return jmx.call().getAttribute(Channels.objectName(keys.folder()), attribute);
    }

    /** Waits until it has that issuer's certificate and just those authorities in service. */
    void await(Authority issuer, Authority... trusted) {
        Wait.until(() -> {
            assertThat(((CompositeData[]) get("Served"))[0].get("issuer"))
                    .as("the issuer of %s", this)
                    .isEqualTo(name(issuer));
            assertThat(OpenTypes.values(get("Trusted")))
                    .as("the authorities of %s", this)
                    .map(authority -> authority.get("subject"))
                    .containsExactlyInAnyOrderElementsOf(
                            Arrays.stream(trusted).map(Secrets::name).toList());
        });
    }

    String awaitHold() throws Exception {
        Wait.until(() -> assertThat(get("Held")).as("%s is held", this).isEqualTo(true));
        return (String) get("LastError");
    }

    @Override
    public String toString() {
        return keys.folder().toString();
    }

    private static String name(Authority authority) {
        return authority.certificate().getSubjectX500Principal().getName();
    }
}
