// Stores that are followed, checked and swapped together.

#ifndef STOREWATCH_BUNDLE_HPP
#define STOREWATCH_BUNDLE_HPP

#include <storewatch/generation.hpp>
#include <storewatch/report.hpp>
#include <storewatch/store.hpp>

namespace storewatch {

enum class Usage : storewatch_usage {
    server = STOREWATCH_USAGE_SERVER,
    client = STOREWATCH_USAGE_CLIENT
};

/// Keeps a callback in place. Removing it does not wait for a call that has begun.
class [[nodiscard]] Subscription {
public:
    /// Takes over a handle from the C interface.
    explicit Subscription(storewatch_subscription *owned) noexcept
        : handle_(owned, storewatch_subscription_free) {}

    void remove() noexcept { handle_.reset(); }

private:
    detail::Handle<storewatch_subscription> handle_;
};

/// Its methods are the storewatch_bundle_* functions. Destroying it closes the bundle.
class [[nodiscard]] Bundle {
public:
    /// Takes over a handle from the C interface.
    explicit Bundle(storewatch_bundle *owned) noexcept : handle_(owned, storewatch_bundle_free) {}

    Generation current() const {
        auto *taken = detail::get<const storewatch_generation *>(storewatch_bundle_current, get());
        const Generation generation(taken);
        storewatch_generation_release(taken);
        return generation;
    }

    Status status() const { return detail::status(storewatch_bundle_status, get()); }

    std::vector<ReloadResult> reload() const {
        return detail::results(storewatch_bundle_reload, get());
    }

    std::vector<ReloadResult> force_reload() const {
        return detail::results(storewatch_bundle_force_reload, get());
    }

    void request_reload() const { detail::check(storewatch_bundle_request_reload(get())); }

    /// Adds `check(const Generation &)` for later candidates. It throws to refuse one.
    template <class Function>
    Subscription validate(Function check) const {
        return Subscription(detail::get<storewatch_subscription *>(
            storewatch_bundle_validate, get(), detail::generation_callback(std::move(check))));
    }

    /// Adds `callback(const Generation &)`, for the current generation now and each later one.
    template <class Function>
    Subscription on_reload(Function callback) const {
        return listen(detail::generation_callback(std::move(callback)), 0);
    }

    /// As on_reload, for a callback that never runs on a standby and runs at every promotion.
    template <class Function>
    Subscription on_primary_reload(Function callback) const {
        return listen(detail::generation_callback(std::move(callback)), STOREWATCH_PRIMARY_ONLY);
    }

    /// Records the peer of a connection, by its chain as DER. The OpenSSL helper does this itself.
    Peer record_peer(const std::vector<std::string_view> &chain) const {
        const auto der = detail::chain_to_c(chain);
        return Peer(detail::get<storewatch_peer *>(storewatch_bundle_record_peer, get(), der.data(),
                                                   der.size()));
    }

    void close() const { detail::check(storewatch_bundle_close(get())); }

    /// The C handle, borrowed.
    const storewatch_bundle *get() const noexcept { return handle_.get(); }

private:
    Subscription listen(storewatch_generation_callback callback, uint64_t flags) const {
        return Subscription(detail::get<storewatch_subscription *>(storewatch_bundle_on_reload,
                                                                   get(), callback, flags));
    }

    detail::Handle<storewatch_bundle> handle_;
};

/// Describes a Bundle, as storewatch_bundle_options does. Use it while its reloader exists.
class [[nodiscard]] BundleBuilder {
public:
    BundleBuilder &key_store(Store store) {
        key_store_ = std::move(store);
        return *this;
    }

    BundleBuilder &trust_store(Store store) {
        trust_store_ = std::move(store);
        return *this;
    }

    BundleBuilder &revocation_list(Store store) {
        revocation_list_ = std::move(store);
        return *this;
    }

    /// Also turns away a peer whose issuer has no current revocation list.
    BundleBuilder &strict_revocation(bool enabled) {
        return with(STOREWATCH_STRICT_REVOCATION, enabled);
    }

    /// Refuses a renewal that loses a name or an intermediate, or whose chain does not hold.
    BundleBuilder &strict(bool enabled) { return with(STOREWATCH_STRICT, enabled); }

