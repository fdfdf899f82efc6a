package io.storewatch.internal;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns of a host's TLS ports that its adapter cannot reach, and that only the agent can make follow their files. */
public final class OtherPorts {
    private static final Logger LOG = LoggerFactory.getLogger("io.storewatch");
    private static final String JMX = "com.sun.management.jmxremote.";
    private static final Set<String> WARNED = ConcurrentHashMap.newKeySet();
    private static final AtomicBoolean LOOKED_AT_JMX = new AtomicBoolean();

    private OtherPorts() {}

    /**
     * Warns once of the files that the agent does not follow.
     *
     * @param port the start of a sentence, such as "The web console"
     * @param files its stores, among which null stands for one that is not set
     */
    public static void warn(String port, Collection<String> files) {
        List<String> stale = files.stream()
                .filter(file -> file != null && !file.isBlank() && !file.equals("NONE") && !isFollowed(file))
                .map(LogText::escape)
                .distinct()
                .collect(Collectors.toList());
        if (!stale.isEmpty() && WARNED.add(port + stale)) {
            LOG.warn(
                    "{} is not followed: it reads {} once, so a renewal needs a restart. To have it followed, start the"
                            + " JVM with -javaagent:storewatch-agent.jar={} (it follows PKCS12 and JKS files).",
                    port,
                    String.join(" and ", stale),
                    String.join(",", stale));
        }
    }

    /** Warns if the JVM was started with a JMX port that uses TLS. */
    public static void warnOfJmx() {
        if (LOOKED_AT_JMX.getAndSet(true)) {
            return;
        }
        Properties settings = read(System.getProperty("com.sun.management.config.file"));
        System.getProperties()
                .stringPropertyNames()
                .forEach(name -> settings.setProperty(name, System.getProperty(name, "")));
        boolean usesTls = Boolean.parseBoolean(settings.getProperty(JMX + "ssl", "true"))
                || Boolean.parseBoolean(settings.getProperty(JMX + "registry.ssl"));
        if (settings.getProperty(JMX + "port") == null || !usesTls) {
            return;
        }
        String own = settings.getProperty(JMX + "ssl.config.file");
        Properties stores = own == null ? System.getProperties() : read(own);
        boolean mutual = Boolean.parseBoolean(settings.getProperty(JMX + "ssl.need.client.auth"));
        warn(
                "JMX over TLS",
                Arrays.asList(
                        stores.getProperty("javax.net.ssl.keyStore"),
                        mutual ? stores.getProperty("javax.net.ssl.trustStore") : null));
    }

    private static boolean isFollowed(String file) {
        try {
            return Agent.follows(Path.of(file.trim()));
        } catch (InvalidPathException e) {
            return false;
        }
    }

    private static Properties read(String file) {
        Properties properties = new Properties();
        // The JVM has drained a pipe, so a second read would wait for ever.
        if (file != null && new File(file).isFile()) {
            try (InputStream in = Files.newInputStream(Path.of(file))) {
                properties.load(in);
            } catch (IOException | IllegalArgumentException e) {
                LOG.debug("The settings of JMX cannot be read.", e);
            }
        }
        return properties;
    }
}
