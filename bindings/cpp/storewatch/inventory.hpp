// The certificates and the peers in a status. They are copies, so they outlive the bundle.

#ifndef STOREWATCH_INVENTORY_HPP
#define STOREWATCH_INVENTORY_HPP

#include <vector>

#include <storewatch/date.hpp>
#include <storewatch/detail.hpp>

namespace storewatch {

/// See storewatch_certificate.
struct Certificate {
    std::string subject;
    std::string issuer;
    std::string serial;
    std::string fingerprint;
    Date expiry;
    std::string der;
};

/// The certificates of a key store and a trust store.
struct Inventory {
    std::vector<Certificate> leaves;
    std::vector<Certificate> authorities;
};

/// One certificate that peers have shown.
struct PeerCertificate {
    /// The certificate, and then its issuers up to the authority.
    std::vector<Certificate> chain;
    uint64_t open_connections = 0;
    Date last_seen;
};

/// The peers whose chains lead to one authority; see storewatch_authority_peers.
struct AuthorityPeers {
    std::string subject;
    std::string fingerprint;
    std::optional<Certificate> certificate;
    bool is_trusted = false;
    std::vector<Certificate> intermediates;
    uint64_t open_connections = 0;
    Date last_seen;
    std::vector<PeerCertificate> certificates;
    uint64_t unlisted = 0;
    std::optional<Date> unlisted_last_seen;
};

/// The other ends of a bundle's connections; see storewatch_peers.
struct Peers {
    std::optional<Date> watching_since;
    std::vector<AuthorityPeers> authorities;
    uint64_t unadmitted_connections = 0;
    uint64_t disconnected = 0;
    std::optional<Date> overflowed;
};

namespace detail {

template <class To, class From>
std::vector<To> list_of(const From *first, To (*convert)(const From &)) {
    std::vector<To> all;
    for (const From *each = first; each != nullptr; each = each->next) {
        all.push_back(convert(*each));
    }
    return all;
}

inline Certificate certificate_of(const storewatch_certificate &from) {
    return {from.subject,
            from.issuer,
            from.serial,
            from.fingerprint,
            date_at(from.expiry_ms),
            std::string(view(from.der))};
}

inline Inventory inventory_of(const storewatch_inventory &from) {
    return {list_of(from.leaves, certificate_of), list_of(from.authorities, certificate_of)};
}

inline PeerCertificate peer_certificate_of(const storewatch_peer_certificate &from) {
    return {list_of(from.chain, certificate_of), from.open_connections, date_at(from.last_seen_ms)};
}

inline AuthorityPeers authority_peers_of(const storewatch_authority_peers &from) {
    AuthorityPeers to;
    to.subject = from.subject;
    to.fingerprint = from.fingerprint;
    if (from.certificate != nullptr) {
        to.certificate = certificate_of(*from.certificate);
    }
    to.is_trusted = from.is_trusted;
    to.intermediates = list_of(from.intermediates, certificate_of);
    to.open_connections = from.open_connections;
    to.last_seen = date_at(from.last_seen_ms);
    to.certificates = list_of(from.certificates, peer_certificate_of);
    to.unlisted = from.unlisted;
    to.unlisted_last_seen = date_of(from.unlisted_last_seen_ms);
    return to;
}

inline Peers peers_of(const storewatch_peers &from) {
    return {date_of(from.watching_since_ms), list_of(from.authorities, authority_peers_of),
            from.unadmitted_connections, from.disconnected, date_of(from.overflowed_ms)};
}

} // namespace detail
} // namespace storewatch

#endif
