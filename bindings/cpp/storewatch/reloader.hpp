// Follows any number of bundles and plain files.

#ifndef STOREWATCH_RELOADER_HPP
#define STOREWATCH_RELOADER_HPP

#include <storewatch/bundle.hpp>
#include <storewatch/file.hpp>

namespace storewatch {

enum class Role { primary = STOREWATCH_ROLE_PRIMARY, standby = STOREWATCH_ROLE_STANDBY };

enum class Level {
    error = STOREWATCH_LOG_ERROR,
    warn = STOREWATCH_LOG_WARN,
    info = STOREWATCH_LOG_INFO,
};

/// The version of the library in use.
inline std::string_view version() noexcept {
    return storewatch_version();
}

class ReloaderBuilder;

/// Its methods are the storewatch_reloader_* functions. Destroying it closes the reloader.
class [[nodiscard]] Reloader {
public:
    static ReloaderBuilder builder();

    /// Takes over a handle from the C interface.
    explicit Reloader(storewatch_reloader *owned) noexcept
        : handle_(owned, storewatch_reloader_free) {}

    BundleBuilder bundle(std::string_view name) const { return {get(), name}; }

    FileBuilder file(std::string_view name, const std::string &path) const {
        return {get(), name, path};
    }

    std::vector<ReloadResult> reload() const {
        return detail::results(storewatch_reloader_reload, get());
    }

    std::vector<ReloadResult> force_reload() const {
        return detail::results(storewatch_reloader_force_reload, get());
    }

    std::vector<ReloadResult> promote() const {
        return detail::results(storewatch_reloader_promote, get());
    }

    void demote() const { detail::check(storewatch_reloader_demote(get())); }

    Role role() const {
        return static_cast<Role>(detail::get<storewatch_role>(storewatch_reloader_role, get()));
    }

    /// Adds `callback(Role)` for each change of role.
    template <class Function>
    Subscription on_role_change(Function callback) const {
        auto adapted = [call = std::move(callback)](storewatch_role number) mutable {
            return call(static_cast<Role>(number));
        };
        return Subscription(detail::get<storewatch_subscription *>(
            storewatch_reloader_on_role_change, get(),
            detail::to_c<storewatch_role_callback>(std::move(adapted))));
    }

    std::chrono::milliseconds refresh_window() const {
        return duration(storewatch_reloader_refresh_window_ms);
    }

    void set_refresh_window(std::chrono::milliseconds window) const {
        detail::check(storewatch_reloader_set_refresh_window_ms(get(), detail::positive(window)));
    }

    bool events_working() const {
        return detail::get<bool>(storewatch_reloader_events_working, get());
    }

    std::chrono::milliseconds last_check_age() const {
        return duration(storewatch_reloader_last_check_age_ms);
    }

    /// The metrics in Prometheus's text format. `name` becomes the label `reloader`.
    std::string prometheus_text(const std::string &name) const {
        detail::without_nul(name);
        const detail::Handle<char> text(
            detail::get<char *>(storewatch_reloader_prometheus_text, get(), name.c_str()),
            storewatch_text_free);
        return text.get();
    }

    /// For a polled reloader: when this is readable, call run_pending().
    int fd() const { return detail::get<int>(storewatch_reloader_fd, get()); }

    /// For a polled reloader. Gives false once it is closed.
    bool run_pending() const {
        const int code = storewatch_reloader_run_pending(get());
        if (code == STOREWATCH_ERROR_CLOSED) {
            return false;
        }
        detail::check(code);
        return true;
    }

    void close() const { detail::check(storewatch_reloader_close(get())); }

    /// The C handle, borrowed.
    const storewatch_reloader *get() const noexcept { return handle_.get(); }

private:
    std::chrono::milliseconds duration(int (*read)(const storewatch_reloader *, uint64_t *)) const {
        return std::chrono::milliseconds(detail::get<uint64_t>(read, get()));
    }

    detail::Handle<storewatch_reloader> handle_;
};

/// Describes a Reloader, as storewatch_reloader_options does.
class [[nodiscard]] ReloaderBuilder {
public:
    ReloaderBuilder &refresh_window(std::chrono::milliseconds window) {
        options_.refresh_window_ms = detail::positive(window);
        return *this;
    }

    ReloaderBuilder &timeout(std::chrono::milliseconds bound) {
        options_.timeout_ms = detail::positive(bound);
        return *this;
    }

    ReloaderBuilder &file_events(bool enabled) {
        options_.flags = enabled ? 0 : STOREWATCH_NO_FILE_EVENTS;
        return *this;
    }

    /// `callback(Level, std::string_view)` takes the log. It may run on several threads at once.
    template <class Function>
    ReloaderBuilder &logger(Function callback) {
        log_.set(detail::to_c<storewatch_log_callback>(
            [call = std::move(callback)](storewatch_log_level level, const char *message) mutable {
                call(static_cast<Level>(level), std::string_view(message));
            }));
        return *this;
    }

    /// A reloader that starts a thread for its callbacks. It takes the logger with it.
    Reloader build() { return build_with(0); }

    /// A reloader whose callbacks run in Reloader::run_pending().
    Reloader build_polled() { return build_with(STOREWATCH_POLLED); }

private:
    Reloader build_with(uint64_t flags) {
        storewatch_reloader_options options = options_;
        options.size = sizeof options;
        options.flags |= flags;
        options.log = log_.release();
        return Reloader(detail::get<storewatch_reloader *>(storewatch_reloader_new, &options));
    }

    storewatch_reloader_options options_{};
    detail::Pending<storewatch_log_callback> log_;
};

inline ReloaderBuilder Reloader::builder() {
    return {};
}

} // namespace storewatch

#endif
