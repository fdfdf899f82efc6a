package io.storewatch.artemis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.storewatch.artemis.HostAssumptions.Server;
import java.io.ByteArrayInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.XMLConstants;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.core.config.DivertConfiguration;
import org.apache.activemq.artemis.core.config.TransformerConfiguration;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.config.impl.FileConfiguration;
import org.apache.activemq.artemis.core.config.impl.LegacyJMSConfiguration;
import org.apache.activemq.artemis.core.deployers.impl.FileConfigurationParser;
import org.apache.activemq.artemis.core.filter.impl.FilterImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.utils.ConfigurationHelper;
import org.apache.activemq.artemis.utils.XMLUtil;
import org.w3c.dom.Element;
import org.w3c.dom.NamedNodeMap;
import org.w3c.dom.Node;
import org.w3c.dom.NodeList;
import org.w3c.dom.Text;

/** One reading of {@code broker.xml}, the files that it includes, and the broker properties. It changes no broker. */
final class ConfigurationFiles {
    private final Element root;
    private final Element core;
    private final PropertyCollector properties = new PropertyCollector();
    private final Map<Section, String> texts = new TreeMap<>();

    /** When Artemis applies an edit of a section. */
    enum Applied {
        AT_RELOAD,
        AT_STARTUP,
        /** A new one is taken up at a reload, but whatever uses it keeps the one that it began with. */
        AT_FIRST_USE
    }

    /** A part of the configuration that is compared as a whole, named as an operator would look for it. */
    record Section(String name, Applied applied) implements Comparable<Section> {
        @Override
        public int compareTo(Section other) {
            return name.compareTo(other.name);
        }
    }

    /** Holds digests, so that no past password is kept. */
    record Digests(Map<Section, String> sections) {
        List<String> changedSince(Digests earlier, boolean reloadable) {
            return Stream.concat(sections.keySet().stream(), earlier.sections.keySet().stream())
                    .filter(section -> (section.applied() == Applied.AT_RELOAD) == reloadable)
                    .filter(section -> section.applied() != Applied.AT_FIRST_USE
                            || (sections.containsKey(section) && earlier.sections.containsKey(section)))
                    .filter(section -> !Objects.equals(sections.get(section), earlier.sections.get(section)))
                    .map(Section::name)
                    .distinct()
                    .sorted()
                    .toList();
        }
    }

    ConfigurationFiles(ActiveMQServer server, byte[] xml) throws Exception {
        root = XMLUtil.streamToElement(new ByteArrayInputStream(xml));
        core = elements(root.getElementsByTagName("core")).stream()
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("it has no <core> element"));
        properties.setSystemPropertyPrefix(server.getConfiguration().getSystemPropertyPrefix());
        properties.parseProperties(Server.propertiesLocation(server));

