package io.storewatch;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Date;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * The MBeans of reloaders and files. They are MXBeans and throw only the JDK's exceptions, so a JMX client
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

    static List<StoreOutcome> outcomes(Supplier<List<ReloadResult>> reload) {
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
