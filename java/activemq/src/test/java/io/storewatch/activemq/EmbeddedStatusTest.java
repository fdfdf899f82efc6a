package io.storewatch.activemq;

import static io.storewatch.activemq.Site.AUTHORITY;
import static io.storewatch.activemq.Site.STORE_PASSWORD;
import static io.storewatch.activemq.Site.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.management.JMException;
import javax.management.ObjectName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The MBean of a broker that the application builds, and that therefore cannot be built again. */
class EmbeddedStatusTest {
    private Site site;

    @BeforeEach
    void prepare(@TempDir Path root) throws IOException {
        site = new Site(root, "embedded");
        // With JMX, ActiveMQ cannot stop a broker that it has not started.
        site.edit("advisorySupport", "useJmx=\"false\" advisorySupport");
    }

    @AfterEach
    void stop() throws Exception {
        site.close();
        soon().untilAsserted(() -> assertThat(Site.traces()).isEmpty());
    }

    @Test
    void aStandbyIsReadyOnlyWhileItsEditsAreSureToBeApplied() throws Exception {
        site.build();
        assertThat(status("Role")).isEqualTo("STANDBY");
        site.edit("alice", "bob", "<plugins>", "<plugins><!-- a comment -->");
        assertThat(notReady()).isNull();

        String connector = Stomp.connector(Ports.free());
        site.edit("<!-- transportConnectors -->", connector);
        assertThat(notReady()).contains("transportConnectors", "cannot be built again");
        site.edit(connector, "");
        assertThat(notReady()).isNull();

        site.edit("maxPageSize=\"100\"", "maxPageSize=\"100\" memoryLimit=\"10 mbytes\"");
        assertThat(notReady()).contains("policyMap");
        site.edit(" memoryLimit=\"10 mbytes\"", "", "${store.password}", "${store.pasword}");
        assertThat(notReady()).contains("has no value");
        site.edit("${store.pasword}", "${store.password}");
        site.credentials("user.password=user-secret\nstore.password=other-secret");
        assertThat(notReady()).contains("sslContext").doesNotContain("secret");
    }

    @Test
    void aStandbyWithABadStoreIsNotReady() throws Exception {
        site.build();
        Stores.replace(site.conf.resolve("broker.p12"), "junk".getBytes(UTF_8));
        soon().untilAsserted(() -> assertThat(notReady()).contains("broker.p12"));
        site.install(AUTHORITY.issue());
        soon().until(() -> notReady() == null);
    }

    @Test
    void aPrimaryNeedsARestartForAnImportedFileButNotForItsComments() throws Exception {
        String beans = """
                <beans xmlns="http://www.springframework.org/schema/beans"
                       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="
                       http://www.springframework.org/schema/beans
                       http://www.springframework.org/schema/beans/spring-beans.xsd">
                  <bean class="java.lang.String"><constructor-arg value="${greeting:hello}"/></bean>
                </beans>""";
        Path imported = Files.writeString(site.conf.resolve("more.xml"), beans);
        site.edit("</broker>", "</broker><import resource=\"more.xml\"/>");
        site.start();
        Stores.replace(imported, (beans + "<!-- a comment -->").getBytes(UTF_8));
        site.reloader().reload();
        assertThat(status("RestartReason")).isNull();

        site.credentials("user.password=user-secret\ngreeting=goodbye");
        site.reloader().reload();
        assertThat(status("Role")).isEqualTo("PRIMARY");
        assertThat(status("RestartReason")).contains("more.xml");
    }

    @Test
    void withoutReloadConfigurationAnEditOrAStoreThatIsNotFollowedIsStillReported() throws Exception {
        site.edit(
                "name=\"reloadConfiguration\" value=\"true\"",
                "name=\"reloadConfiguration\" value=\"false\"",
                ReloadingSslContext.class.getName(),
                "org.apache.activemq.spring.SpringSslContext");
        site.build();
        assertThat(notReady()).isNull();
        Stores.replace(site.conf.resolve("broker.p12"), AUTHORITY.issue().pkcs12(STORE_PASSWORD));
        site.edit("alice", "bob");
        assertThat(notReady()).contains("broker.p12", "activemq.xml", "reloadConfiguration is off");
    }

    private String notReady() throws JMException {
        site.reloader().reload();
        return status("NotReadyReason");
    }

    private static String status(String attribute) throws JMException {
        return (String) ManagementFactory.getPlatformMBeanServer()
                .getAttribute(new ObjectName("io.storewatch:type=Broker,name=\"embedded\""), attribute);
    }
}
