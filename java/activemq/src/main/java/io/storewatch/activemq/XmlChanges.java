package io.storewatch.activemq;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.XMLConstants;
import org.w3c.dom.Element;
import org.w3c.dom.NamedNodeMap;
import org.w3c.dom.Node;

/** Names the edits that ActiveMQ passes over without a word. It gives names alone, since a value may be a password. */
final class XmlChanges {
    private static final List<String> NAMING_ATTRIBUTES = List.of("id", "class", "queue", "topic", "physicalName");

    private XmlChanges() {}

    static boolean same(List<Element> these, List<Element> those) {
        return these.size() == those.size()
                && IntStream.range(0, these.size()).allMatch(i -> these.get(i).isEqualNode(those.get(i)));
    }

    /** The changes outside what ActiveMQ updates. */
    static Set<String> needingRestart(BrokerXml loaded, BrokerXml wanted) {
        Set<String> changes = new LinkedHashSet<>();
        Map<String, String> before = attributes(loaded.broker());
        Map<String, String> after = attributes(wanted.broker());
        for (String name : union(before.keySet(), after.keySet())) {
            if (!before.containsKey(name) || !before.get(name).equals(after.get(name))) {
                changes.add("broker/@" + name);
            }
        }
        changes.addAll(differing(XmlDocuments.children(loaded.broker()), XmlDocuments.children(wanted.broker())));
        changes.removeAll(BrokerXml.RUNTIME_SECTIONS);
        changes.addAll(plugins(loaded.entries(BrokerXml.PLUGINS), wanted.entries(BrokerXml.PLUGINS)));
        if (!same(loaded.connectorsWithBeans(), wanted.connectorsWithBeans())) {
            changes.add("a networkConnector with a bean in it");
        }
        changes.addAll(differing(loaded.surroundings(), wanted.surroundings()));
        return changes;
    }

    /** The changes that ActiveMQ will try to apply, and may or may not succeed with. It takes any list of users. */
    static Set<String> untried(BrokerXml applied, BrokerXml wanted) {
        Set<String> changes = new LinkedHashSet<>();
        for (String section : BrokerXml.RUNTIME_SECTIONS) {
            changes.addAll(differing(
                    applied.entries(section), applied.adopt(section, wanted).entries(section)));
        }
        changes.removeIf(label -> label.startsWith("simpleAuthenticationPlugin"));
        return changes;
    }

    /** The changes within a section that ActiveMQ updates, which it neither applies nor reports. */
    static Set<String> overlooked(String section, BrokerXml before, BrokerXml after) {
        if (!section.equals(BrokerXml.DESTINATIONS) && !section.equals(BrokerXml.DESTINATION_POLICY)) {
            return Set.of();
        }
        Set<String> changes = new LinkedHashSet<>();
        removals("", before.sections(section), after.sections(section), changes);
        if (!same(defaultPolicies(before), defaultPolicies(after))) {
            changes.add(section + "/policyMap/defaultEntry");
        }
        return changes;
    }

    private static Set<String> plugins(List<Element> loaded, List<Element> wanted) {
        Set<String> changes = new LinkedHashSet<>();
        for (String label : differing(loaded, wanted)) {
            boolean updated = BrokerXml.RUNTIME_PLUGINS.stream()
                    .filter(name -> label.equals(name) || label.startsWith(name + "["))
                    .anyMatch(name -> BrokerXml.named(name, loaded).size() == 1
                            && BrokerXml.named(name, wanted).size() == 1);
            if (!updated) {
                changes.add("plugins/" + label);
            }
        }
        if (changes.isEmpty() && !labels(loaded).equals(labels(wanted))) {
            changes.add("the order of plugins");
        }
        return changes;
    }

    private static void removals(String path, List<Element> before, List<Element> after, Set<String> found) {
        Map<String, List<Element>> remaining = byLabel(after);
        for (Element element : before) {
            String here = path + label(element);
            if (!remaining.containsKey(label(element))) {
                found.add("the removal of " + here);
                continue;
            }
            Element counterpart = remaining.get(label(element)).get(0);
            for (String name : attributes(element).keySet()) {
                if (!counterpart.hasAttribute(name)) {
                    found.add("the removal of " + here + "/@" + name);
                }
            }
            removals(here + "/", XmlDocuments.children(element), XmlDocuments.children(counterpart), found);
        }
    }

    private static List<Element> defaultPolicies(BrokerXml xml) {
        return xml.entries(BrokerXml.DESTINATION_POLICY).stream()
                .flatMap(map -> BrokerXml.named("defaultEntry", XmlDocuments.children(map)).stream())
                .collect(Collectors.toList());
    }

    private static List<String> differing(List<Element> these, List<Element> those) {
        Map<String, List<Element>> before = byLabel(these);
        Map<String, List<Element>> after = byLabel(those);
        return union(before.keySet(), after.keySet()).stream()
                .filter(label -> !same(before.getOrDefault(label, List.of()), after.getOrDefault(label, List.of())))
                .collect(Collectors.toList());
    }

    private static Map<String, List<Element>> byLabel(List<Element> elements) {
        return elements.stream().collect(Collectors.groupingBy(XmlChanges::label));
    }

    private static List<String> labels(List<Element> elements) {
        return elements.stream().map(XmlChanges::label).collect(Collectors.toList());
    }

    /** Such as {@code policyEntry[queue=orders]}. */
    private static String label(Element element) {
        return element.getLocalName()
                + NAMING_ATTRIBUTES.stream()
                        .filter(element::hasAttribute)
                        .findFirst()
                        .map(name -> "[" + name + "=" + element.getAttribute(name) + "]")
                        .orElse("");
    }

    private static Map<String, String> attributes(Element element) {
        Map<String, String> values = new TreeMap<>();
        NamedNodeMap attributes = element.getAttributes();
        for (int i = 0; i < attributes.getLength(); i++) {
            Node attribute = attributes.item(i);
            if (!XMLConstants.XMLNS_ATTRIBUTE_NS_URI.equals(attribute.getNamespaceURI())) {
                values.put(attribute.getNodeName(), attribute.getNodeValue());
            }
        }
        return values;
    }

    private static Set<String> union(Set<String> these, Set<String> those) {
        return Stream.concat(these.stream(), those.stream()).collect(Collectors.toCollection(TreeSet::new));
    }
}
