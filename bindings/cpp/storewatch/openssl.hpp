// An owner around storewatch_openssl.h.

#ifndef STOREWATCH_OPENSSL_HPP
#define STOREWATCH_OPENSSL_HPP

#include <storewatch.hpp>
#include <storewatch_openssl.h>

namespace storewatch::detail {

/// Unlike a function pointer, this lets an owner start out empty.
struct FreeOpenssl {
    void operator()(SSL *connection) const noexcept { SSL_free(connection); }
    void operator()(SSL_CTX *context) const noexcept { SSL_CTX_free(context); }
};

} // namespace storewatch::detail

namespace storewatch::openssl {

using Ssl = std::unique_ptr<SSL, detail::FreeOpenssl>;
using SslContext = std::unique_ptr<SSL_CTX, detail::FreeOpenssl>;

/// An SSL_CTX for each generation of a bundle.
///
/// `hook(SSL_CTX *, const Generation &)` applies your settings to each, and throws to refuse.
class [[nodiscard]] Contexts {
public:
    static Contexts server(const Bundle &bundle) { return {bundle, STOREWATCH_OPENSSL_SERVER, {}}; }

    template <class Function>
    static Contexts server(const Bundle &bundle, Function hook) {
        return {bundle, STOREWATCH_OPENSSL_SERVER, to_c(std::move(hook))};
    }

    static Contexts client(const Bundle &bundle) { return {bundle, STOREWATCH_OPENSSL_CLIENT, {}}; }

    template <class Function>
    static Contexts client(const Bundle &bundle, Function hook) {
        return {bundle, STOREWATCH_OPENSSL_CLIENT, to_c(std::move(hook))};
    }

    /// A connection on the current context.
    Ssl new_ssl() const { return Ssl(or_throw(storewatch_openssl_ssl_new(handle_.get()))); }

    /// The current context, for one new connection.
    SslContext current() const {
        return SslContext(or_throw(storewatch_openssl_current(handle_.get())));
    }

    /// Whether to close one of their connections now, as storewatch_openssl_must_close.
    [[nodiscard]] bool must_close(SSL *connection) const noexcept {
        return storewatch_openssl_must_close(handle_.get(), connection);
    }

    /// Fills a new context that another library made, as storewatch_openssl_fill does.
    void fill(SSL_CTX *context) const {
        detail::check(storewatch_openssl_fill(handle_.get(), context));
    }

private:
    Contexts(const Bundle &bundle, storewatch_openssl_side side,
             const storewatch_openssl_hook &hook)
        : handle_(
              detail::get<storewatch_openssl *>(storewatch_openssl_new, bundle.get(), side, &hook),
              storewatch_openssl_free) {}

    template <class Function>
    static storewatch_openssl_hook to_c(Function hook) {
        return detail::to_c<storewatch_openssl_hook>(
            [call = std::move(hook)](SSL_CTX *context, const storewatch_generation *from) mutable {
                return call(context, Generation(from));
            });
    }

    template <class T>
    static T *or_throw(T *made) {
        detail::check(made != nullptr ? STOREWATCH_OK : STOREWATCH_ERROR_UNAVAILABLE);
        return made;
    }

    detail::Handle<storewatch_openssl> handle_;
};

} // namespace storewatch::openssl

#endif
