package example;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.Store;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.KeyStoreException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Moves a good and then a bad store over store.p12 in the working folder, and throws unless only the good serves. */
public final class Rotate {
    private static final Path STORE = Path.of("store.p12");
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private Rotate() {}

    public static void main(String[] arguments) throws Exception {
        try (Reloader reloader = Reloader.builder().build()) {
            Bundle bundle = reloader.bundle("check")
                    .keyStore(Store.at(STORE).passwordFile(Path.of("password")))
                    .register();
            requireSubject(bundle, "CN=first");

            replace("second.p12", () -> bundle.current().number() == 2);
            requireSubject(bundle, "CN=second");

            replace("cut.p12", () -> bundle.status().failures() == 1);
            requireSubject(bundle, "CN=second");
        }
    }

    private static void replace(String name, BooleanSupplier effect) throws Exception {
        Files.move(Path.of(name), STORE, StandardCopyOption.ATOMIC_MOVE);
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!effect.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException(name + " had no effect");
            }
            Thread.sleep(10);
        }
    }

    private static void requireSubject(Bundle bundle, String expected) throws KeyStoreException {
        X509Certificate leaf = (X509Certificate) bundle.current().keyStore().getCertificate("server");
        String subject = leaf.getSubjectX500Principal().getName();
        if (!subject.equals(expected)) {
            throw new IllegalStateException(subject + " is in service, and not " + expected);
        }
    }
}
