package io.storewatch.kafka;

import io.storewatch.internal.LogText;
import java.security.Security;
import java.util.Map;
import org.apache.kafka.common.config.SecurityConfig;
import org.apache.kafka.common.security.auth.SecurityProviderCreator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Honours {@code security.providers}, which Kafka leaves to the engine factory. */
final class SecurityProviders {
    private static final Logger LOG = LoggerFactory.getLogger(SecurityProviders.class);

    private SecurityProviders() {}

    /** As in Kafka, a creator that cannot be made is logged, ends the list and does not stop the start. */
    static void install(Map<String, ?> configs) {
        String creators = (String) configs.get(SecurityConfig.SECURITY_PROVIDERS_CONFIG);
        if (creators == null || creators.isBlank()) {
            return;
        }
        int position = 1;
        for (String name : creators.trim().split("\\s*,\\s*", 0)) {
            try {
                SecurityProviderCreator creator = Class.forName(name)
                        .asSubclass(SecurityProviderCreator.class)
                        .getConstructor()
                        .newInstance();
                creator.configure(configs);
                Security.insertProviderAt(creator.getProvider(), position++);
            } catch (ReflectiveOperationException | ClassCastException e) {
                LOG.error(
                        "{}: {} and the names after it are ignored. Name a SecurityProviderCreator on the class path.",
                        SecurityConfig.SECURITY_PROVIDERS_CONFIG,
                        LogText.escape(name),
                        e);
                return;
            }
        }
    }
}
