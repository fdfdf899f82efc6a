package io.storewatch.activemq;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import javax.xml.XMLConstants;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.transform.Source;
import javax.xml.transform.TransformerException;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.Schema;
import javax.xml.validation.SchemaFactory;
import org.apache.activemq.plugin.RuntimeConfigurationBroker;
import org.springframework.util.StringValueResolver;
import org.w3c.dom.Attr;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.w3c.dom.NamedNodeMap;
import org.w3c.dom.Node;
import org.w3c.dom.NodeList;
import org.w3c.dom.Text;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.helpers.DefaultHandler;

/**
 * A broker's XML without its comments and layout, and with no placeholder left in what ActiveMQ updates. It is never
 * changed, but a DOM is for one thread at a time.
 */
final class BrokerXml {
    static final String PLUGINS = "plugins";
    static final String NETWORK_CONNECTORS = "networkConnectors";
    static final String DESTINATION_POLICY = "destinationPolicy";
    static final String DESTINATIONS = "destinations";
    /** The children of {@code <broker>} that ActiveMQ updates, with access rules first. */
    static final List<String> RUNTIME_SECTIONS =
            List.of(PLUGINS, DESTINATION_POLICY, "destinationInterceptors", DESTINATIONS, NETWORK_CONNECTORS);
    /** The plug-ins that it updates. It cannot add or remove one. */
    static final List<String> RUNTIME_PLUGINS = List.of("simpleAuthenticationPlugin", "authorizationPlugin");

    private static final String SPRING = "http://www.springframework.org/schema/beans";

    private final Document document;

    private BrokerXml(Document document) {
        this.document = document;
    }

    /** The schema that ActiveMQ's updater holds the XML to. */
    static Schema schema() {
        try {
            return SchemaFactory.newDefaultInstance().newSchema(new Source[] {
                resource("/activemq.xsd"), resource("/org/springframework/beans/factory/xml/spring-beans.xsd")
            });
        } catch (SAXException e) {
            throw new IllegalStateException("The schema of ActiveMQ's XML cannot be read. Check its jars.", e);
        }
    }

    @SuppressWarnings("UnusedException") // The parser quotes the text at fault, which may be part of a password.
    static BrokerXml parse(byte[] bytes, Schema schema, StringValueResolver placeholders) throws IOException {
        Document document;
        try {
            document = parser().parse(new ByteArrayInputStream(bytes));
        } catch (SAXException e) {
            String place = e instanceof SAXParseException at
                    ? " at line " + at.getLineNumber() + ", column " + at.getColumnNumber()
                    : "";
            throw new IOException("it is not well-formed XML, or has a DOCTYPE," + place + ". Correct it.");
        }
        int brokers = brokers(document).getLength();
        if (brokers != 1) {
            throw new IOException("it has " + brokers + " <broker> elements. Give it exactly one.");
        }
        BrokerXml xml = new BrokerXml(document);
        try {
            schema.newValidator().validate(new DOMSource(xml.broker()));
        } catch (SAXException e) {
            throw new IOException("it does not fit ActiveMQ's schema (" + e.getMessage() + "). Correct it.", e);
        }
        dropLayout(document.getDocumentElement());
        for (String section : RUNTIME_SECTIONS) {
            for (Element entry : xml.entries(section)) {
                resolve(entry, placeholders);
            }
        }
        return xml;
    }

    static List<Element> children(Node parent) {
        List<Element> children = new ArrayList<>();
        for (Node child = parent.getFirstChild(); child != null; child = child.getNextSibling()) {
            if (child instanceof Element element) {
                children.add(element);
            }
        }
        return children;
    }

    static List<Element> named(String name, List<Element> elements) {
        return elements.stream()
                .filter(each -> name.equals(each.getLocalName()))
                .toList();
    }

    Element broker() {
        return (Element) brokers(document).item(0);
    }

    /** The children of {@code <broker>} with this name. The schema allows several. */
    List<Element> sections(String name) {
        return named(name, children(broker()));
    }

    /** The children of those. */
    List<Element> entries(String section) {
        return sections(section).stream()
                .flatMap(each -> children(each).stream())
                .toList();
    }

    /** The beans beside the broker. */
    List<Element> surroundings() {
        BrokerXml copy = copy();
        Element root = copy.document.getDocumentElement();
        if (root.isSameNode(copy.broker())) {
            return List.of();
        }
        remove(copy.broker());
        return children(root);
    }