    /// Keeps a copy of the last good files there, to start on when the files are refused.
    BundleBuilder &last_good_dir(const std::string &folder) {
        last_good_dir_ = detail::without_nul(folder);
        return *this;
    }

    /// Spreads a change of authority over this time. Zero, the default, turns that off.
    BundleBuilder &handover(std::chrono::milliseconds period) {
        if (period.count() < 0) {
            detail::invalid("the handover is negative. Choose a longer one, or zero for none.");
        }
        handover_ms_ = static_cast<uint64_t>(period.count());
        return *this;
    }

    /// Has must_close() tell you to close each connection whose peer would no longer be admitted.
    BundleBuilder &disconnect(bool enabled) { return with(STOREWATCH_DISCONNECT, enabled); }

    /// The key store must be valid for this host name or address. It may be repeated.
    BundleBuilder &require_name(std::string_view name) {
        required_names_.emplace_back(detail::without_nul(name));
        return *this;
    }

    /// The key store must allow this usage. It may be repeated.
    BundleBuilder &require_usage(Usage usage) {
        required_usage_ |= static_cast<storewatch_usage>(usage);
        return *this;
    }

    /// Says that the keys are put to this usage, so that a renewal must not lose it.
    BundleBuilder &plays(Usage usage) {
        plays_ |= static_cast<storewatch_usage>(usage);
        return *this;
    }

    /// Every key's chain must verify against the trust store.
    BundleBuilder &require_verified_chain() {
        return with(STOREWATCH_REQUIRE_VERIFIED_CHAIN, true);
    }

    /// `check(const Generation &)` runs last before each swap, and throws to refuse.
    template <class Function>
    BundleBuilder &validate(Function check) {
        validate_.set(detail::generation_callback(std::move(check)));
        return *this;
    }

    /// `callback(const Generation &)` gets each generation, the first during registration.
    template <class Function>
    BundleBuilder &on_reload(Function callback) {
        on_reload_.set(detail::generation_callback(std::move(callback)));
        return *this;
    }

    /// Keeps that callback from running on a standby, and has every promotion run it.
    BundleBuilder &primary_only() { return with(STOREWATCH_PRIMARY_ONLY, true); }

    /// Loads the stores and starts following them. This uses the builder up, even if it throws.
    Bundle register_() {
        std::vector<storewatch_store> stores[3];
        auto describe = [](const std::optional<Store> &store, std::vector<storewatch_store> &room) {
            return store ? (room = store->to_c()).data() : nullptr;
        };
        std::vector<const char *> names(required_names_.size() + 1, nullptr);
        for (size_t i = 0; i < required_names_.size(); i++) {
            names[i] = required_names_[i].c_str();
        }
        storewatch_bundle_options options{};
        options.size = sizeof options;
        options.name = name_.c_str();
        options.key_store = describe(key_store_, stores[0]);
        options.trust_store = describe(trust_store_, stores[1]);
        options.revocation_list = describe(revocation_list_, stores[2]);
        options.flags = flags_;
        options.last_good_dir = last_good_dir_ ? last_good_dir_->c_str() : nullptr;
        options.required_names = names.data();
        options.required_usage = required_usage_;
        options.plays = plays_;
        options.handover_ms = handover_ms_;
        options.validate = validate_.release();
        options.on_reload = on_reload_.release();
        // A second try would go without the callbacks, so it must fail.
        return Bundle(detail::get<storewatch_bundle *>(
            storewatch_bundle_register, std::exchange(reloader_, nullptr), &options));
    }

private:
    friend class Reloader;

    BundleBuilder(const storewatch_reloader *reloader, std::string_view name)
        : reloader_(reloader), name_(detail::without_nul(name)) {}

    BundleBuilder &with(uint64_t flag, bool enabled) {
        flags_ = enabled ? flags_ | flag : flags_ & ~flag;
        return *this;
    }

    const storewatch_reloader *reloader_;
    std::string name_;
    std::optional<Store> key_store_, trust_store_, revocation_list_;
    uint64_t flags_ = 0, handover_ms_ = 0;
    std::optional<std::string> last_good_dir_;
    std::vector<std::string> required_names_;
    storewatch_usage required_usage_ = 0, plays_ = 0;
    detail::Pending<storewatch_generation_callback> validate_, on_reload_;
};

} // namespace storewatch

#endif
