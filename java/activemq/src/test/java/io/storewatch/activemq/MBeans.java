package io.storewatch.activemq;

import static org.assertj.core.api.Assertions.assertThat;

import io.storewatch.fixtures.Unchecked;
import java.lang.management.ManagementFactory;
import java.util.List;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Reads the MBeans of this JVM. */
final class MBeans {
    private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();

    private MBeans() {}

    /** An attribute of the one bundle that has this listener, which is how the command {@code status} finds it. */
    static Object bundle(String listener, String attribute) {
        List<ObjectName> bundles = SERVER.queryNames(name("io.storewatch:type=Bundle,*"), null).stream()
                .filter(bundle -> List.of(get(bundle, "Listeners").toString().split(", ?"))
                        .contains(listener))
                .toList();
        assertThat(bundles).as("the bundles of %s", listener).hasSize(1);
        return get(bundles.get(0), attribute);
    }

    static Object broker(String name, String attribute) {
        return get(name("io.storewatch:type=Broker,name=" + ObjectName.quote(name)), attribute);
    }

    private static Object get(ObjectName bean, String attribute) {
        return Unchecked.get(() -> SERVER.getAttribute(bean, attribute));
    }

    private static ObjectName name(String name) {
        return Unchecked.get(() -> new ObjectName(name));
    }
}
