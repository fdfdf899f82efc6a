package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;
import static io.storewatch.internal.LogText.escape;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.broker.BrokerService;
import org.springframework.beans.factory.config.PlaceholderConfigurerSupport;
import org.springframework.context.ApplicationContext;
import org.springframework.core.io.Resource;
import org.springframework.util.StringValueResolver;
import org.w3c.dom.Document;

/** The files that one broker was built from, and which of their edits that broker does not have. */
final class LoadedConfiguration {
    private final ApplicationContext spring;
    private final Path xml;
    /** Null unless {@code reloadConfiguration} is on. */
    private final ConfigurationFollower follower;
    /** The content of each file. It is null for one that could not be read. */
    private final Map<Path, byte[]> loaded = new LinkedHashMap<>();
    /** The files whose edits count only if the follower finds that they change the broker. */
    private final Set<Path> judgedByFollower = new LinkedHashSet<>();
    /** The other files of bean definitions, with their placeholders resolved. */
    private final Map<Path, Document> imports = new HashMap<>();

    /** JAAS's users and groups, with the content that logins are known to get. No build depends on them. */
    private final Map<Path, byte[]> jaasFiles = new HashMap<>();

    private final List<String> blindSpots = new ArrayList<>();
    private volatile List<String> edited = List.of();
    private volatile String problem;

    /** Reads the files, so call it as soon as Spring has. */
    LoadedConfiguration(ApplicationContext spring, BrokerService broker, Path xml) {
        this.spring = spring;
        this.xml = xml;
        follower = SpringBrokers.pluginsOf(broker, ConfigurationFollower.class)
                .findFirst()
                .orElse(null);
        Set<Path> definitions = SpringBrokers.definitionFiles(spring);
        Set<Path> properties = propertiesFiles();
        add(List.of(xml));
        add(definitions);
        add(properties);
        add(ReloadingSslContext.storesReadOnce(broker));
        Jaas.loginConfigOf(broker).ifPresent(loginConfig -> addJaas(broker, loginConfig));
        if (follower != null) {
            judgedByFollower.add(xml);
            judgedByFollower.addAll(properties);
            definitions.remove(xml);
            loadImports(definitions);
        }
    }

    /** Adds files that the broker's beans have read. Any edit to one needs a restart. */
    synchronized void add(Collection<Path> files) {
        for (Path file : files) {
            if (!loaded.containsKey(file)) {
                loaded.put(file, readOrNull(file));
            }
        }
    }

    synchronized Set<Path> files() {
        Set<Path> files = new LinkedHashSet<>(loaded.keySet());
        files.addAll(jaasFiles.keySet());
        return files;
    }

    /** Has the operation {@code updateNow} of ActiveMQ's MBean read these files. */
    void updateOnRequestFrom(ConfigurationFiles files) {
        if (follower != null) {
            follower.onUpdateNow(() -> files.reload().toString());
        }
    }

    void check(Path file, byte[] content) throws IOException {
        if (follower != null && file.equals(xml)) {
            follower.check(content);
        }
    }

    /** As {@link #check}, for content that need not work with this broker's placeholder configurers. */
    void checkForm(Path file, byte[] content) throws IOException {
        if (follower != null && file.equals(xml)) {
            follower.checkForm(content);
        }
    }

    /** Compares the last good content of each file with what was loaded. A primary applies what it can. */
    synchronized void update(ConfigurationFiles files) throws IOException {
        try {
            if (follower != null) {
                updateJaas(files);
                // A file that cannot be read is reported by its watcher.
                setProblem(
                        follower.update(current(xml, files)), files.problems().isEmpty());
            }
        } finally {
            setEdited(editedFiles(files));
        }
    }

    /** Why a broker that was built now would not come up, as far as that can be told without building one. */
    List<String> problems() {
        List<String> problems = new ArrayList<>(blindSpots);
        String found = problem;
        if (found != null) {
            problems.add(xml + ": " + found);
        }
        return problems;
    }

    List<String> restartReasons() {
        List<String> reasons = new ArrayList<>(edited);
        if (follower != null && !follower.unapplied().isEmpty()) {
            reasons.add(xml + " has changes that need a restart: " + String.join(", ", follower.unapplied()) + ".");
        }
        return reasons;
    }

