package io.storewatch;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** The other ends of a bundle's connections, now and in the past. One that shows no certificate is not among them. */
public final class Peers {
    private final Document document;
    private final String notTracked;

    Peers(Document document, String notTracked) {
        this.document = document;
        this.notTracked = notTracked;
    }

    /** Returns the peers of each authority. An authority that has been removed keeps its place. */
    public List<OfAuthority> byAuthority() {
        return document.byAuthority;
    }

    /** Returns when the record began. It says nothing about earlier peers. */
    public Instant watchingSince() {
        return document.watchingSince;
    }

    /** Returns whether a peer of the last day is missing, because there were more issuers than the record keeps. */
    public boolean overflowed() {
        return document.overflowed;
    }

    /** Returns why some connections are missing from the record, if the host has said so. */
    public Optional<String> notTracked() {
        return Optional.ofNullable(notTracked);
    }

    /** Returns how many connections are open whose peer would no longer be admitted. */
    public long unadmittedConnections() {
        return document.unadmittedConnections;
    }

    /** Returns how many connections have been cut off. See {@link Bundle.Builder#disconnect}. */
    public long disconnected() {
        return document.disconnected;
    }

    /** The peers whose chains lead to one authority. */
    public static final class OfAuthority {
        final Row row;

        OfAuthority(Row row) {
            this.row = row;
        }

        /** Returns the authority's subject. */
        public String subject() {
            return row.subject;
        }

        /** Returns the fingerprint of its certificate, or the hash of its name if that is all that is known. */
        public String fingerprint() {
            return row.fingerprint;
        }

        /** Returns its certificate, unless it was never in the trust store and its peers do not send it. */
        public Optional<CertificateInfo> authority() {
            return Optional.ofNullable(row.authority);
        }

        /** Returns whether it is in the trust store in service, and not revoked. */
        public boolean isTrusted() {
            return row.isTrusted;
        }

        /** Returns how many of their connections are open. */
        public long openConnections() {
            return row.openConnections;
        }

        /** Returns when one of them was last connected. */
        public Instant lastSeen() {
            return row.lastSeen;
        }

        /** Returns their distinct certificates, the connected and the most recently seen first. */
        public List<Peer> certificates() {
            return row.certificates;
        }

        /** Returns how many certificates were dropped from that list at its limit. A connected one never is. */
        public long unlisted() {
            return row.unlisted;
        }
    }

    /** One certificate that peers have shown. Its texts have the forms of {@link CertificateInfo}. */
    public static final class Peer {
        /** Without its DER. */
        private final CertificateInfo certificate;

        private final long openConnections;
        private final Instant lastSeen;
        private final List<CertificateInfo> intermediates;

        Peer(CertificateInfo certificate, long openConnections, Instant lastSeen, List<CertificateInfo> intermediates) {
            this.intermediates = List.copyOf(intermediates);
            this.certificate = certificate;
            this.openConnections = openConnections;
            this.lastSeen = lastSeen;
        }

        /** Returns the subject. */
        public String subject() {
            return certificate.subject();
        }

        /** Returns the issuer. */
        public String issuer() {
            return certificate.issuer();
        }

        /** Returns the serial number. */
        public String serial() {
            return certificate.serial();
        }

        /** Returns the SHA-256 fingerprint. */
        public String fingerprint() {
            return certificate.fingerprint();
        }

        /** Returns the end of the validity period. */
        public Instant expiry() {
            return certificate.expiry();
        }

        /** Returns how many connections with this certificate are open. */
        public long openConnections() {
            return openConnections;
        }

        /** Returns when it was last connected. */
        public Instant lastSeen() {
            return lastSeen;
        }

        /** Returns the issuers between it and its authority. */
        public List<CertificateInfo> intermediates() {
            return intermediates;
        }

        @Override
        public String toString() {
            return certificate.toString();
        }
    }

    /** What the library says. */
    static final class Document {
        List<OfAuthority> byAuthority;
        Instant watchingSince;
        boolean overflowed;
        long unadmittedConnections;
        long disconnected;
    }

    /** What the library says of one authority. Null stands for none. */
    static final class Row {
        String subject;
        String fingerprint;
        CertificateInfo authority;
        boolean isTrusted;
        List<CertificateInfo> intermediates;
        long openConnections;
        Instant lastSeen;
        long unlisted;
        Instant unlistedLastSeen;
        /** The MBean asks for only a part of the list. */
        long certificateCount;

        List<Peer> certificates;
    }
}
