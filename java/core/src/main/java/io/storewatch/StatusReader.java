package io.storewatch;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Reads the document that src/jni/status.rs writes. What is optional comes as a list of at most one. */
final class StatusReader {
    private StatusReader() {}

    static Status.Document read(Wire.Reader in, Function<Wire.Reader, StorewatchException> error) {
        Status.Document status = new Status.Document();
        status.generation = in.number();
        status.inSync = in.flag();
        status.lastError = error.apply(in);
        status.lastReload = in.optionalTime();
        status.successes = in.number();
        status.failures = in.number();
        status.chainExpiry = in.optionalTime();
        status.authorityExpiry = in.optionalTime();
        status.nextListUpdate = in.optionalTime();
        status.lastGoodError = error.apply(in);
        status.served = inventory(in);
        status.onDisk = in.flag() ? inventory(in) : null;
        status.handover =
                in.flag() ? new Handover(Handover.Step.valueOf(in.text().toUpperCase(Locale.ROOT)), in.time()) : null;
        status.peers = peers(in);
        return status;
    }

    private static Inventory inventory(Wire.Reader in) {
        return new Inventory(
                in.list(StatusReader::certificate),
                in.list(StatusReader::certificate),
                in.list(key -> new Inventory.Chain(key.list(Wire.Reader::bytes), key.text())));
    }

    private static Peers.Document peers(Wire.Reader in) {
        Peers.Document peers = new Peers.Document();
        peers.watchingSince = in.time();
        peers.overflowed = in.flag();
        peers.unadmittedConnections = in.number();
        peers.disconnected = in.number();
        peers.byAuthority = List.copyOf(in.list(StatusReader::ofAuthority));
        return peers;
    }

    private static Peers.OfAuthority ofAuthority(Wire.Reader in) {
        Peers.Row row = new Peers.Row();
        row.subject = in.text();
        row.fingerprint = in.text();
        row.authority = in.flag() ? certificate(in) : null;
        row.isTrusted = in.flag();
        row.intermediates = List.copyOf(in.list(StatusReader::certificate));
        row.openConnections = in.number();
        row.lastSeen = in.time();
        row.unlisted = in.number();
        row.unlistedLastSeen = in.optionalTime();
        row.certificateCount = in.number();
        row.certificates = List.copyOf(in.list(peer -> peer(peer, row.intermediates)));
        return new Peers.OfAuthority(row);
    }

    private static Peers.Peer peer(Wire.Reader in, List<CertificateInfo> intermediates) {
        CertificateInfo leaf = new CertificateInfo(in.text(), in.text(), in.text(), in.text(), in.time(), null);
        return new Peers.Peer(leaf, in.number(), in.time(), in.list(index -> intermediates.get((int) index.number())));
    }

    private static CertificateInfo certificate(Wire.Reader in) {
        return new CertificateInfo(in.text(), in.text(), in.text(), in.text(), in.time(), in.bytes());
    }
}