    /** Why this very broker, if it were promoted, would or might differ from the files. */
    List<String> staleReasons() {
        List<String> reasons = restartReasons();
        if (follower != null && !follower.untried().isEmpty()) {
            reasons.add(xml + " has changes that ActiveMQ may fail to apply at promotion: "
                    + String.join(", ", follower.untried()) + ".");
        }
        return reasons;
    }

    private void addJaas(BrokerService broker, Path loginConfig) {
        add(List.of(loginConfig));
        try {
            Jaas.userFilesOf(broker, loginConfig).forEach(file -> jaasFiles.put(file, null));
        } catch (IOException e) {
            blindSpots.add(e.getMessage());
        }
    }

    private void updateJaas(ConfigurationFiles files) {
        boolean changed =
                jaasFiles.keySet().stream().anyMatch(file -> !Arrays.equals(jaasFiles.get(file), files.current(file)));
        // JAAS takes a file that it cannot read for an empty one, which would lock everybody out.
        if (changed && jaasFiles.keySet().stream().allMatch(Files::isReadable) && Jaas.forgetUsers()) {
            jaasFiles.replaceAll((file, before) -> files.current(file));
        }
    }

    private Set<Path> propertiesFiles() {
        Set<Path> files = new LinkedHashSet<>();
        for (PlaceholderConfigurerSupport configurer : spring.getBeansOfType(
                        PlaceholderConfigurerSupport.class, false, false)
                .values()) {
            List<Resource> locations = ActiveMqInternals.locationsOf(configurer);
            if (locations == null) {
                blindSpots.add("storewatch cannot tell which files "
                        + configurer.getClass().getName() + " reads, so it does not see their edits.");
            } else {
                locations.forEach(location -> SpringBrokers.pathOf(location).ifPresent(files::add));
            }
        }
        return files;
    }

    private void loadImports(Set<Path> files) {
        StringValueResolver placeholders = placeholdersOrNull();
        for (Path file : files) {
            Document document = resolved(loaded.get(file), placeholders);
            if (document != null) {
                imports.put(file, document);
            }
        }
    }

    private List<String> editedFiles(ConfigurationFiles files) {
        StringValueResolver placeholders = imports.isEmpty() ? null : placeholdersOrNull();
        List<String> reasons = new ArrayList<>();
        loaded.forEach((file, before) -> {
            byte[] now = current(file, files);
            boolean same = (imports.containsKey(file) && placeholders != null)
                    ? isEqual(imports.get(file), resolved(now, placeholders))
                    : judgedByFollower.contains(file) || Arrays.equals(before, now);
            if (!same) {
                reasons.add(file + " has changes that need a restart.");
            }
        });
        return reasons;
    }

    private byte[] current(Path file, ConfigurationFiles files) {
        byte[] current = files.current(file);
        return current == null ? loaded.get(file) : current;
    }

    private void setProblem(String found, boolean log) {
        if (found != null && !found.equals(problem) && log) {
            LOG.error("{}: {}", escape(xml), escape(found));
        }
        problem = found;
    }

    private void setEdited(List<String> reasons) {
        reasons.stream().filter(reason -> !edited.contains(reason)).forEach(reason -> LOG.warn("{}", escape(reason)));
        edited = reasons;
    }

    private StringValueResolver placeholdersOrNull() {
        try {
            return follower.readPlaceholders();
        } catch (IOException e) {
            return null;
        }
    }

    private byte[] readOrNull(Path file) {
        try {
            return SpringBrokers.read(spring, file);
        } catch (IOException e) {
            return null;
        }
    }

    private static boolean isEqual(Document loaded, Document now) {
        return now != null && loaded.isEqualNode(now);
    }

    /** Returns null if that cannot be done, which leaves the bytes to be compared. */
    private static Document resolved(byte[] content, StringValueResolver placeholders) {
        if (content == null || placeholders == null) {
            return null;
        }
        try {
            Document document = XmlDocuments.parse(content);
            XmlDocuments.resolve(document.getDocumentElement(), placeholders);
            return document;
        } catch (IOException e) {
            return null;
        }
    }
}
