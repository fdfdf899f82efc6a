package io.storewatch.activemq;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import javax.xml.XMLConstants;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.transform.TransformerException;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import org.springframework.util.StringValueResolver;
import org.w3c.dom.Attr;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.w3c.dom.NamedNodeMap;
import org.w3c.dom.Node;
import org.w3c.dom.Text;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.helpers.DefaultHandler;

/** Reads and writes Spring's XML files, keeping only what has a meaning. */
final class XmlDocuments {
    private XmlDocuments() {}

    /** Returns the document without its comments and layout. */
    @SuppressWarnings("UnusedException") // The parser quotes the text at fault, which may be part of a password.
    static Document parse(byte[] bytes) throws IOException {
        try {
            Document document = parser().parse(new ByteArrayInputStream(bytes));
            dropLayout(document.getDocumentElement());
            return document;
        } catch (SAXException e) {
            String place = e instanceof SAXParseException ? place((SAXParseException) e) : "";
            throw new IOException("it is not well-formed XML, or has a DOCTYPE," + place + ". Correct it.");
        }
    }

    static String place(SAXParseException e) {
        return " at line " + e.getLineNumber() + ", column " + e.getColumnNumber();
    }

    /**
     * Replaces the placeholders in and below the element.
     *
     * @return the places that have one with no value, which are left as they are
     */
    static Set<String> resolve(Element element, StringValueResolver placeholders) {
        Set<String> unresolved = new LinkedHashSet<>();
        NamedNodeMap attributes = element.getAttributes();
        for (int i = attributes.getLength() - 1; i >= 0; i--) {
            Attr attribute = (Attr) attributes.item(i);
            if (!resolve(attribute, placeholders, unset -> element.removeAttributeNode(attribute))) {
                unresolved.add(element.getLocalName() + "/@" + attribute.getName());
            }
        }
        for (Node child = element.getFirstChild(); child != null; child = child.getNextSibling()) {
            if (child instanceof Element) {
                unresolved.addAll(resolve((Element) child, placeholders));
            } else if (child instanceof Text && !resolve(child, placeholders, unset -> unset.setNodeValue(""))) {
                unresolved.add(element.getLocalName());
            }
        }
        return unresolved;
    }

    static List<Element> children(Node parent) {
        List<Element> children = new ArrayList<>();
        for (Node child = parent.getFirstChild(); child != null; child = child.getNextSibling()) {
            if (child instanceof Element) {
                children.add((Element) child);
            }
        }
        return children;
    }

    static void remove(Node node) {
        node.getParentNode().removeChild(node);
    }

    static byte[] toBytes(Document document) throws IOException {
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

    private static boolean resolve(Node node, StringValueResolver placeholders, Consumer<Node> unset) {
        String value;
        try {
            value = placeholders.resolveStringValue(node.getNodeValue());
        } catch (IllegalArgumentException e) {
            return false;
        }
        if (value == null) {
            unset.accept(node);
        } else {
            node.setNodeValue(value);
        }
        return true;
    }

    private static void dropLayout(Element element) {
        Node child = element.getFirstChild();
        while (child != null) {
            Node next = child.getNextSibling();
            if (child instanceof Element) {
                dropLayout((Element) child);
            } else if (child instanceof Text && child.getNodeValue().isBlank()) {
                remove(child);
            }
            child = next;
        }
    }

    private static DocumentBuilder parser() {
        DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
        factory.setNamespaceAware(true);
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
}
