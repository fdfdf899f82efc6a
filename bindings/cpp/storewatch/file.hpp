// A plain file, such as a list of users, followed the way a store is.

#ifndef STOREWATCH_FILE_HPP
#define STOREWATCH_FILE_HPP

#include <storewatch/report.hpp>

namespace storewatch {

/// Its methods are the storewatch_file_* functions. Destroying it closes the file.
class [[nodiscard]] WatchedFile {
public:
    /// Takes over a handle from the C interface.
    explicit WatchedFile(storewatch_file *owned) noexcept : handle_(owned, storewatch_file_free) {}

    /// A copy of the last good content.
    std::string current() const {
        const detail::Handle<storewatch_bytes> content(
            detail::get<storewatch_bytes *>(storewatch_file_current, get()),
            storewatch_content_free);
        return std::string(detail::view(*content));
    }

    Status status() const { return detail::status(storewatch_file_status, get()); }

    std::vector<ReloadResult> reload() const {
        return detail::results(storewatch_file_reload, get());
    }

    void close() const { detail::check(storewatch_file_close(get())); }

    /// The C handle, borrowed.
    const storewatch_file *get() const noexcept { return handle_.get(); }

private:
    detail::Handle<storewatch_file> handle_;
};

/// Describes a WatchedFile, and works as BundleBuilder does. Callbacks take a std::string_view.
class [[nodiscard]] FileBuilder {
public:
    template <class Function>
    FileBuilder &validate(Function check) {
        validate_.set(content_callback(std::move(check)));
        return *this;
    }

    template <class Function>
    FileBuilder &on_reload(Function callback) {
        on_reload_.set(content_callback(std::move(callback)));
        return *this;
    }

    FileBuilder &primary_only() {
        flags_ |= STOREWATCH_PRIMARY_ONLY;
        return *this;
    }

    WatchedFile register_() {
        storewatch_file_options options{};
        options.size = sizeof options;
        options.name = name_.c_str();
        options.path = path_.c_str();
        options.flags = flags_;
        options.validate = validate_.release();
        options.on_reload = on_reload_.release();
        return WatchedFile(detail::get<storewatch_file *>(
            storewatch_file_register, std::exchange(reloader_, nullptr), &options));
    }

private:
    friend class Reloader;

    FileBuilder(const storewatch_reloader *reloader, std::string_view name, std::string_view path)
        : reloader_(reloader), name_(detail::without_nul(name)), path_(detail::without_nul(path)) {}

    template <class Function>
    static storewatch_content_callback content_callback(Function function) {
        return detail::to_c<storewatch_content_callback>(
            [call = std::move(function)](storewatch_bytes content) mutable {
                return call(detail::view(content));
            });
    }

    const storewatch_reloader *reloader_;
    std::string name_, path_;
    uint64_t flags_ = 0;
    detail::Pending<storewatch_content_callback> validate_, on_reload_;
};

} // namespace storewatch

#endif
