// Results, status and counters.

#ifndef STOREWATCH_REPORT_HPP
#define STOREWATCH_REPORT_HPP

#include <optional>
#include <vector>

#include <storewatch/inventory.hpp>

namespace storewatch {

enum class StoreKind {
    key_store = STOREWATCH_KIND_KEY_STORE,
    trust_store = STOREWATCH_KIND_TRUST_STORE,
    revocation_list = STOREWATCH_KIND_REVOCATION_LIST,
    file = STOREWATCH_KIND_FILE,
};

/// What a reload or a promotion found for one store.
struct ReloadResult {
    /// The name of the bundle or watched file.
    std::string bundle;
    StoreKind store = StoreKind::key_store;
    /// Empty for bytes in memory.
    std::string path;
    /// None when what is on disk is in service, whether or not it was new.
    std::optional<Error> error;
};

enum class HandoverStep {
    serve_key = STOREWATCH_HANDOVER_SERVE_KEY,
    remove_authority = STOREWATCH_HANDOVER_REMOVE_AUTHORITY,
};

/// A change of authority that is under way.
struct Handover {
    HandoverStep next_step = HandoverStep::serve_key;
    /// A time in the past means that the step is refused or held.
    Date due;
};

/// The state of a bundle or a watched file; see storewatch_status.
struct Status {
    uint64_t generation = 0;
    bool in_sync = false;
    std::optional<Error> last_error;
    std::optional<std::chrono::system_clock::time_point> last_reload;
    uint64_t successes = 0;
    uint64_t failures = 0;
    std::optional<Date> chain_expiry{};
    std::optional<Date> authority_expiry{};
    std::optional<Date> next_list_update{};
    std::optional<Error> last_good_error{};
    Inventory served{};
    /// None unless it differs from what is served.
    std::optional<Inventory> on_disk{};
    std::optional<Handover> handover{};
    Peers peers{};
};

using Counters = storewatch_counters;

/// The totals of this process. Revocation lists count as trust stores.
inline Counters counters(StoreKind kind) {
    return detail::get<Counters>(storewatch_counters_get, static_cast<int>(kind));
}

namespace detail {

inline std::optional<Error> error_of(int code, const char *message) {
    return code == STOREWATCH_OK ? std::nullopt : std::make_optional<Error>(code, message);
}

template <class T>
std::vector<ReloadResult> results(int (*reload)(const T *, storewatch_result **), const T *handle) {
    const Handle<storewatch_result> first(get<storewatch_result *>(reload, handle),
                                          storewatch_result_free);
    std::vector<ReloadResult> all;
    for (const storewatch_result *each = first.get(); each != nullptr; each = each->next) {
        all.push_back({each->bundle, static_cast<StoreKind>(each->store),
                       each->path != nullptr ? each->path : "",
                       error_of(each->error, each->message)});
    }
    return all;
}

template <class T>
Status status(int (*read)(const T *, storewatch_status **), const T *handle) {
    const Handle<storewatch_status> from(get<storewatch_status *>(read, handle),
                                         storewatch_status_free);
    Status to;
    to.generation = from->generation;
    to.in_sync = from->in_sync;
    to.last_error = error_of(from->last_error, from->last_error_message);
    to.last_reload = date_of(from->last_reload_ms);
    to.successes = from->successes;
    to.failures = from->failures;
    to.chain_expiry = date_of(from->chain_expiry_ms);
    to.authority_expiry = date_of(from->authority_expiry_ms);
    to.next_list_update = date_of(from->next_list_update_ms);
    to.last_good_error = error_of(from->last_good_error, from->last_good_error_message);
    to.served = inventory_of(*from->served);
    if (from->on_disk != nullptr) {
        to.on_disk = inventory_of(*from->on_disk);
    }
    if (const auto due = date_of(from->handover_due_ms)) {
        to.handover = Handover{static_cast<HandoverStep>(from->handover_next_step), *due};
    }
    to.peers = peers_of(*from->peers);
    return to;
}

} // namespace detail
} // namespace storewatch

#endif
