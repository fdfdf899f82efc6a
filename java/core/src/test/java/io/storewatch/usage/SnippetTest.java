package io.storewatch.usage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.Store;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Link;
import io.storewatch.fixtures.ManualPage;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.invoke.MethodHandles;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs the examples of docs/java.md, in another package so that they see only what users see. */
class SnippetTest {
    private static final AtomicInteger COMPILED = new AtomicInteger();

    private final Authority authority = Authority.create("root");
    private final Identity identity = authority.issue();
    private final Identity leaked = authority.issue();
    private final List<KeyManager[]> installed = new CopyOnWriteArrayList<>();
    private final List<String> applied = new CopyOnWriteArrayList<>();
    private final Path root;
    private Bundle registered;

    @AutoClose
    private final Reloader reloader = Reloader.builder().build();

    SnippetTest(@TempDir Path root) throws IOException {
        this.root = root;
        write("etc/tls/server.p12", identity.pkcs12("secret"));
        write("etc/tls/server.password", "secret\n".getBytes(UTF_8));
        write("etc/tls/server.pem", identity.pem());
        write("etc/tls/ca.pem", Stores.pem(authority));
        write("etc/tls/ca.crl", authority.revoke(leaked));
        write("etc/app/users.properties", "alice".getBytes(UTF_8));
        write("run/secrets/tls/tls.key", identity.keyPem());
        write("run/secrets/tls/tls.crt", identity.chainPem());
        write("run/secrets/tls/ca.crt", Stores.pem(authority));
    }

    @Test
    void theFirstContextFollowsARenewal() throws Exception {
        String example = "SSLContext context =";
        assertThat(ManualPage.read("../README.md").block(example))
                .isEqualTo(ManualPage.read("java.md").block(example));
        List<?> made = (List<?>) run(example, "List.of(reloader, context)");

        try (Reloader own = (Reloader) made.get(0)) {
            Identity renewed = authority.issue();
            write("etc/tls/server.p12", renewed.pkcs12("secret"));
            own.reload();

            assertThat(servedTo(authority.issue(), (SSLContext) made.get(1))).isEqualTo(renewed.serial());
        }
    }

    @Test
    void aRefusedChangeIsNotInstalled() throws Exception {
        Bundle bundle = (Bundle) run("requireOurName(", "bundle");

        write("etc/tls/server.pem", authority.leaf().subject("CN=other").issue().pem());
        bundle.reload();

        assertThat(bundle.status().inSync()).isFalse();
        assertThat(installed).hasSize(1);
    }

    @Test
    void theFileIsAppliedAtThePromotion() throws Exception {
        assertThat(run("reloader.promote()", "isCurrent")).isEqualTo(true);
        assertThat(applied).containsExactly("alice");
    }

    @Test
    void eachWayToNameAStoreFindsTheAuthority() throws Exception {
        List<?> stores = (List<?>) run("Store.of(", "List.of(folder, file, joined, fixed)");

        for (int i = 0; i < stores.size(); i++) {
            Bundle bundle = reloader.bundle("store " + i)
                    .keyStore((Store) stores.get(i % 2))
                    .trustStore((Store) stores.get(2 + i / 2))
                    .register();
            assertThat(servedTo(authority.issue(), bundle.sslContext())).isEqualTo(identity.serial());
        }
    }

    @Test
    void aRevokedPeerIsTurnedAway() throws Exception {
        SSLContext context = (SSLContext) run(".revocationList(", "bundle.sslContext()");

        assertThat(servedTo(authority.issue(), context)).isEqualTo(identity.serial());
        assertThatIOException().isThrownBy(() -> servedTo(leaked, context));
    }

    @Test
    void anOpenConnectionIsPrinted() throws Exception {
        registered = (Bundle) run(".handover(", "bundle");
        SSLContext client = Tls.context(authority.issue(), authority);
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        PrintStream usual = System.out;

        try (Link link =
                Link.between(client.createSSLEngine(), registered.sslContext().createSSLEngine())) {
            assertThat(link.passesData()).isTrue();
            System.setOut(new PrintStream(printed, true, UTF_8));
            run("byAuthority()", "null");
        } finally {
            System.setOut(usual);
        }

        assertThat(printed.toString(UTF_8)).contains("CN=root has 1 open connections");
    }

    private BigInteger servedTo(Identity client, SSLContext server) throws IOException {
        return Tls.handshake(Tls.context(client, authority), server, true).serial();
    }

    private void write(String path, byte[] content) throws IOException {
        Files.createDirectories(root.resolve(path).getParent());
        Stores.replace(root.resolve(path), content);
    }

    /** Runs the block that contains the text, with the test's folder as the root, and then gives the expression. */
    private Object run(String containing, String result) throws Exception {
        String block = ManualPage.read("java.md").with("\"/", "\"" + root + "/").block(containing);
        String name = "Snippet" + COMPILED.incrementAndGet();
        String source = String.format(
                "package io.storewatch.usage; import io.storewatch.*; import java.nio.file.Path;"
                        + " import java.time.Duration; import java.util.List; import javax.net.ssl.SSLContext;"
                        + " class %s extends SnippetTest.Program { Object run() { %s return %s; } }",
                name, block, result);
        Path file = Files.writeString(root.resolve(name + ".java"), source);
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, null, errors, "-proc:none", file.toString());
        assertThat(status).as(errors.toString(UTF_8)).isZero();
        Class<?> compiled = MethodHandles.lookup().defineClass(Files.readAllBytes(root.resolve(name + ".class")));
        Program program = (Program) compiled.getDeclaredConstructor().newInstance();
        program.test = this;
        program.reloader = reloader;
        program.bundle = registered;
        program.bytes = Stores.pem(authority);
        return program.run();
    }

    /** What the examples take from the reader's own program. */
    abstract static class Program {
        SnippetTest test;
        Reloader reloader;
        Bundle bundle;
        byte[] bytes;

        abstract Object run();

        void requireOurName(KeyStore keys) throws KeyStoreException {
            X509Certificate leaf =
                    (X509Certificate) keys.getCertificate(keys.aliases().nextElement());
            if (!leaf.getSubjectX500Principal().getName().equals("CN=localhost")) {
                throw new KeyStoreException("it is not for localhost");
            }
        }

        void install(KeyManager[] managers) {
            test.installed.add(managers);
        }

        void apply(byte[] users) {
            test.applied.add(new String(users, UTF_8));
        }
    }
}
