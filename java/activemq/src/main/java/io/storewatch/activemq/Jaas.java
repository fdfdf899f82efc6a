package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.NoSuchAlgorithmException;
import java.security.URIParameter;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.Configuration;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.security.JaasAuthenticationPlugin;
import org.apache.activemq.security.JaasDualAuthenticationPlugin;

/** JAAS's files, which the JVM and ActiveMQ cache for longer than a broker lives. */
final class Jaas {
    private static final String LOGIN_CONFIG = "java.security.auth.login.config";

    private Jaas() {}

    /** Returns {@code login.config}, if the broker uses JAAS and the JVM was given that file. */
    static Optional<Path> loginConfigOf(BrokerService broker) {
        return Optional.ofNullable(System.getProperty(LOGIN_CONFIG))
                .filter(name -> !domainsOf(broker).isEmpty())
                .map(name -> Path.of(name).toAbsolutePath())
                .filter(Files::exists);
    }

    /** Returns the files of users and groups that the broker's login modules name. */
    static Set<Path> userFilesOf(BrokerService broker, Path loginConfig) throws IOException {
        Configuration configuration;
        try {
            configuration = Configuration.getInstance("JavaLoginConfig", new URIParameter(loginConfig.toUri()));
        } catch (NoSuchAlgorithmException e) {
            throw new IOException(loginConfig + " is not a valid JAAS configuration. Correct it.", e);
        }
        Set<Path> files = new LinkedHashSet<>();
        for (String domain : domainsOf(broker)) {
            AppConfigurationEntry[] modules = configuration.getAppConfigurationEntry(domain);
            for (AppConfigurationEntry module : modules == null ? new AppConfigurationEntry[0] : modules) {
                Map<String, ?> options = module.getOptions();
                Object folder = options.containsKey("baseDir") ? options.get("baseDir") : loginConfig.getParent();
                options.keySet().stream()
                        .filter(ActiveMqInternals::namesJaasFile)
                        .map(option ->
                                Path.of(folder.toString(), options.get(option).toString()))
                        .forEach(file -> files.add(file.toAbsolutePath()));
            }
        }
        return files;
    }

    /** Has the next login read the users, and {@code login.config} too, as a JVM that was just started would. */
    static void forgetAll(BrokerService broker) {
        forgetUsers();
        if (loginConfigOf(broker).isPresent()) {
            try {
                Configuration.getConfiguration().refresh();
            } catch (SecurityException e) {
                LOG.error("JAAS's login.config cannot be read. If it was read before, that content stays in force.", e);
            }
        }
    }

    /** Returns whether it could be done. */
    static boolean forgetUsers() {
        try {
            ActiveMqInternals.forgetJaasUsers();
            return true;
        } catch (ReflectiveOperationException | LinkageError e) {
            LOG.error("JAAS's cached users cannot be cleared. Set reload=true on its login modules.", e);
            return false;
        }
    }

    private static List<String> domainsOf(BrokerService broker) {
        List<String> domains = new ArrayList<>();
        SpringBrokers.pluginsOf(broker, JaasAuthenticationPlugin.class)
                .forEach(plugin -> domains.add(plugin.getConfiguration()));
        SpringBrokers.pluginsOf(broker, JaasDualAuthenticationPlugin.class)
                .forEach(plugin -> domains.add(plugin.getSslConfiguration()));
        return domains;
    }
}
