package io.storewatch.agent;

import static io.storewatch.agent.StandardError.LOG;

import io.storewatch.Bundle;
import io.storewatch.StoreKind;
import io.storewatch.StorewatchException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** One file that the agent is to follow. It has a bundle for each way in which the program opens it. */
final class NamedFile {
    private static final String HOW = " A renewal needs a restart. The agent follows a PKCS12, JKS"
            + " or JCEKS file that the program hands to the JVM's default key manager or trust manager factory.";

    final Path path;
    private final Bundles bundles;
    private final Executor background;
    private final Disk disk = new Disk();
    private final Map<Opening, FollowedStore> followed = new ConcurrentHashMap<>();
    /** The latest first. The program may have read the one before, just ahead of a renewal. */
    private volatile List<Disk.Content> versions = List.of();

    private volatile boolean wasLoaded;
    /** An empty bundle whose status says that the file is not followed. */
    private Bundle report;

    private boolean isReportFinal;

    NamedFile(Path path, Bundles bundles, Executor background) {
        this.path = path;
        this.bundles = bundles;
        this.background = background;
    }

    /** Reads the file, and returns null if that fails. */
    Disk.Content look() {
        Disk.Content now = disk.read(path);
        List<Disk.Content> known = versions;
        if (now != null && known.isEmpty()) {
            versions = List.of(now);
        } else if (now != null && !(isSame(known.get(0), now) && Arrays.equals(known.get(0).bytes, now.bytes))) {
            versions = List.of(now, known.get(0));
        }
        return now;
    }

    Disk.Content versionThatStartsWith(byte[] read) {
        look();
        return versions.stream()
                .filter(version -> version.startsWith(read))
                .findFirst()
                .orElse(null);
    }

    boolean hasBeen(Disk.Content open) {
        return versions.stream().anyMatch(version -> isSame(version, open));
    }

    void loaded() {
        wasLoaded = true;
    }

    /** Returns null if it is not followed in this way yet. */
    FollowedStore followed(Opening opening) {
        return followed.get(opening);
    }

    /** Returns null, after a report, if the file cannot be followed. */
    synchronized FollowedStore follow(Opening opening) {
        FollowedStore store = followed.get(opening);
        if (store != null) {
            return store;
        }
        if (report != null && !isReportFinal) {
            bundles.withdraw(report);
            report = null;
        }
        try {
            store = bundles.follow(path, opening);
        } catch (StorewatchException e) {
            cannotFollow(opening.kind, "storewatch cannot load it (" + e.getMessage() + ").");
            if (opening.kind == StoreKind.TRUST_STORE && bundles.options.revocationListOf(path) != null) {
                LOG.error("No revocation list is enforced for {}. Mend the cause above, and restart.", path);
            }
            return null;
        }
        followed.put(opening, store);
        store.afterEachReload(() -> background.execute(() -> checkNextStart(opening)));
        LOG.info(
                "The agent follows {} as a {}.",
                path,
                opening.kind == StoreKind.KEY_STORE ? "key store" : "trust store");
        return store;
    }

    /** Reports a part of the program that keeps what it has loaded, whatever other parts do. */
    synchronized void cannotFollow(StoreKind kind, String cause) {
        isReportFinal = true;
        report(kind, cause);
    }

    synchronized void reportIfUnused() {
        if (!followed.isEmpty() || report != null) {
            return;
        }
        String cause;
        if (wasLoaded) {
            cause = "the program has loaded it, but has not handed it to the JVM's own manager factories.";
        } else if (look() == null) {
            cause = "it is not a file that this process can read. Check the path and its permissions.";
        } else {
            cause = "the program has not loaded it, or has read it in a way that the agent cannot see.";
        }
        boolean isTrust = path.equals(
                Path.of(System.getProperty("javax.net.ssl.trustStore", "")).toAbsolutePath());
        report(isTrust ? StoreKind.TRUST_STORE : StoreKind.KEY_STORE, cause);
    }

    private void report(StoreKind kind, String cause) {
        try {
            if (report == null) {
                report = bundles.empty(path);
            }
            report.notes().setNotFollowed(kind, path + ": " + cause + HOW);
        } catch (StorewatchException e) {
            LOG.warn("{} is not followed: {}{}", path, cause, HOW);
        }
    }

    /** storewatch reads more than the JVM does, but at its next start the program reads the file itself. */
    private void checkNextStart(Opening opening) {
        Disk.Content now = look();
        Bundle bundle = followed.get(opening).bundle;
        if (now != null && bundle.status().inSync()) {
            String failure = opening.whyTheJvmFails(now.bytes);
            String reason = "the program would fail on " + path + " at its next start (" + failure
                    + "). Write it again with keytool.";
            bundle.notes().setUnreadableByHost(opening.kind, failure == null ? null : reason);
        }
    }

    private static boolean isSame(Disk.Content one, Disk.Content other) {
        return Objects.equals(one.fileKey, other.fileKey);
    }
}
