package io.storewatch.benchmarks;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.Store;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.TlsServer;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.stream.Stream;

/** What a list of a million revoked certificates costs, when it is loaded and in each handshake. */
final class Revocations {
    private static final int ENTRIES = 1_000_000;
    private static final String COMMAND = "target/release/storewatch";

    private final Reloader reloader = Reloader.builder().build();
    private final Path keys;
    private final Path trust;
    private final Path list;

    private Revocations(Path parent, Authority authority, Identity revoked) throws IOException {
        Path folder = Files.createTempDirectory(parent, "revocations");
        Random random = new Random(1);
        Stream<BigInteger> serials = Stream.concat(
                Stream.of(revoked.serial()),
                Stream.generate(() -> new BigInteger(127, random)).limit(ENTRIES - 1));
        Instant now = Instant.now();
        keys = Files.write(folder.resolve("server.pem"), authority.issue().pem());
        trust = Files.write(folder.resolve("ca.pem"), Stores.pem(authority));
        list = Files.write(folder.resolve("ca.crl"), authority.revoke(now, now.plus(Duration.ofDays(1)), serials));
    }

    static void run(Path parent, Authority authority) throws Exception {
        Identity revoked = authority.issue();
        Revocations files = new Revocations(parent, authority, revoked);
        files.loading();
        files.handshakes(
                new Client(Tls.context(authority.issue(), authority)), new Client(Tls.context(revoked, authority)));
    }

    private void loading() throws Exception {
        Comparison turns = Comparison.of(
                () -> register("loaded", Store.at(list)).close(), this::check, Duration.ZERO, Duration.ofSeconds(10));
        Table.row("Loading a million revocations: in Java", "%.0f ms", turns.ownMillis());
        Table.row("Loading a million revocations: `storewatch check`", "%.0f ms", turns.peerMillis());
        turns.timeRow("Loading a million revocations: Java to the command", 1.5);
    }

    private void handshakes(Client client, Client revoked) throws Exception {
        try (TlsServer with = new TlsServer(register("with", Store.at(list)).sslContext(), true);
                TlsServer without = new TlsServer(register("without", null).sslContext(), true)) {
            if (isAdmitted(revoked, with) || !isAdmitted(revoked, without)) {
                throw new IllegalStateException("the list alone should turn the revoked client away");
            }
            Comparison turns = Comparison.of(
                    () -> client.handshake(with.port()),
                    () -> client.handshake(without.port()),
                    Duration.ofSeconds(10),
                    Duration.ofSeconds(10));
            Table.row("A mutual handshake: with a million revocations", "%.2f ms", turns.ownMillis());
            Table.row("A mutual handshake: with none", "%.2f ms", turns.peerMillis());
            turns.timeRow("A mutual handshake: a million revocations to none", 1.05);
        }
    }

    private Bundle register(String name, Store revocations) {
        return reloader.bundle(name)
                .keyStore(Store.at(keys))
                .trustStore(Store.at(trust))
                .revocationList(revocations)
                .register();
    }

    private void check() throws IOException, InterruptedException {
        Process command = new ProcessBuilder(
                        COMMAND, "check", "--key-store=" + keys, "--trust-store=" + trust, "--crl=" + list)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        if (command.waitFor() != 0) {
            throw new IllegalStateException(COMMAND + " refused the files");
        }
    }

    private static boolean isAdmitted(Client client, TlsServer server) {
        try {
            client.handshake(server.port());
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