        List<Element> sections = elements(core.getChildNodes());
        sections.addAll(elements(root.getElementsByTagName("jms")));
        sections.forEach(element -> add("<" + element.getTagName() + ">", element.getTagName(), canonical(element)));
        elements(core.getElementsByTagName("security-setting-plugin"))
                .forEach(plugin -> add("<security-setting-plugin>", plugin.getTagName(), canonical(plugin)));
        properties.all.forEach((key, value) -> {
            String section = key.split("\\.", 2)[0];
            add("the broker property " + section, section, key + "=" + value + "\n");
        });
        addConnectorsInUse();
    }

    /** Comments, indentation and the order of sections make no difference to them. */
    Digests digests() throws NoSuchAlgorithmException {
        MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
        Map<Section, String> digests = new TreeMap<>();
        texts.forEach(
                (section, text) -> digests.put(section, HexFormat.of().formatHex(sha256.digest(text.getBytes(UTF_8)))));
        return new Digests(digests);
    }

    /** Checks the files as Artemis does when it starts, and returns their acceptors. */
    List<TransportConfiguration> parseAcceptors() throws Exception {
        XMLUtil.validate(core, new FileConfiguration().getSchema());
        for (String name : Server.PLUGIN_ELEMENTS) {
            elements(core.getElementsByTagName(name))
                    .forEach(element -> element.getParentNode().removeChild(element));
        }
        ConfigurationImpl configuration = new ConfigurationImpl();
        new FileConfigurationParser().parseMainConfig(core, configuration);
        for (Element jms : elements(root.getElementsByTagName("jms"))) {
            new LegacyJMSConfiguration(configuration).parseConfiguration(jms);
        }
        configuration.parsePrefixedProperties(properties.ofAcceptors, null);
        requireDistinctAddresses(configuration);
        for (DivertConfiguration divert : configuration.getDivertConfigurations()) {
            requireDeployable(divert);
        }
        return List.copyOf(configuration.getAcceptorConfigurations());
    }

    /** This and a bad divert pass the parser, and would end an activation half way. */
    private static void requireDistinctAddresses(ConfigurationImpl configuration) {
        Set<String> taken = new HashSet<>();
        for (TransportConfiguration acceptor : configuration.getAcceptorConfigurations()) {
            Map<String, Object> parameters = acceptor.getParams();
            String address = Endpoint.address(parameters);
            boolean listens = parameters.containsKey("port") && !address.endsWith(":0") && startsByItself(acceptor);
            if (listens && !taken.add(address)) {
                throw new IllegalArgumentException("two acceptors have the address " + address);
            }
        }
    }

    static boolean startsByItself(TransportConfiguration acceptor) {
        return ConfigurationHelper.getBooleanProperty("autoStart", true, acceptor.getParams());
    }

    @SuppressWarnings("UnusedException") // Only the root cause is shown, and it would not name the divert.
    private static void requireDeployable(DivertConfiguration divert) {
        try {
            FilterImpl.createFilter(divert.getFilterString());
            TransformerConfiguration transformer = divert.getTransformerConfiguration();
            if (transformer != null && transformer.getClassName() != null) {
                Class.forName(
                        transformer.getClassName(),
                        false,
                        Thread.currentThread().getContextClassLoader());
            }
        } catch (ActiveMQException | ClassNotFoundException e) {
            throw new IllegalArgumentException("the divert " + divert.getName() + " cannot be deployed: " + e);
        }
    }

    private void addConnectorsInUse() {
        Map<String, String> connectors = new TreeMap<>();
        elements(core.getElementsByTagName("connector"))
                .forEach(connector -> connectors.put(connector.getAttribute("name"), canonical(connector)));
        for (Element reference : elements(core.getElementsByTagName("connector-ref"))) {
            String name = reference.getTextContent().strip();
            texts.put(new Section("the connector " + name, Applied.AT_FIRST_USE), connectors.getOrDefault(name, ""));
        }
    }

    private void add(String name, String section, String text) {
        Applied applied = Server.isReloadable(section) ? Applied.AT_RELOAD : Applied.AT_STARTUP;
        texts.merge(new Section(name, applied), text, String::concat);
    }

    private static String canonical(Element element) {
        Map<String, String> attributes = new TreeMap<>();
        NamedNodeMap all = element.getAttributes();
        for (int i = 0; i < all.getLength(); i++) {
            Node attribute = all.item(i);
            // These come and go when an element moves into an included file.
            if (!attribute.getNodeName().startsWith(XMLConstants.XML_NS_PREFIX)) {
                attributes.put(attribute.getNodeName(), attribute.getNodeValue());
            }
        }
        StringBuilder text = new StringBuilder("<" + element.getTagName() + attributes + ">");
        for (Node child = element.getFirstChild(); child != null; child = child.getNextSibling()) {
            if (child instanceof Element inner) {
                text.append(canonical(inner));
            } else if (child instanceof Text content) {
                text.append(content.getData().strip());
            }
        }
        return text.append("</>").toString();
    }

    private static List<Element> elements(NodeList nodes) {
        List<Element> elements = new ArrayList<>();
        IntStream.range(0, nodes.getLength())
                .mapToObj(nodes::item)
                .filter(Element.class::isInstance)
                .forEach(node -> elements.add((Element) node));
        return elements;
    }

    /** Has Artemis find and read the broker properties, without applying them, which could start plug-ins. */
    @SuppressWarnings("serial") // It is never serialized.
    private static final class PropertyCollector extends ConfigurationImpl {
        private final Map<String, String> all = new TreeMap<>();
        private final Properties ofAcceptors = new InsertionOrderedProperties();

        @Override
        public void parsePrefixedProperties(Object target, String name, Properties read, String prefix) {
            String start = prefix == null ? "" : prefix;
            for (Map.Entry<Object, Object> property : read.entrySet()) {
                String key = property.getKey().toString();
                if (key.startsWith(start)) {
                    collect(key.substring(start.length()), property.getValue().toString());
                }
            }
        }

        private void collect(String key, String value) {
            all.put(key, value);
            if (key.startsWith("acceptorConfigurations.")) {
                ofAcceptors.put(key, value);
            }
        }
    }
}
