package io.storewatch;

import io.storewatch.Beans.StoreOutcome;
import io.storewatch.CertificateBeans.Certificate;
import io.storewatch.CertificateBeans.Leaf;
import io.storewatch.CertificateBeans.PeerCertificate;
import io.storewatch.CertificateBeans.PeersOfAuthority;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import javax.management.AttributeList;
import javax.management.StandardMBean;

/** The MBean of a bundle. What {@link Beans} says of its own holds here too. */
final class BundleBeans {
    /** For each authority. It keeps a scrape cheap however many peers there are. */
    static final int MOST_PEERS_SHOWN = 20;

    private BundleBeans() {}

    /** {@code brief} gives a status that leaves out the peers beyond {@link #MOST_PEERS_SHOWN}. */
    static Object of(
            Supplier<Status> brief,
            Supplier<Status> full,
            Supplier<List<ReloadResult>> reload,
            Supplier<List<ReloadResult>> forceReload) {
        @SuppressWarnings("ThreadLocalUsage") // It is set only for the length of one call.
        ThreadLocal<Status> scraped = new ThreadLocal<>();
        BundleBean bean =
                new BundleBean(() -> scraped.get() == null ? brief.get() : scraped.get(), full, reload, forceReload);
        return new StandardMBean(bean, BundleMXBean.class, true) {
            /** One status answers them all, so they agree with each other. */
            @Override
            public AttributeList getAttributes(String[] names) {
                scraped.set(brief.get());
                try {
                    return super.getAttributes(names);
                } finally {
                    scraped.remove();
                }
            }
        };
    }

    /** The certificate is the served leaf that expires first. Its attributes are null if there is no key store. */
    public interface BundleMXBean extends Beans.FileMXBean {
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

        List<Leaf> getServed();

        Map<String, Certificate> getTrusted();

        List<Leaf> getOnDiskLeaves();

        List<Certificate> getOnDiskTrusted();

        boolean isHandingOver();

        String getHandoverStep();

        Date getHandoverTime();

        Long getSecondsToHandoverStep();

        boolean isHeld();

        Map<String, PeersOfAuthority> getPeers();

        Date getWatchingSince();

        long getSecondsWatched();

        boolean isPeersOverflowed();

        boolean isPeersTracked();

        String getPeersNotTrackedReason();

        long getUnadmittedConnections();

        long getDisconnectedCount();

        /** Unlike {@code Peers}, this gives all of them. */
        List<PeerCertificate> peerCertificates(String authority);

        List<StoreOutcome> forceReload();
    }

    private static final class BundleBean extends Beans.FileBean implements BundleMXBean {
        private final Supplier<Status> full;
        private final Supplier<List<ReloadResult>> forceReload;

        BundleBean(
                Supplier<Status> brief,
                Supplier<Status> full,
                Supplier<List<ReloadResult>> reload,
                Supplier<List<ReloadResult>> forceReload) {
            super(brief, reload);
            this.full = full;
            this.forceReload = forceReload;
        }

        @Override
        public List<StoreOutcome> forceReload() {
            return Beans.outcomes(forceReload);
        }

        @Override
        public String getSubject() {
            return status().leaf().map(CertificateInfo::subject).orElse(null);
        }

        @Override
        public String getSerial() {
            return status().leaf().map(CertificateInfo::serial).orElse(null);
        }

        @Override
        public String getFingerprint() {
            return status().leaf().map(CertificateInfo::fingerprint).orElse(null);
        }

        @Override
        public Long getSecondsToExpiry() {
            return secondsTo(status().leaf().map(CertificateInfo::expiry));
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

        @Override
        public List<Leaf> getServed() {
            return leaves(status().served());
        }

        @Override
        public Map<String, Certificate> getTrusted() {
            Map<String, Certificate> trusted = new LinkedHashMap<>();
            for (CertificateInfo authority : status().served().authorities()) {
                trusted.put(authority.fingerprint(), new Certificate(authority));
            }
            return trusted;
        }

        @Override
        public List<Leaf> getOnDiskLeaves() {
            return status().onDisk().map(BundleBeans::leaves).orElse(null);
        }

        @Override
        public List<Certificate> getOnDiskTrusted() {
            return status().onDisk()
                    .map(disk ->
                            disk.authorities().stream().map(Certificate::new).collect(Collectors.toList()))
                    .orElse(null);
        }

        @Override
        public boolean isHandingOver() {
            Status status = status();
            return status.handover().isPresent() && status.lastError().isEmpty();
        }

        @Override
        public String getHandoverStep() {
            return status().handover()
                    .map(handover -> handover.nextStep().name().toLowerCase(Locale.ROOT))
                    .orElse(null);
        }

        @Override
        public Date getHandoverTime() {
            return status().handover()
                    .map(handover -> Date.from(handover.due()))
                    .orElse(null);
        }

        @Override
        public Long getSecondsToHandoverStep() {
            return secondsTo(status().handover().map(Handover::due));
        }

        @Override
        public boolean isHeld() {
            return status().lastError()
                    .filter(error -> error.code() == ErrorCode.HELD)
                    .isPresent();
        }

        @Override
        public Map<String, PeersOfAuthority> getPeers() {
            return byFingerprint(status());
        }

        @Override
        public Date getWatchingSince() {
            return Date.from(status().peers().watchingSince());
        }

        @Override
        public long getSecondsWatched() {
            return CertificateBeans.secondsSince(status().peers().watchingSince());
        }

        @Override
        public boolean isPeersOverflowed() {
            return status().peers().overflowed();
        }

        @Override
        public boolean isPeersTracked() {
            return status().peers().notTracked().isEmpty();
        }

        @Override
        public String getPeersNotTrackedReason() {
            return status().peers().notTracked().orElse(null);
        }

        @Override
        public long getUnadmittedConnections() {
            return status().peers().unadmittedConnections();
        }

        @Override
        public long getDisconnectedCount() {
            return status().peers().disconnected();
        }

        @Override
        public List<PeerCertificate> peerCertificates(String authority) {
            PeersOfAuthority peers = byFingerprint(full.get()).get(authority);
            return peers == null ? List.of() : peers.getCertificates();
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

    private static List<Leaf> leaves(Inventory inventory) {
        List<Leaf> leaves = new ArrayList<>();
        for (int i = 0; i < inventory.leaves().size(); i++) {
            leaves.add(new Leaf(inventory.leaves().get(i), inventory.chains.get(i)));
        }
        return leaves;
    }

    private static Map<String, PeersOfAuthority> byFingerprint(Status status) {
        Map<String, PeersOfAuthority> rows = new LinkedHashMap<>();
        for (Peers.OfAuthority peers : status.peers().byAuthority()) {
            rows.put(peers.fingerprint(), new PeersOfAuthority(peers));
        }
        return rows;
    }
}
