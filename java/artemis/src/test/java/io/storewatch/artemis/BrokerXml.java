package io.storewatch.artemis;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** The {@code broker.xml} of a test, as an operator goes on editing it. Artemis's own scan never gets to see it. */
final class BrokerXml {
    static final String PLUGIN =
            "<broker-plugins><broker-plugin class-name=\"io.storewatch.artemis.StorewatchPlugin\"/></broker-plugins>";

    private final Map<String, String> acceptors = new LinkedHashMap<>();
    private final Map<String, String> sections = new LinkedHashMap<>();

    BrokerXml(String name, Path data) {
        element("name", name);
        element("configuration-file-refresh-period", "3600000");
        element("jmx-management-enabled", "false");
        element("max-disk-usage", "-1");
        element("journal-type", "NIO");
        element("journal-file-size", "1M");
        element("journal-directory", data + "/journal");
        element("bindings-directory", data + "/bindings");
        element("paging-directory", data + "/paging");
        element("large-messages-directory", data + "/large-messages");
    }

    BrokerXml element(String tag, String content) {
        return section(tag, "<" + tag + ">" + content + "</" + tag + ">");
    }

    /** Sets or replaces a piece of XML. */
    BrokerXml section(String key, String xml) {
        sections.put(key, xml);
        return this;
    }

    BrokerXml plain(String name, int port) {
        acceptors.put(name, "tcp://127.0.0.1:" + port + "?remotingThreads=1");
        return this;
    }

    BrokerXml tls(String name, int port, String parameters) {
        acceptors.put(name, "tcp://127.0.0.1:" + port + "?remotingThreads=1;sslEnabled=true;" + parameters);
        return this;
    }

    BrokerXml remove(String acceptor) {
        acceptors.remove(acceptor);
        return this;
    }

    /** Lets the role send to every address. */
    static String permission(String role) {
        return """
                <security-settings xmlns="urn:activemq:core">
                  <security-setting match="#"><permission type="send" roles="%s"/></security-setting>
                </security-settings>""".formatted(role);
    }

    @Override
    public String toString() {
        return """
                <configuration xmlns="urn:activemq" xmlns:xi="http://www.w3.org/2001/XInclude">
                <core xmlns="urn:activemq:core">
                %s
                <acceptors>
                %s
                </acceptors>
                </core>
                </configuration>
                """.formatted(
                String.join("\n", sections.values()),
                acceptors.entrySet().stream()
                        .map(each -> "<acceptor name=\"" + each.getKey() + "\">" + each.getValue() + "</acceptor>")
                        .collect(Collectors.joining("\n")));
    }
}
