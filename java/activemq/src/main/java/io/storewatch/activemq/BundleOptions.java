package io.storewatch.activemq;

import io.storewatch.Bundle;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** The properties of a {@link ReloadingSslContext} that switch on a feature of its bundle. All are off by default. */
final class BundleOptions {
    boolean strict;
    boolean strictRevocation;
    String lastGoodDir;
    Duration handover = Duration.ZERO;
    boolean disconnect;

    Bundle.Builder applyTo(Bundle.Builder builder) throws IOException {
        return builder.strict(strict)
                .strictRevocation(strictRevocation)
                .lastGoodDir(lastGoodDir == null ? null : StoreLocations.file(lastGoodDir))
                .handover(handover)
                .disconnect(disconnect);
    }

    boolean anyIsOn() {
        return !values().equals(new BundleOptions().values());
    }

    /** Returns a copy to compare with. */
    List<Object> values() {
        return Arrays.asList(strict, strictRevocation, lastGoodDir, handover, disconnect);
    }
}
