// One checked snapshot of a bundle.

#ifndef STOREWATCH_GENERATION_HPP
#define STOREWATCH_GENERATION_HPP

#include <vector>

#include <storewatch/peer.hpp>

namespace storewatch {

/// A private key as PKCS#8 DER, with its certificate and then those of its issuers.
struct KeyEntry {
    std::string_view alias;
    std::string_view private_key;
    std::vector<std::string_view> chain;
};

/// A trusted certificate as DER.
struct TrustedEntry {
    std::string_view alias;
    std::string_view certificate;
};

/// A counted reference, so it can be copied. It outlives its bundle and reloader.
///
/// Its entries are views into it, and so cannot be taken from a temporary.
class Generation {
public:
    /// Adds a reference to a generation from the C interface.
    explicit Generation(const storewatch_generation *borrowed) noexcept
        : handle_(storewatch_generation_retain(borrowed)) {}
    Generation(const Generation &other) noexcept : Generation(other.handle_) {}
    Generation &operator=(Generation other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Generation() { storewatch_generation_release(handle_); }

    /// 1 for what was loaded at registration, and one more for each reload.
    uint64_t number() const { return storewatch_generation_number(handle_); }

    /// True for a candidate that is not to be compared with what is served.
    bool is_forced() const { return storewatch_generation_is_forced(handle_); }

    std::vector<KeyEntry> keys() const & {
        std::vector<KeyEntry> entries(storewatch_generation_key_count(handle_));
        for (size_t key = 0; key < entries.size(); key++) {
            KeyEntry &entry = entries[key];
            entry.alias = detail::view(storewatch_generation_key_alias(handle_, key));
            entry.private_key = detail::view(storewatch_generation_key(handle_, key));
            for (size_t i = 0; i < storewatch_generation_chain_length(handle_, key); i++) {
                entry.chain.push_back(detail::view(storewatch_generation_chain(handle_, key, i)));
            }
        }
        return entries;
    }
    void keys() const && = delete;

    std::vector<TrustedEntry> trusted() const & {
        std::vector<TrustedEntry> entries;
        for (size_t i = 0; i < storewatch_generation_trusted_count(handle_); i++) {
            entries.push_back({detail::view(storewatch_generation_trusted_alias(handle_, i)),
                               detail::view(storewatch_generation_trusted(handle_, i))});
        }
        return entries;
    }
    void trusted() const && = delete;

    /// Each list as DER.
    std::vector<std::string_view> revocation_lists() const & {
        std::vector<std::string_view> lists;
        for (size_t i = 0; i < storewatch_generation_revocation_list_count(handle_); i++) {
            lists.push_back(detail::view(storewatch_generation_revocation_list(handle_, i)));
        }
        return lists;
    }
    void revocation_lists() const && = delete;

    /// Whether it would still admit a peer, as storewatch_generation_check_peer.
    Admission check_peer(const std::vector<std::string_view> &chain) const {
        const auto der = detail::chain_to_c(chain);
        return detail::admission(storewatch_generation_check_peer, handle_, der.data(), der.size());
    }

    /// The C handle, borrowed.
    const storewatch_generation *get() const noexcept { return handle_; }

private:
    const storewatch_generation *handle_;
};

namespace detail {

template <class Function>
storewatch_generation_callback generation_callback(Function function) {
    return to_c<storewatch_generation_callback>(
        [call = std::move(function)](const storewatch_generation *borrowed) mutable {
            const Generation generation(borrowed);
            return call(generation);
        });
}

} // namespace detail
} // namespace storewatch

#endif
