package io.storewatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Logs;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import javax.net.ssl.SSLException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a reloader, a folder, an authority and the log. */
abstract class WithReloader {
    static final String PASSWORD = "changeit";

    final Authority authority = Authority.create("root");

    @TempDir
    Path folder;

    Reloader reloader;
    Logs logs;

    @BeforeEach
    void openReloader() {
        logs = Logs.capture();
        reloader = Reloader.builder().name("test").build();
    }

    @AfterEach
    void closeReloader() {
        reloader.close();
        logs.close();
    }

    Path put(String name, byte[] content) {
        return Stores.replace(folder.resolve(name), content);
    }

    /** A store at {@code keys}, opened by {@link #PASSWORD}. */
    Store keys(byte[] content) {
        return Store.at(put("keys", content)).password(PASSWORD.toCharArray());
    }

    /** A PEM store at {@code trust}. */
    Store trust(Authority... authorities) {
        return Store.at(put("trust", Stores.pem(authorities)));
    }

    Bundle serving(Identity identity) {
        return reloader.bundle("server")
                .keyStore(keys(identity.pem()))
                .trustStore(trust(authority))
                .register();
    }

    /** Replaces a file and waits for the file event to bring the next generation. */
    void rotate(Bundle bundle, String name, byte[] content) {
        long before = bundle.current().number();
        put(name, content);
        await(() -> bundle.current().number() > before);
    }

    BigInteger served(Bundle bundle) throws SSLException {
        return Tls.handshake(Tls.context(null, authority), bundle.sslContext(), false)
                .serial();
    }

    static void await(Callable<Boolean> condition) {
        Awaitility.await()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofMinutes(1))
                .until(condition);
    }

    static StorewatchException failure(ErrorCode code, ThrowingCallable call) {
        StorewatchException failure = catchThrowableOfType(StorewatchException.class, call);
        assertThat(failure).as("the expected %s", code).isNotNull();
        assertThat(failure.code()).as(failure.getMessage()).isEqualTo(code);
        return failure;
    }

    static List<ErrorCode> refusals(List<ReloadResult> results) {
        return results.stream()
                .flatMap(result -> result.error().stream())
                .map(StorewatchException::code)
                .toList();
    }
}
