package io.storewatch.activemq;

import static io.storewatch.activemq.LaunchedBroker.USERS;
import static io.storewatch.activemq.LaunchedBroker.XML;
import static io.storewatch.activemq.Site.AUTHORITY;
import static io.storewatch.activemq.Site.CLIENT;
import static io.storewatch.activemq.Site.STORE_PASSWORD;
import static io.storewatch.activemq.Site.USER_PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.storewatch.activemq.LaunchedBroker.Step;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Tls;
import java.nio.file.Path;
import org.awaitility.core.TerminalFailureException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Each kind of edit, made while a broker waits under the real launcher. One process goes through them all, and is
 * promoted and demoted for each. A stock broker is the control, and must fail every one.
 */
@Tag("deployment")
@ParameterizedClass
@EnumSource(StandbyEditsTest.Deployment.class)
class StandbyEditsTest {
    static final String READ_ONLY = "<authorizationPlugin><map><authorizationMap><authorizationEntries>"
            + "<authorizationEntry queue=\">\" read=\"users\" write=\"nobody\" admin=\"users\"/>"
            + "</authorizationEntries></authorizationMap></map></authorizationPlugin>";

    private static LaunchedBroker broker;

    /** The lock is let go either right after an edit, or once the standby has been built again. */
    enum Deployment {
        FILE_LOCK(Installation.V6_3, false, false),
        JDBC_LEASE(Installation.V6_3, true, true),
        FILE_LOCK_ON_5_18_AND_JAVA_11(Installation.V5_18, false, true),
        JDBC_LEASE_ON_5_19_AND_JAVA_11(Installation.V5_19, true, false),
        STOCK(Installation.V6_3, false, false);

        final Installation installation;
        final boolean jdbc;
        final boolean waitsForRebuild;

        Deployment(Installation installation, boolean jdbc, boolean waitsForRebuild) {
            this.installation = installation;
            this.jdbc = jdbc;
            this.waitsForRebuild = waitsForRebuild;
        }
    }

    @Parameter
    Deployment deployment;

    @BeforeParameterizedClassInvocation
    static void install(Deployment deployment, @TempDir Path root) throws Exception {
        SharedStore store = deployment.jdbc ? new SharedStore.Database(root) : new SharedStore.Folder(root);
        broker = new LaunchedBroker(root, "b", deployment.installation, store, deployment == Deployment.STOCK);
    }

    @AfterParameterizedClassInvocation
    static void remove() throws Exception {
        broker.close();
        broker.store.close();
    }

    @Test
    void theConsoleIsOpenOnlyOnAPrimary() throws Exception {
        standby(b -> {});
        check("open on the standby", b -> {
            boolean openOnStandby = Ports.isOpen(b.consolePort);
            b.promote("alice");
            assertThat(openOnStandby).as("open on the standby").isFalse();
            b.await(() -> Ports.isOpen(b.consolePort));
            b.demote();
            assertThat(Ports.isOpen(b.consolePort)).as("open after demotion").isFalse();
        });
    }

    @Test
    void transportConnectorsAreAsOnDisk() throws Exception {
        int added = Ports.free();
        standby(b -> {});
        edit(b -> b.edit(
                XML,
                "<transportConnector name=\"plain\" uri=\"stomp://127.0.0.1:${plain.port}\"/>",
                Stomp.connector(added),
                "${ssl.port}?needClientAuth=true",
                "${ssl.port}"));
        broker.promote("alice");
        check("the removed port is open", b -> {
            assertThat(Ports.isOpen(b.plainPort)).as("the removed port is open").isFalse();
            assertThat(Stomp.login(Tls.context(CLIENT, AUTHORITY), added, "alice")
                            .admitted())
                    .isTrue();
            assertThat(Stomp.login(Tls.context(null, AUTHORITY), b.sslPort, "alice")
                            .admitted())
                    .isTrue();
        });
    }

