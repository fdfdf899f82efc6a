package io.storewatch.benchmarks;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;

/** The files of one server. The stores are PKCS12 as the JVM writes it, which is also what keytool writes. */
record Folder(Path path) {
    static final String PASSWORD = "benchmark-password";

    static Folder create(Path parent, Authority authority) throws IOException {
        Folder folder = new Folder(Files.createTempDirectory(parent, "server"));
        Files.createDirectory(folder.keyStore().getParent());
        Files.write(folder.keyStore(), authority.issue().pkcs12(PASSWORD));
        Files.write(folder.trustStore(), Stores.trustStore("PKCS12", PASSWORD, authority));
        return folder;
    }

    Path keyStore() {
        return path.resolve("tls/server.p12");
    }

    Path trustStore() {
        return path.resolve("tls/trust.p12");
    }

    /** Writes the next key store outside the watched folder, so that the rename is all that a reloader sees. */
    void stage(Identity identity) throws IOException {
        // Unless it is synced, ext4 writes the file out inside the rename, and that is no reloader's time.
        Files.write(staged(), identity.pkcs12(PASSWORD), StandardOpenOption.CREATE, StandardOpenOption.SYNC);
    }

    /** Returns the time just before the rename. */
    long rotate() throws IOException {
        Path from = staged();
        Path to = keyStore();
        long start = System.nanoTime();
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
        return start;
    }

    private Path staged() {
        return path.resolve("next.p12");
    }
}
