package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;
import static io.storewatch.internal.LogText.escape;

import io.storewatch.Bundle;
import java.net.MalformedURLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.activemq.spring.Utils;
import org.springframework.beans.factory.xml.XmlBeanDefinitionStoreException;
import org.springframework.core.io.Resource;

/** Builds a broker from the disk, or else from the last good files. One thread uses it, but for {@link #problem()}. */
final class BrokerBuilder {
    private static final int KEPT_SNAPSHOTS = 16;
    private static final long RETRY_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final String configurationUrl;
    private final Resource xml;
    /** Newest first. The last is the one that a broker last started on, or else the first that was built. */
    private final List<FileSnapshot> goodFiles = new ArrayList<>();

    private boolean validating = true;
    private FileSnapshot failedToStartOnce;
    private volatile Refusal refusal;

    /** Files that gave no broker. */
    private static final class Refusal {
        final FileSnapshot files;
        final String reason;
        /** Trying such files again would take another promotion, so they stay refused until they change. */
        final boolean failedToStart;

        final long storeChanges;
        final long time = System.nanoTime();

        Refusal(FileSnapshot files, String reason, boolean failedToStart, long storeChanges) {
            this.files = files;
            this.reason = reason;
            this.failedToStart = failedToStart;
            this.storeChanges = storeChanges;
        }
    }

    BrokerBuilder(String configurationUrl) throws MalformedURLException {
        this.configurationUrl = configurationUrl;
        xml = Utils.resourceFromString(configurationUrl);
    }

    /** Builds what the launcher has just built. */
    BrokerBuild first() throws Exception {
        BrokerBuild build;
        try {
            build = build(new FileSnapshot(), null);
        } catch (XmlBeanDefinitionStoreException e) {
            // The launcher took this XML, so its URI has validate=false.
            validating = false;
            build = build(new FileSnapshot(), null);
        }
        goodFiles.add(build.snapshot());
        return build;
    }

    /** Returns why the files on disk give no broker, or null. */
    String problem() {
        Refusal current = refusal;
        return current == null ? null : current.reason;
    }

    /**
     * Whether the disk may give a broker now. A failure can be due to more than the files that were read: the store
     * that goes with a new password may be yet to come, or a directory server may be down.
     */
    boolean isWorthTrying(StorePool stores, boolean lastChance) {
        Refusal current = refusal;
        if (current == null || !current.files.matchesDisk()) {
            return true;
        }
        return !current.failedToStart
                && (lastChance
                        || current.storeChanges != changesOf(stores)
                        || System.nanoTime() - current.time > RETRY_NANOS);
    }

    /** Returns null if the files on disk do not build. */
    BrokerBuild fromDisk(StorePool stores) {
        FileSnapshot files = new FileSnapshot();
        long storeChanges = changesOf(stores);
        try {
            BrokerBuild build = build(files, stores);
            refusal = null;
            remember(files);
            return build;
        } catch (Exception | LinkageError e) {
            refuse(new Refusal(
                    files, "The configuration does not build: " + BuildErrors.describe(e), false, storeChanges));
            return null;
        }
    }

    /** Returns null if neither the disk nor any of the last good files build. */
    BrokerBuild fromDiskOrLastGood(StorePool stores) {
        BrokerBuild build = isWorthTrying(stores, true) ? fromDisk(stores) : null;
        for (int i = 0; build == null && i < goodFiles.size(); i++) {
            try {
                build = build(goodFiles.get(i), stores);
            } catch (Exception | LinkageError e) {
                LOG.debug("Earlier files do not build: {}", escape(BuildErrors.describe(e)));
            }
        }
        return build;
    }

    /** Notes files to fall back on. On a primary these have been checked, but not built. */
    void remember(FileSnapshot files) {
        if (oldestGoodFiles().sameAs(files)) {
            // The edits are undone, so none is to blame if the broker does not start.
            goodFiles.clear();
        }
        goodFiles.removeIf(files::sameAs);
        goodFiles.add(0, files);
        if (goodFiles.size() > KEPT_SNAPSHOTS) {
            goodFiles.remove(goodFiles.size() - 2);
        }
    }

    /** Forgets a refusal of files that are no longer on disk. */
    void forgetOutdatedRefusal() {
        Refusal current = refusal;
        if (current != null && !current.files.matchesDisk()) {
            refusal = null;
        }
    }

    /** The disk holds what a broker was built from. */
    void forgetRefusal() {
        refusal = null;
    }

    /** There is no going back past files that a broker has started on. */
    void started(BrokerBuild build) {
        List<FileSnapshot> newer = goodFiles.stream()
                .takeWhile(files -> !files.sameAs(build.snapshot()))
                .collect(Collectors.toList());
        goodFiles.retainAll(newer);
        goodFiles.add(build.snapshot());
        failedToStartOnce = null;
    }

    /** Returns whether there is something else to try. There is not if the failure cannot be due to an edit. */
    boolean failedToStart(BrokerBuild build, Throwable failure) {
        FileSnapshot files = build.snapshot();
        if (oldestGoodFiles().sameAs(files)) {
            return false;
        }
        // A passing fault must not bring back the users that the edit removed.
        if (failedToStartOnce == null || !failedToStartOnce.sameAs(files)) {
            failedToStartOnce = files;
            return true;
        }
        goodFiles.removeIf(files::sameAs);
        if (refusal == null) {
            refuse(new Refusal(files, "The broker does not start: " + BuildErrors.describe(failure), true, 0));
        }
        return true;
    }

    private BrokerBuild build(FileSnapshot files, StorePool previous) throws Exception {
        SnapshotContext spring = new SnapshotContext(xml, validating, files, new StorePool(previous));
        return BrokerBuild.of(spring, files, configurationUrl);
    }

    private FileSnapshot oldestGoodFiles() {
        return goodFiles.get(goodFiles.size() - 1);
    }

    private void refuse(Refusal next) {
        if (!next.reason.equals(problem())) {
            LOG.error("{} Correct it. Until then the last good configuration stays in force.", escape(next.reason));
        }
        refusal = next;
    }

    private static long changesOf(StorePool stores) {
        return stores.bundles().stream()
                .map(Bundle::status)
                .mapToLong(status -> status.successes() + status.failures())
                .sum();
    }
}
