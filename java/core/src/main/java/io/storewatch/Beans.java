package io.storewatch;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * The MBeans of reloaders, bundles and files. They are MXBeans and throw only the JDK's exceptions, so a JMX client
 * needs no class of ours.
 *
 * <p>JMX takes only public interfaces. This class keeps them out of the API.
 */
final class Beans {
    private Beans() {}

    public interface ReloaderMXBean {
        long getRefreshWindowMs();

        void setRefreshWindowMs(long window);

        String getRole();

        boolean isEventsWorking();

        long getLastCheckAgeMs();

        List<StoreOutcome> reload();

        List<StoreOutcome> forceReload();
    }

    public interface FileMXBean {
        long getGeneration();

        boolean isInSync();

        String getLastError();

        String getLastErrorCode();

        Date getLastReloadTime();

        long getSuccessCount();

        long getFailureCount();

        List<StoreOutcome> reload();
    }

    /** The certificate is the served leaf that expires first. Its attributes are null if there is no key store. */
    public interface BundleMXBean extends FileMXBean {
        String getSubject();

        String getSerial();

        String getFingerprint();

        Long getSecondsToExpiry();

        Long getSecondsToChainExpiry();

        Long getSecondsToAuthorityExpiry();

        Long getSecondsToNextListUpdate();

        boolean isLastGoodWorking();

        String getLastGoodError();

        String getListeners();

        boolean isFollowed();

        String getNotFollowedReason();

        boolean isReadableByHost();

        String getNotReadableReason();

        List<StoreOutcome> forceReload();
    }

    /** One store in the answer of {@code reload}. The code and the message are null if it is in service. */
    public static final class StoreOutcome {
        private final ReloadResult result;

        StoreOutcome(ReloadResult result) {
            this.result = result;
        }

        public String getBundle() {
            return result.bundle();
        }

        public String getStore() {
            return result.store().label();
        }

        public String getPath() {
            return result.path().map(Path::toString).orElse(null);
        }

        public String getErrorCode() {
            return result.error().map(error -> error.code().name()).orElse(null);
        }

        public String getErrorMessage() {
            return result.error().map(Throwable::getMessage).orElse(null);
        }

        public String getNotFollowedReason() {
            return result.notFollowed().orElse(null);
        }
    }

    static final class ReloaderBean implements ReloaderMXBean {
        private final Reloader reloader;

        ReloaderBean(Reloader reloader) {
            this.reloader = reloader;
        }

        @Override
        public long getRefreshWindowMs() {
            return reloader.refreshWindow().toMillis();
        }

        @Override
        public void setRefreshWindowMs(long window) {
            try {
                reloader.setRefreshWindow(Duration.ofMillis(window));
            } catch (StorewatchException e) {
                throw plain(e);
            }
        }

        @Override
        public String getRole() {
            return reloader.role().name();
        }

        @Override
        public boolean isEventsWorking() {
            return reloader.eventsWorking();
        }

        @Override
        public long getLastCheckAgeMs() {
            return reloader.lastCheckAgeMs();
        }

        @Override
        public List<StoreOutcome> reload() {
            return outcomes(reloader::reload);
        }

        @Override
        public List<StoreOutcome> forceReload() {
            return outcomes(reloader::forceReload);
        }
    }

    static class FileBean implements FileMXBean {
        private final Supplier<Status> status;
        private final Supplier<List<ReloadResult>> reload;

        FileBean(Supplier<Status> status, Supplier<List<ReloadResult>> reload) {
            this.status = status;
            this.reload = reload;
        }

        @Override
        public long getGeneration() {
            return status().generation();
        }

        @Override
        public boolean isInSync() {
            return status().inSync();
        }

        @Override
        public String getLastError() {
            return status().lastError().map(Throwable::getMessage).orElse(null);
        }

        @Override
        public String getLastErrorCode() {
            return status().lastError().map(error -> error.code().name()).orElse(null);
        }

        @Override
        public Date getLastReloadTime() {
            return status().lastReload().map(Date::from).orElse(null);
        }

        @Override
        public long getSuccessCount() {
            return status().successes();
        }

        @Override
        public long getFailureCount() {
            return status().failures();
        }

        @Override
        public List<StoreOutcome> reload() {
            return outcomes(reload);
        }

        Status status() {
            return status.get();
        }
    }

    static final class BundleBean extends FileBean implements BundleMXBean {
        private final Supplier<List<ReloadResult>> forceReload;

        BundleBean(
                Supplier<Status> status,
                Supplier<List<ReloadResult>> reload,
                Supplier<List<ReloadResult>> forceReload) {
            super(status, reload);
            this.forceReload = forceReload;
        }

        @Override
        public List<StoreOutcome> forceReload() {
            return outcomes(forceReload);
        }

        @Override
        public String getSubject() {
            return status().leaf().map(leaf -> leaf.subject).orElse(null);
        }

        @Override
        public String getSerial() {
            return status().leaf().map(leaf -> leaf.serial).orElse(null);
        }

        @Override
        public String getFingerprint() {
            return status().leaf().map(leaf -> leaf.fingerprint).orElse(null);
        }

        @Override
        public Long getSecondsToExpiry() {
            return secondsTo(status().leaf().map(leaf -> leaf.expiry));
        }

        @Override
        public Long getSecondsToChainExpiry() {
            return secondsTo(status().chainExpiry());
        }

        @Override
        public Long getSecondsToAuthorityExpiry() {
            return secondsTo(status().authorityExpiry());
        }

        @Override
        public Long getSecondsToNextListUpdate() {
            return secondsTo(status().nextListUpdate());
        }

        @Override
        public boolean isLastGoodWorking() {
            return status().lastGoodError().isEmpty();
        }

        @Override
        public String getLastGoodError() {
            return status().lastGoodError().map(Throwable::getMessage).orElse(null);
        }

        @Override
        public String getListeners() {
            List<String> listeners = status().listeners();
            return listeners.isEmpty() ? null : String.join(",", listeners);
        }

        @Override
        public boolean isFollowed() {
            return status().notFollowed().isEmpty();
        }

        @Override
        public String getNotFollowedReason() {
            return reasons(status().notFollowed());
        }

        @Override
        public boolean isReadableByHost() {
            return status().unreadableByHost().isEmpty();
        }

        @Override
        public String getNotReadableReason() {
            return reasons(status().unreadableByHost());
        }
    }

    private static Long secondsTo(Optional<Instant> time) {
        return time.map(end -> Duration.between(Instant.now(), end).toSeconds()).orElse(null);
    }

    private static String reasons(Map<StoreKind, String> byStore) {
        return byStore.isEmpty()
                ? null
                : byStore.entrySet().stream()
                        .map(note -> note.getKey().inWords() + ": " + note.getValue())
                        .collect(Collectors.joining(" "));
    }

    private static List<StoreOutcome> outcomes(Supplier<List<ReloadResult>> reload) {
        try {
            return reload.get().stream().map(StoreOutcome::new).collect(Collectors.toList());
        } catch (StorewatchException e) {
            throw plain(e);
        }
    }

    /** A remote client could deserialize neither our exception nor its cause. */
    private static RuntimeException plain(StorewatchException e) {
        String message = e.code() + ": " + e.getMessage();
        return e.code() == ErrorCode.INVALID_ARGUMENT
                ? new IllegalArgumentException(message)
                : new IllegalStateException(message);
    }
}
