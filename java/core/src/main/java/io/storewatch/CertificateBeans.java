package io.storewatch;

import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.stream.Collectors;

/** Certificates and peers as a bundle's MBean shows them. Each getter is an item of a {@code CompositeData}. */
final class CertificateBeans {
    private CertificateBeans() {}

    public static class Certificate {
        private final CertificateInfo certificate;

        Certificate(CertificateInfo certificate) {
            this.certificate = certificate;
        }

        public String getSubject() {
            return certificate.subject();
        }

        public String getIssuer() {
            return certificate.issuer();
        }

        public String getSerial() {
            return certificate.serial();
        }

        public String getFingerprint() {
            return certificate.fingerprint();
        }

        public Date getExpiry() {
            return Date.from(certificate.expiry());
        }

        public long getSecondsToExpiry() {
            return Duration.between(Instant.now(), certificate.expiry()).toSeconds();
        }

        public String getDer() {
            return base64(certificate.der());
        }
    }

    public static final class Leaf extends Certificate {
        private final Inventory.Chain chain;

        Leaf(CertificateInfo leaf, Inventory.Chain chain) {
            super(leaf);
            this.chain = chain;
        }

        public List<String> getChain() {
            return chain.certificates.stream().map(CertificateBeans::base64).collect(Collectors.toList());
        }

        public String getAuthority() {
            return chain.authority;
        }
    }

    public static final class PeersOfAuthority {
        private final Peers.OfAuthority peers;

        PeersOfAuthority(Peers.OfAuthority peers) {
            this.peers = peers;
        }

        public String getSubject() {
            return peers.subject();
        }

        public String getDer() {
            return peers.authority().map(authority -> base64(authority.der())).orElse(null);
        }

        public long getOpenConnections() {
            return peers.openConnections();
        }

        public Date getLastSeen() {
            return Date.from(peers.lastSeen());
        }

        public long getSecondsSinceLastSeen() {
            return peers.openConnections() > 0 ? 0 : secondsSince(peers.lastSeen());
        }

        public long getCertificateCount() {
            return peers.row.certificateCount;
        }

        public boolean isTrusted() {
            return peers.isTrusted();
        }

        public List<String> getIntermediates() {
            return peers.row.intermediates.stream()
                    .map(issuer -> base64(issuer.der()))
                    .collect(Collectors.toList());
        }

        public long getUnlisted() {
            return peers.unlisted();
        }

        public Long getSecondsSinceUnlistedSeen() {
            return peers.row.unlistedLastSeen == null ? null : secondsSince(peers.row.unlistedLastSeen);
        }

        /** A list, because the exporter passes over those, and so never labels a metric by peer. */
        public List<PeerCertificate> getCertificates() {
            return peers.certificates().stream().map(PeerCertificate::new).collect(Collectors.toList());
        }
    }

    public static final class PeerCertificate {
        private final Peers.Peer peer;

        PeerCertificate(Peers.Peer peer) {
            this.peer = peer;
        }

        public String getSubject() {
            return peer.subject();
        }

        public String getIssuer() {
            return peer.issuer();
        }

        public String getSerial() {
            return peer.serial();
        }

        public String getFingerprint() {
            return peer.fingerprint();
        }

        public Date getExpiry() {
            return Date.from(peer.expiry());
        }

        public Date getLastSeen() {
            return Date.from(peer.lastSeen());
        }

        public long getOpenConnections() {
            return peer.openConnections();
        }

        public long getSecondsSinceLastSeen() {
            return peer.openConnections() > 0 ? 0 : secondsSince(peer.lastSeen());
        }

        public List<String> getIntermediates() {
            return peer.intermediates().stream()
                    .map(CertificateInfo::fingerprint)
                    .collect(Collectors.toList());
        }
    }

    static long secondsSince(Instant time) {
        return Math.max(0, Duration.between(time, Instant.now()).toSeconds());
    }

    private static String base64(byte[] der) {
        return Base64.getEncoder().encodeToString(der);
    }
}
