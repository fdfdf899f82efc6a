package io.storewatch.kafka;

import io.storewatch.fixtures.ManualPage;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;

/** The examples of docs/kafka.md. A block of settings is known by the comment in its first line. */
final class Manual {
    static final String CONTROLLER = "# controller.properties";
    static final String BROKER = "# server.properties";
    static final String CLIENT = "# client.properties";
    static final String HANDOVER = "# A handover of ten minutes";
    static final ManualPage PAGE = ManualPage.read("kafka.md");

    private Manual() {}

    /** With every path moved under {@code root}. */
    static Map<String, String> settings(String title, Path root) throws IOException {
        Properties properties = new Properties();
        properties.load(new StringReader(
                PAGE.block(title).replace("/etc/", root + "/etc/").replace("/var/", root + "/var/")));
        Map<String, String> settings = new HashMap<>();
        properties.forEach((key, value) -> settings.put((String) key, (String) value));
        return settings;
    }
}
