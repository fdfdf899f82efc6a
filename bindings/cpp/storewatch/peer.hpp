// The other end of a connection, and whether it is still admitted.

#ifndef STOREWATCH_PEER_HPP
#define STOREWATCH_PEER_HPP

#include <vector>

#include <storewatch/date.hpp>
#include <storewatch/detail.hpp>

namespace storewatch {

/// Whether a peer would still be admitted. A refusal is an answer, so it is not thrown.
struct [[nodiscard]] Admission {
    /// Its code is STOREWATCH_ERROR_EXPIRED, or else STOREWATCH_ERROR_REJECTED.
    std::optional<Error> refusal;
    /// Without a refusal, when the answer lapses.
    Date until;

    explicit operator bool() const noexcept { return !refusal; }
};

namespace detail {

inline std::vector<storewatch_bytes> chain_to_c(const std::vector<std::string_view> &chain) {
    std::vector<storewatch_bytes> all;
    for (const std::string_view der : chain) {
        all.push_back({reinterpret_cast<const uint8_t *>(der.data()), der.size()});
    }
    return all;
}

template <class Function, class... Arguments>
Admission admission(Function ask, Arguments... arguments) {
    uint64_t until_ms = 0;
    const int code = ask(arguments..., &until_ms);
    if (code == STOREWATCH_ERROR_EXPIRED || code == STOREWATCH_ERROR_REJECTED) {
        return {Error(code, storewatch_last_error()), {}};
    }
    check(code);
    return {std::nullopt, date_at(until_ms)};
}

} // namespace detail

/// Its methods are the storewatch_peer_* functions. Destroying it counts the connection as closed.
class [[nodiscard]] Peer {
public:
    /// Takes over a handle from the C interface.
    explicit Peer(storewatch_peer *owned) noexcept : handle_(owned, storewatch_peer_free) {}

    Admission check() const { return detail::admission(storewatch_peer_check, get()); }

    [[nodiscard]] bool must_close() const noexcept { return storewatch_peer_must_close(get()); }

    /// The C handle, borrowed.
    const storewatch_peer *get() const noexcept { return handle_.get(); }

private:
    detail::Handle<storewatch_peer> handle_;
};

} // namespace storewatch

#endif
