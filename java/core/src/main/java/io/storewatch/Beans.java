package io.storewatch;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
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
    }

    static final class ReloaderBean implements ReloaderMXBean {
        private final Handle handle;

        ReloaderBean(Handle handle) {
            this.handle = handle;
        }

        @Override
        public long getRefreshWindowMs() {
            return handle.query("refresh_window").number();
        }

        @Override
        public void setRefreshWindowMs(long window) {
            call(() -> Native.call(handle.request("set_refresh_window").number(window)));
        }

        @Override
        public String getRole() {
            return Role.read(handle.query("role")).name();
        }

        @Override
        public boolean isEventsWorking() {
            return handle.query("events_working").flag();
        }

        @Override
        public long getLastCheckAgeMs() {
            return handle.query("last_check_age").number();
        }

        @Override
        public List<StoreOutcome> reload() {
            return reloadAll(handle);
        }
    }

    static class FileBean implements FileMXBean {
        final Handle handle;

        FileBean(Handle handle) {
            this.handle = handle;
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
            return reloadAll(handle);
        }

        private Status status() {
            return new Status(handle.query("status"));
        }
    }

    static final class BundleBean extends FileBean implements BundleMXBean {
        BundleBean(Handle handle) {
            super(handle);
        }

        @Override
        public String getSubject() {
            return leaf().subject;
        }

        @Override
        public String getSerial() {
            return leaf().serial;
        }

        @Override
        public String getFingerprint() {
            return leaf().fingerprint;
        }

        @Override
        public Long getSecondsToExpiry() {
            Instant expiry = leaf().expiry;
            return expiry == null
                    ? null
                    : Duration.between(Instant.now(), expiry).toSeconds();
        }

        private Leaf leaf() {
            return new Leaf(handle.query("leaf"));
        }
    }

    private static final class Leaf {
        final String subject;
        final String serial;
        final String fingerprint;
        final Instant expiry;

        Leaf(Wire.Reader in) {
            boolean present = in.flag();
            subject = present ? in.text() : null;
            serial = present ? in.text() : null;
            fingerprint = present ? in.text() : null;
            expiry = present ? Instant.ofEpochMilli(in.number()) : null;
        }
    }

    private static List<StoreOutcome> reloadAll(Handle handle) {
        return ReloadResult.readAll(call(() -> handle.call("reload"))).stream()
                .map(StoreOutcome::new)
                .collect(Collectors.toList());
    }

    @SuppressWarnings("UnusedException") // A remote client could not deserialize the cause.
    private static Wire.Reader call(Supplier<Wire.Reader> call) {
        try {
            return call.get();
        } catch (StorewatchException e) {
            String message = e.code() + ": " + e.getMessage();
            throw e.code() == ErrorCode.INVALID_ARGUMENT
                    ? new IllegalArgumentException(message)
                    : new IllegalStateException(message);
        }
    }
}
