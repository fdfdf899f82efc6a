// Private: how handles, errors, text and callbacks cross between C++ and C.

#ifndef STOREWATCH_DETAIL_HPP
#define STOREWATCH_DETAIL_HPP

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <storewatch/error.hpp>

namespace storewatch::detail {

inline void check(int code) {
    if (code != STOREWATCH_OK) {
        throw Error(code, storewatch_last_error());
    }
}

[[noreturn]] inline void invalid(const std::string &message) {
    throw Error(STOREWATCH_ERROR_INVALID_ARGUMENT, message);
}

/// Calls a C function whose last parameter is its output.
template <class Out, class Function, class... Arguments>
Out get(Function function, Arguments... arguments) {
    Out out{};
    check(function(arguments..., &out));
    return out;
}

/// Frees a handle with the function that the library has for it.
template <class T>
using Handle = std::unique_ptr<T, void (*)(T *)>;

inline std::string_view view(storewatch_bytes bytes) {
    return {reinterpret_cast<const char *>(bytes.data), bytes.length};
}

/// C would silently cut the text at a NUL.
inline std::string_view without_nul(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) {
        invalid("a name, path or password holds a NUL character. Remove it.");
    }
    return text;
}

/// C would take zero for the default, and a negative time for a very long one.
inline uint64_t positive(std::chrono::milliseconds duration) {
    if (duration.count() <= 0) {
        invalid("a duration is zero or negative. Choose a longer one.");
    }
    return static_cast<uint64_t>(duration.count());
}

/// Runs the host's code, and turns what it throws into a reason.
template <class Work>
int guard(Work work) noexcept {
    try {
        work();
        return STOREWATCH_OK;
    } catch (const std::exception &exception) {
        return storewatch_fail(exception.what());
    } catch (...) {
        return storewatch_fail("it threw something that is not a std::exception");
    }
}

/// Wraps a callable that takes C's arguments in one of C's callback structs, which then owns it.
template <class Callback, class Function>
Callback to_c(Function function) {
    Callback callback{};
    callback.user_data = new Function(std::move(function));
    callback.destroy = [](void *data) { delete static_cast<Function *>(data); };
    callback.call = [](void *data, auto... arguments) {
        using Result = decltype(Callback::call(data, arguments...));
        auto &call = *static_cast<Function *>(data);
        // A `return false` would otherwise pass for success.
        static_assert(std::is_void_v<Result> || std::is_void_v<decltype(call(arguments...))>,
                      "a callback returns nothing, and throws to refuse");
        return static_cast<Result>(guard([&] { call(arguments...); }));
    };
    return callback;
}

/// A callback that a builder holds until the library takes it over.
template <class Callback>
class Pending {
public:
    Pending() = default;
    Pending(Pending &&other) noexcept : callback_(other.release()) {}
    Pending &operator=(Pending &&other) noexcept {
        std::swap(callback_, other.callback_);
        return *this;
    }
    ~Pending() { discard(callback_); }

    /// Replacing the first would silently drop a check.
    void set(const Callback &callback) {
        if (callback_.call != nullptr) {
            discard(callback);
            invalid("a builder takes one callback of each kind. Combine them.");
        }
        callback_ = callback;
    }

    Callback release() noexcept { return std::exchange(callback_, Callback{}); }

private:
    static void discard(const Callback &callback) {
        if (callback.destroy != nullptr) {
            callback.destroy(callback.user_data);
        }
    }

    Callback callback_{};
};

} // namespace storewatch::detail

#endif
