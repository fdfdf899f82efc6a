// Points in time.

#ifndef STOREWATCH_DATE_HPP
#define STOREWATCH_DATE_HPP

#include <chrono>
#include <cstdint>
#include <optional>

namespace storewatch {

/// In milliseconds, since the clock's own unit cannot hold a certificate that lasts until 9999.
using Date = std::chrono::time_point<std::chrono::system_clock, std::chrono::milliseconds>;

namespace detail {

inline Date date_at(uint64_t since_1970) {
    return Date{std::chrono::milliseconds(since_1970)};
}

/// For a time of which 0 means none.
inline std::optional<Date> date_of(uint64_t since_1970) {
    return since_1970 == 0 ? std::nullopt : std::make_optional(date_at(since_1970));
}

} // namespace detail
} // namespace storewatch

#endif
