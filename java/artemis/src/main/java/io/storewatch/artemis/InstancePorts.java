package io.storewatch.artemis;

import io.storewatch.internal.OtherPorts;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.activemq.artemis.utils.XMLUtil;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/** Warns of the TLS ports of a broker instance that do not ask Artemis's factories: the web console's and JMX's. */
final class InstancePorts {
    private static final AtomicBoolean CHECKED = new AtomicBoolean();

    private InstancePorts() {}

    /** Looks once, as the launcher reads these files once. Never throws. */
    static void warnIfNotFollowed() {
        if (CHECKED.getAndSet(true)) {
            return;
        }
        OtherPorts.warnOfJmx();
        HostAssumptions.etcFolder().ifPresent(etc -> {
            elements(etc.resolve("bootstrap.xml"), "binding").forEach(InstancePorts::checkConsole);
            elements(etc.resolve("management.xml"), "connector").forEach(InstancePorts::checkJmx);
        });
    }

    /** With {@code sslAutoReload} the console follows its stores by itself. */
    private static void checkConsole(Element binding) {
        if (attribute(binding, "uri", "").startsWith("https:") && !isOn(binding, "sslAutoReload")) {
            String keys = attribute(binding, "keyStorePath", HostAssumptions.defaultConsoleKeyStore());
            String trust = isOn(binding, "clientAuth") ? attribute(binding, "trustStorePath", null) : null;
            OtherPorts.warn("The web console", Arrays.asList(keys, trust));
        }
    }

    private static void checkJmx(Element connector) {
        if (isOn(connector, "secured")) {
            OtherPorts.warn(
                    "The JMX connector of management.xml",
                    Arrays.asList(
                            attribute(connector, "key-store-path", null),
                            attribute(connector, "trust-store-path", null)));
        }
    }

    private static boolean isOn(Element element, String name) {
        return Boolean.parseBoolean(attribute(element, name, "false"));
    }

    private static String attribute(Element element, String name, String unset) {
        return element.hasAttribute(name) ? XMLUtil.replaceSystemPropsInString(element.getAttribute(name)) : unset;
    }

    private static List<Element> elements(Path file, String tag) {
        try (InputStream in = Files.newInputStream(file)) {
            NodeList found = XMLUtil.streamToElement(in).getElementsByTagName(tag);
            return IntStream.range(0, found.getLength())
                    .mapToObj(index -> (Element) found.item(index))
                    .toList();
        } catch (Exception | LinkageError e) {
            Log.LOG.debug("The ports of {} could not be looked up.", file, e);
            return List.of();
        }
    }
}