    /** The network connectors that only Spring can build. ActiveMQ would start them without their own context. */
    List<Element> connectorsWithBeans() {
        return entries(NETWORK_CONNECTORS).stream()
                .filter(each -> each.hasAttribute("sslContext")
                        || each.getElementsByTagNameNS(SPRING, "*").getLength() > 0)
                .toList();
    }

    /** This broker with what ActiveMQ can take of one section of the other. */
    BrokerXml adopt(String section, BrokerXml other) {
        BrokerXml result = copy();
        if (section.equals(PLUGINS)) {
            // ActiveMQ pairs plug-ins by position: after an insertion it would read one kind as another.
            for (String name : RUNTIME_PLUGINS) {
                List<Element> ours = named(name, result.entries(PLUGINS));
                List<Element> theirs = named(name, other.entries(PLUGINS));
                if (ours.size() == 1 && theirs.size() == 1) {
                    result.replace(ours.get(0), theirs.get(0));
                }
            }
            return result;
        }
        result.sections(section).forEach(BrokerXml::remove);
        for (Element each : other.sections(section)) {
            result.broker().appendChild(result.document.importNode(each, true));
        }
        result.connectorsWithBeans().forEach(BrokerXml::remove);
        return result;
    }

    /** This, less the network connectors that the other does not have in the same form. */
    BrokerXml withOnlyConnectorsOf(BrokerXml other) {
        BrokerXml result = copy();
        List<Element> kept = other.entries(NETWORK_CONNECTORS);
        for (Element connector : result.entries(NETWORK_CONNECTORS)) {
            if (kept.stream().noneMatch(connector::isEqualNode)) {
                remove(connector);
            }
        }
        return result;
    }

    byte[] toBytes() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            TransformerFactory.newDefaultInstance()
                    .newTransformer()
                    .transform(new DOMSource(document.getDocumentElement()), new StreamResult(bytes));
        } catch (TransformerException e) {
            throw new IOException(e);
        }
        return bytes.toByteArray();
    }

    private BrokerXml copy() {
        return new BrokerXml((Document) document.cloneNode(true));
    }

    private void replace(Element ours, Element theirs) {
        ours.getParentNode().replaceChild(document.importNode(theirs, true), ours);
    }

    private static void remove(Node node) {
        node.getParentNode().removeChild(node);
    }

    private static NodeList brokers(Document document) {
        return document.getElementsByTagNameNS("*", "broker");
    }

    private static void dropLayout(Element element) {
        Node child = element.getFirstChild();
        while (child != null) {
            Node next = child.getNextSibling();
            if (child instanceof Element nested) {
                dropLayout(nested);
            } else if (child instanceof Text text && text.getData().isBlank()) {
                remove(text);
            }
            child = next;
        }
    }

    @SuppressWarnings("UnusedException") // Spring quotes the value, which may be a password.
    private static void resolve(Element element, StringValueResolver placeholders) throws IOException {
        NamedNodeMap attributes = element.getAttributes();
        for (int i = attributes.getLength() - 1; i >= 0; i--) {
            Attr attribute = (Attr) attributes.item(i);
            try {
                String value = placeholders.resolveStringValue(attribute.getValue());
                if (value == null) {
                    element.removeAttributeNode(attribute);
                } else {
                    attribute.setValue(value);
                }
            } catch (IllegalArgumentException e) {
                throw new IOException("a placeholder in " + element.getLocalName() + "/@" + attribute.getName()
                        + " has no value. Define its property.");
            }
        }
        for (Element child : children(element)) {
            resolve(child, placeholders);
        }
    }

    private static DocumentBuilder parser() {
        DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultNSInstance();
        factory.setIgnoringComments(true);
        try {
            factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
            factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
            DocumentBuilder parser = factory.newDocumentBuilder();
            // The default handler prints to standard error.
            parser.setErrorHandler(new DefaultHandler());
            return parser;
        } catch (ParserConfigurationException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Source resource(String name) {
        URL url = RuntimeConfigurationBroker.class.getResource(name);
        if (url == null) {
            throw new IllegalStateException(name + " is missing. Put activemq-spring and Spring on the class path.");
        }
        return new StreamSource(url.toExternalForm());
    }
}
