package io.storewatch.activemq;

import static io.storewatch.activemq.XmlDocuments.children;
import static io.storewatch.activemq.XmlDocuments.remove;

import java.io.IOException;
import java.net.URL;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import javax.xml.transform.Source;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.Schema;
import javax.xml.validation.SchemaFactory;
import org.apache.activemq.plugin.RuntimeConfigurationBroker;
import org.springframework.util.StringValueResolver;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

/**
 * A broker's XML without its comments and layout, and with its placeholders resolved. It is never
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
    private final Set<String> unresolved;

    private BrokerXml(Document document, Set<String> unresolved) {
        this.document = document;
        this.unresolved = unresolved;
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

    /** Refuses a placeholder with no value in what ActiveMQ updates, which would take it for the value. */
    static BrokerXml parse(byte[] bytes, Schema schema, StringValueResolver placeholders) throws IOException {
        Document document = XmlDocuments.parse(bytes);
        int brokers = brokers(document).getLength();
        if (brokers != 1) {
            throw new IOException("it has " + brokers + " <broker> elements. Give it exactly one.");
        }
        Element broker = (Element) brokers(document).item(0);
        try {
            schema.newValidator().validate(new DOMSource(broker));
        } catch (SAXException e) {
            throw new IOException("it does not fit ActiveMQ's schema (" + e.getMessage() + "). Correct it.", e);
        }
        for (Element section : children(broker.cloneNode(true))) {
            if (RUNTIME_SECTIONS.contains(section.getLocalName())) {
                Collection<String> places = XmlDocuments.resolve(section, placeholders);
                if (!places.isEmpty()) {
                    throw new IOException(noValueIn(places));
                }
            }
        }
        return new BrokerXml(document, XmlDocuments.resolve(document.getDocumentElement(), placeholders));
    }

    static String noValueIn(Collection<String> places) {
        return "a placeholder in " + String.join(", ", places) + " has no value. Define its property.";
    }

    static List<Element> named(String name, List<Element> elements) {
        return elements.stream()
                .filter(each -> name.equals(each.getLocalName()))
                .collect(Collectors.toList());
    }

    /** The places that have a placeholder with no value. */
    Set<String> unresolved() {
        return unresolved;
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
                .collect(Collectors.toList());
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
                .collect(Collectors.toList());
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
        result.sections(section).forEach(XmlDocuments::remove);
        for (Element each : other.sections(section)) {
            result.broker().appendChild(result.document.importNode(each, true));
        }
        result.connectorsWithBeans().forEach(XmlDocuments::remove);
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
        return XmlDocuments.toBytes(document);
    }

    private BrokerXml copy() {
        return new BrokerXml((Document) document.cloneNode(true), unresolved);
    }

    private void replace(Element ours, Element theirs) {
        ours.getParentNode().replaceChild(document.importNode(theirs, true), ours);
    }

    private static NodeList brokers(Document document) {
        return document.getElementsByTagNameNS("*", "broker");
    }

    private static Source resource(String name) {
        URL url = RuntimeConfigurationBroker.class.getResource(name);
        if (url == null) {
            throw new IllegalStateException(name + " is missing. Put activemq-spring and Spring on the class path.");
        }
        return new StreamSource(url.toExternalForm());
    }
}
