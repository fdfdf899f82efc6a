package io.storewatch.artemis;

import java.util.Comparator;
import java.util.ServiceLoader;
import org.apache.activemq.artemis.spi.core.remoting.ssl.OpenSSLContextFactory;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextFactory;

/** The factories that Artemis would have chosen without this jar. */
final class Factories {
    private static SSLContextFactory jdk;
    private static OpenSSLContextFactory openSsl;

    private Factories() {}

    static synchronized SSLContextFactory jdk() {
        if (jdk == null) {
            jdk = displaced(SSLContextFactory.class);
        }
        return jdk;
    }

    static synchronized OpenSSLContextFactory openSsl() {
        if (openSsl == null) {
            openSsl = displaced(OpenSSLContextFactory.class);
        }
        return openSsl;
    }

    private static <T extends Comparable<T>> T displaced(Class<T> service) {
        return ServiceLoader.load(service, service.getClassLoader()).stream()
                .filter(provider -> !provider.type().getPackageName().equals(Factories.class.getPackageName()))
                .map(ServiceLoader.Provider::get)
                .max(Comparator.naturalOrder())
                .orElseThrow(() -> new IllegalStateException("Artemis's own " + service.getSimpleName()
                        + " is not registered. When merging jars, merge their META-INF/services too."));
    }
}