    @Test
    void anAddedPluginIsApplied() throws Exception {
        standby(b -> {});
        edit(b -> b.edit(XML, USERS, USERS + READ_ONLY));
        broker.promote("alice");
        check(
                "to be false",
                b -> assertThat(Stomp.maySend(Tls.context(CLIENT, AUTHORITY), b.sslPort, "alice"))
                        .isFalse());
    }

    @Test
    void aUserRemovedFromAnImportedFileIsRefused() throws Exception {
        standby(b -> b.edit(
                XML, USERS, "<ref xmlns=\"http://www.springframework.org/schema/beans\" bean=\"importedUsers\"/>"));
        edit(b -> b.edit("users.xml", "username=\"alice\"", "username=\"carol\""));
        check("to be false", b -> assertThat(b.promote("alice").admitted()).isFalse());
        assertThat(broker.admits("bob")).isTrue();
    }

    @Test
    void aKeyStoreThatChangesWithItsPasswordIsServed() throws Exception {
        Identity renewed = AUTHORITY.issue();
        standby(b -> {});
        edit(b -> {
            b.write("broker.p12", renewed.pkcs12("new-secret"));
            b.edit("credentials.properties", STORE_PASSWORD, "new-secret");
        });
        check(
                "but was: " + broker.identity.serial(),
                b -> assertThat(b.promote("alice").serial()).isEqualTo(renewed.serial()));
    }

    @Test
    void aUserRemovedFromJaasIsRefusedByAFormerPrimary() throws Exception {
        standby(b -> b.edit(XML, USERS, "<jaasAuthenticationPlugin configuration=\"activemq\"/>"));
        assertThat(broker.promote("alice").admitted()).isTrue();
        broker.demote();
        broker.write("users.properties", "bob=" + USER_PASSWORD + "\n");
        check("to be false", b -> assertThat(b.promote("alice").admitted()).isFalse());
        assertThat(broker.admits("bob")).isTrue();
    }

    @Test
    void aPrimaryWithJunkInItsKeyStoreWaitsOnTheLastGoodOne() throws Exception {
        standby(b -> {});
        broker.promote("alice");
        broker.write("broker.p12", "junk");
        check("the JVM has ended", b -> {
            b.demote();
            assertThat(b.promote("alice").serial()).isEqualTo(b.identity.serial());
            b.await(() -> b.status("NotReadyReason") instanceof String reason && reason.contains("broker.p12"));
        });
    }

    @Test
    void aPrimaryWithBrokenXmlWaitsOnTheLastGoodEdit() throws Exception {
        standby(b -> {});
        broker.promote("alice");
        broker.edit(XML, "alice", "bob");
        broker.await(() -> deployment == Deployment.STOCK || broker.admits("bob"));
        broker.edit(XML, "</broker>", "");
        check("the JVM has ended", b -> {
            b.demote();
            assertThat(b.promote("alice").admitted()).isFalse();
            assertThat(b.admits("bob")).isTrue();
            assertThat(b.status("ReadyToPromote")).isEqualTo(false);
        });
    }

    /** Makes the broker wait, on the usual files with these changes. */
    private static void standby(Step changes) throws Exception {
        if (broker.isRunning()) {
            broker.store.releaseLock();
            broker.firstLogin("alice");
        } else {
            broker.close();
        }
        broker.restoreFiles();
        changes.run(broker);
        broker.demote();
    }

    private void edit(Step edit) throws Exception {
        if (deployment.waitsForRebuild) {
            broker.rebuiltAfter(edit);
        } else {
            edit.run(broker);
        }
    }

    private void check(String stockFailure, Step check) throws Exception {
        if (deployment == Deployment.STOCK) {
            assertThatThrownBy(() -> check.run(broker))
                    .isInstanceOfAny(AssertionError.class, TerminalFailureException.class)
                    .hasMessageContaining(stockFailure);
        } else {
            check.run(broker);
        }
    }
}
