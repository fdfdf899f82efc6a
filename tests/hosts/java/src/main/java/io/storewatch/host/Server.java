package io.storewatch.host;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** The smallest TLS server on storewatch. tests/hosts/run describes its environment. */
public final class Server {
    private Server() {}

    public static void main(String[] arguments) throws IOException {
        Store keys = Store.at(setting("KEY_STORE").map(Path::of).orElseThrow(() -> new IOException("set KEY_STORE")))
                .keyFile(setting("KEY_FILE").map(Path::of).orElse(null))
                .password(setting("STORE_PASSWORD").map(String::toCharArray).orElse(null));
        Optional<Store> trust = setting("TRUST_STORE").map(Path::of).map(Store::at);

        try (Reloader reloader = Reloader.builder().build()) {
            Bundle bundle = reloader.bundle("server")
                    .keyStore(keys)
                    .trustStore(trust.orElse(null))
                    .register();
            Greeter.serve(bundle.sslContext(), trust.isPresent());
        }
    }

    private static Optional<String> setting(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
    }
}
