package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.Broker.INTERNAL;
import static io.storewatch.kafka.SharedBroker.EXTERNAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Meters;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.math.BigInteger;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedBroker.Resolver.class)
class RotationTest {
    private final SharedBroker shared;

    RotationTest(SharedBroker shared) {
        this.shared = shared;
    }

    @Test
    void everyNetworkThreadServesARotationThatCountsOnce() throws Exception {
        Meters meters = shared.broker.meters();
        long keys = meters.successes("key_store");
        long trust = meters.successes("trust_store");

        shared.renew(INTERNAL);

        // Connections go to the network threads in turn.
        BigInteger renewed = shared.served(INTERNAL);
        for (int connection = 0; connection < 4; connection++) {
            assertThat(shared.served(INTERNAL)).isEqualTo(renewed);
        }
        assertThat(meters.successes("key_store")).isEqualTo(keys + 1);
        assertThat(meters.successes("trust_store")).isEqualTo(trust);
    }

    @Test
    void aDamagedStoreStaysOutOfServiceAndCountsOnce() throws Exception {
        Meters meters = shared.broker.meters();
        long failures = meters.failures("key_store");
        BigInteger before = shared.served(EXTERNAL);

        byte[] whole = shared.authority.issue().pkcs12(StoreFiles.PASSWORD);
        Stores.replace(shared.stores(EXTERNAL).keyStore(), Arrays.copyOf(whole, whole.length / 2));

        shared.awaitRefusal(EXTERNAL, shared.stores(EXTERNAL).keyStore().toString());
        assertThat(shared.served(EXTERNAL)).isEqualTo(before);
        assertThat(shared.bundle(EXTERNAL, "InSync")).isEqualTo(false);
        shared.renew(EXTERNAL);
        assertThat(meters.failures("key_store")).isEqualTo(failures + 1);
    }

    @Test
    void theTrustStoreDecidesWhichClientsGetIn() throws Exception {
        Authority other = Authority.create("Other");
        BigInteger serial = shared.served(EXTERNAL);
        assertThatIOException().isThrownBy(() -> shared.served(EXTERNAL, other));

        shared.stores(EXTERNAL).trust(shared.authority, other);
        Wait.until(() -> assertThat(shared.served(EXTERNAL, other)).isEqualTo(serial));

        shared.stores(EXTERNAL).trust(shared.authority);
        Wait.until(() -> assertThatIOException().isThrownBy(() -> shared.served(EXTERNAL, other)));
        assertThat(shared.served(EXTERNAL)).isEqualTo(serial);
    }
}
