package io.storewatch.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** The three files of a recipe, which start with two trusted authorities and nobody revoked. */
@Tag("deployment")
abstract class WithBundle {
    final Authority authority = Authority.create("kept");
    final Authority oldAuthority = Authority.create("old");
    final Authority newAuthority = Authority.create("new");
    final Identity first = authority.issue();
    private final Deque<AutoCloseable> toClose = new ArrayDeque<>();

    @TempDir
    Path folder;

    Bundle bundle;

    @BeforeEach
    void writeFiles() {
        Stores.replace(folder.resolve("tls.pem"), first.pem());
        Stores.replace(folder.resolve("ca.pem"), Stores.pem(authority, oldAuthority));
        Stores.replace(folder.resolve("ca.crl"), authority.revoke());
    }

    @AfterEach
    void closeAll() throws Exception {
        while (!toClose.isEmpty()) {
            toClose.pop().close();
        }
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        toClose.push(resource);
        return resource;
    }

    Bundle register() {
        bundle = Bundles.register(closeLater(Reloader.builder().build()), folder);
        return bundle;
    }

    Identity renew() {
        Identity renewed = authority.issue();
        install("tls.pem", renewed.pem());
        return renewed;
    }

    void replaceOldAuthority() {
        install("ca.pem", Stores.pem(authority, newAuthority));
    }

    void revoke(Identity peer) {
        install("ca.crl", authority.revoke(peer));
    }

    /** Revokes a peer that has an open connection, and waits until that has been cut off. */
    void revokeConnected(Identity peer) {
        revoke(peer);
        await().atMost(Duration.ofMinutes(1)).until(() -> cutOff() > 0);
    }

    long cutOff() {
        return bundle.status().peers().disconnected();
    }

    /** JSSE tells of a socket's handshake on a thread of its own. */
    void awaitOpenConnections(long count) {
        await().atMost(Duration.ofMinutes(1))
                .until(() -> bundle.status().peers().byAuthority().stream()
                                .mapToLong(peers -> peers.openConnections())
                                .sum()
                        == count);
    }

    private void install(String name, byte[] content) {
        Stores.replace(folder.resolve(name), content);
        bundle.reload();
        assertThat(bundle.status().inSync()).isTrue();
    }
}
