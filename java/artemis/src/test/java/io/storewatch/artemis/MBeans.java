package io.storewatch.artemis;

import io.storewatch.fixtures.Unchecked;
import java.lang.management.ManagementFactory;
import java.util.List;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Reads the MBeans of this JVM. */
final class MBeans {
    private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();
    private static final String BUNDLE = "io.storewatch:type=Bundle,reloader=\"artemis\",name=";

    private MBeans() {}

    static Object bundle(String name, String attribute) {
        return Unchecked.get(() -> SERVER.getAttribute(new ObjectName(BUNDLE + ObjectName.quote(name)), attribute));
    }

    static Object broker(String name, String attribute) {
        return Unchecked.get(() -> SERVER.getAttribute(
                new ObjectName("io.storewatch:type=Broker,name=" + ObjectName.quote(name)), attribute));
    }

    static Object[] invoke(String bundle, String operation) {
        return Unchecked.get(() ->
                (Object[]) SERVER.invoke(new ObjectName(BUNDLE + ObjectName.quote(bundle)), operation, null, null));
    }

    static List<String> bundleNames() {
        return Unchecked.get(() -> SERVER.queryNames(new ObjectName(BUNDLE + "*"), null).stream()
                .map(name -> ObjectName.unquote(name.getKeyProperty("name")))
                .toList());
    }
}
