package io.storewatch.recipes;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.Store;
import java.nio.file.Path;

/** The bundle that the other recipes start from. */
final class Bundles {
    private Bundles() {}

    static Bundle register(Reloader reloader, Path folder) {
        return reloader.bundle("internal")
                .keyStore(Store.at(folder.resolve("tls.pem")))
                .trustStore(Store.at(folder.resolve("ca.pem")))
                .revocationList(Store.at(folder.resolve("ca.crl")))
                .disconnect(true)
                .register();
    }
}
