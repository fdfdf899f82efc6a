package io.storewatch.artemis;

import static io.storewatch.artemis.Log.LOG;

import io.storewatch.artemis.ConfigurationFiles.Digests;
import io.storewatch.artemis.HostAssumptions.Server;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.core.server.ActiveMQServer;

/**
 * Compares a broker's configuration with its files, and loads each good edit into a broker that waits.
 *
 * <p>It lasts through a restart in place, which reads no file. Only the plug-in's thread uses it.
 */
final class ConfigurationFollower {
    /** How often the included files and the broker properties are read while {@code broker.xml} stays the same. */
    private static final Duration FULL_READ = Duration.ofSeconds(5);
    /** What Artemis's scan may take beyond its period. */
    private static final Duration SCAN_ALLOWANCE = Duration.ofSeconds(5);

    private final ActiveMQServer server;
    private final Instant earliestRead;
    /** The acceptors that the files have had, and those of them that an edit has touched. */
    private final Set<String> acceptorNames = new HashSet<>();

    private final Set<String> editedAcceptors = new HashSet<>();

    private boolean first = true;
    private byte[] xml;
    private long readAt;
    private long editedAt;
    private Object reloadMarker;
    /** What the broker started with, or null if the files may have changed before they were first read here. */
    private Digests started;
    /** What its last reload read, or null if that is not known. */
    private Digests loaded;

    private Digests lastGood;
    private Digests lastBad;
    private List<TransportConfiguration> acceptors = List.of();
    private Runnable restoreLastGood;
    private String problem;

    ConfigurationFollower(ActiveMQServer server, Instant pluginCreated) {
        this.server = server;
        this.earliestRead = Server.earliestRead(pluginCreated);
        this.reloadMarker = Server.reloadMarker(server);
    }

    /** Reads the files if they are due or {@code now} is set. A broker that was configured in code has none. */
    void check(boolean standby, boolean now) {
        URL url = server.getConfiguration().getConfigurationUrl();
        if (url == null) {
            return;
        }
        Object marker = Server.reloadMarker(server);
        boolean reloaded = !Server.isSame(reloadMarker, marker);
        reloadMarker = marker;
        try {
            URLConnection file = url.openConnection();
            byte[] content;
            try (InputStream in = file.getInputStream()) {
                content = in.readAllBytes();
            }
            if (now || reloaded || !Arrays.equals(content, xml) || System.nanoTime() - readAt > FULL_READ.toNanos()) {
                xml = content;
                readAt = System.nanoTime();
                follow(file, standby, reloaded);
            }
        } catch (Exception | LinkageError e) {
            problem = url + " cannot be used (" + Log.describe(e) + "). Repair it, or a file that it includes;"
                    + " the last good configuration stays in force.";
        } finally {
            first = false;
        }
        if (standby && reloaded && problem != null && restoreLastGood != null) {
            // Artemis's scan loads whatever parses, and the activation would then fail half way.
            restoreLastGood.run();
            reloadMarker = Server.reloadMarker(server);
        }
    }

    /** Returns the acceptors of the last good files. */
    List<TransportConfiguration> acceptors() {
        return acceptors;
    }

    Set<String> editedAcceptors() {
        return editedAcceptors;
    }

    /** Returns why the files cannot be used, if they cannot. */
    List<String> problems() {
        return problem == null ? List.of() : List.of(problem);
    }

    /** Returns the edits that neither a reload nor a promotion applies. */
    List<String> startupEdits() {
        if (lastGood == null) {
            return List.of();
        }
        if (started == null) {
            return List.of("The configuration changed while the broker was starting, so storewatch cannot tell which"
                    + " one it has. Restart the broker.");
        }
        List<String> changed = lastGood.changedSince(started, false);
        return changed.isEmpty()
                ? List.of()
                : List.of("Artemis reads " + String.join(" and ", changed)
                        + " only when its JVM starts. Restart the broker, or undo the edit.");
    }

    /** Returns the edits that Artemis's scan should have applied by now. It sees only a newer {@code broker.xml}. */
    List<String> missedEdits() {
        Duration period = Duration.ofMillis(server.getConfiguration().getConfigurationFileRefreshPeriod());
        boolean overdue = period.isNegative()
                || period.isZero()
                || System.nanoTime() - editedAt > period.plus(SCAN_ALLOWANCE).toNanos();
        List<String> changed = overdue && loaded != null ? lastGood.changedSince(loaded, true) : List.of();
        return changed.isEmpty()
                ? List.of()
                : List.of("Artemis has not reloaded " + String.join(" and ", changed)
                        + ". Restart the broker, or call its operation reloadConfigurationFile.");
    }

    private void follow(URLConnection file, boolean standby, boolean reloaded) throws Exception {
        ConfigurationFiles files = new ConfigurationFiles(server, xml);
        Digests onDisk = files.digests();
        if (onDisk.equals(lastBad) && problem != null) {
            return;
        }
        lastBad = onDisk;
        if (!onDisk.equals(lastGood)) {
            accept(onDisk, files.parseAcceptors(), first && !changedSinceStart(file));
        }
        if (!standby && reloaded) {
            loaded = onDisk;
        } else if (standby && (reloaded || !onDisk.equals(loaded))) {
            // Artemis's own reload of a backup is not enough: older releases leave out acceptors and properties.
            Server.load(server, acceptorNames, acceptors);
            reloadMarker = Server.reloadMarker(server);
            loaded = onDisk;
            LOG.info("The waiting broker has loaded its edited configuration.");
        }
        restoreLastGood = Server.undoOfReloads(server);
        lastBad = null;
        problem = null;
    }

    private void accept(Digests onDisk, List<TransportConfiguration> parsed, boolean asStarted) {
        if (asStarted) {
            started = onDisk;
            loaded = onDisk;
        } else {
            List<TransportConfiguration> before = lastGood == null
                    ? new ArrayList<>(server.getConfiguration().getAcceptorConfigurations())
                    : acceptors;
            before.stream().filter(old -> !parsed.contains(old)).forEach(old -> editedAcceptors.add(old.getName()));
            parsed.stream().filter(next -> !before.contains(next)).forEach(next -> editedAcceptors.add(next.getName()));
            acceptorNames.addAll(editedAcceptors);
        }
        parsed.forEach(acceptor -> acceptorNames.add(acceptor.getName()));
        acceptors = parsed;
        lastGood = onDisk;
        editedAt = System.nanoTime();
    }

    /** A time in the future is that of another machine's clock, and tells nothing. */
    private boolean changedSinceStart(URLConnection file) {
        Instant modified = Instant.ofEpochMilli(file.getLastModified());
        return modified.isAfter(earliestRead) && modified.isBefore(Instant.now());
    }
}
