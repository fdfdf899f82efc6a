/* Private to storewatch_openssl.h: keeps the context of the generation in service. */

#ifndef STOREWATCH_OPENSSL_IMPL_FOLLOW_H
#define STOREWATCH_OPENSSL_IMPL_FOLLOW_H

#include <string.h>
#include <unistd.h>

#include <storewatch/openssl_impl_context.h>
#include <storewatch/openssl_impl_fill.h>
#include <storewatch/openssl_impl_probe.h>

#ifdef __cplusplus
extern "C" {
#endif

static inline int storewatch_openssl_impl_prepare(void *user_data,
                                                  const storewatch_generation *candidate,
                                                  void **prepared) {
    storewatch_openssl *tls = (storewatch_openssl *)user_data;
    SSL_CTX *context = NULL;
    int code = storewatch_openssl_impl_make(candidate, tls->side, &tls->hook, &context);
    *prepared = context;
    return code;
}

static inline int storewatch_openssl_impl_commit(void *user_data, void *prepared) {
    storewatch_openssl *tls = (storewatch_openssl *)user_data;
    if (CRYPTO_THREAD_write_lock(tls->lock) != 1) {
        return storewatch_fail("OpenSSL cannot take a lock.");
    }
    SSL_CTX *previous = tls->current;
    tls->current = (SSL_CTX *)prepared;
    SSL_CTX_up_ref(tls->current);
    CRYPTO_THREAD_unlock(tls->lock);
    SSL_CTX_free(previous);
    return STOREWATCH_OK;
}

static inline int storewatch_openssl_impl_try_key(void *user_data, void *prepared,
                                                  const storewatch_generation *generation,
                                                  size_t key) {
    /* A client's cipher suites have no bearing on its own key. */
    const bool is_server = ((storewatch_openssl *)user_data)->side == STOREWATCH_OPENSSL_SERVER;
    return storewatch_openssl_impl_probe(is_server ? (SSL_CTX *)prepared : NULL, generation, key);
}

static inline void storewatch_openssl_impl_release_context(void *user_data, void *prepared) {
    (void)user_data;
    SSL_CTX_free((SSL_CTX *)prepared);
}

static inline void storewatch_openssl_impl_destroy_hook(const storewatch_openssl_hook *hook) {
    if (hook != NULL && hook->destroy != NULL) {
        hook->destroy(hook->user_data);
    }
}

/* The handle and the installer own the struct, since the installer may be running at a free. */
static inline int storewatch_openssl_impl_add_owners(storewatch_openssl *tls, int change) {
    CRYPTO_THREAD_write_lock(tls->lock);
    int owners = tls->owners += change;
    CRYPTO_THREAD_unlock(tls->lock);
    return owners;
}

static inline void storewatch_openssl_impl_release(void *user_data) {
    storewatch_openssl *tls = (storewatch_openssl *)user_data;
    if (storewatch_openssl_impl_add_owners(tls, -1) == 0) {
        SSL_CTX_free(tls->current);
        storewatch_openssl_impl_destroy_hook(&tls->hook);
        CRYPTO_THREAD_lock_free(tls->lock);
        OPENSSL_free(tls);
    }
}

static inline int storewatch_openssl_impl_follow(storewatch_openssl *tls,
                                                 const storewatch_bundle *bundle) {
    storewatch_installer installer;
    memset(&installer, 0, sizeof installer);
    installer.size = sizeof installer;
    installer.prepare = storewatch_openssl_impl_prepare;
    installer.commit = storewatch_openssl_impl_commit;
    installer.release = storewatch_openssl_impl_release_context;
    installer.try_key = storewatch_openssl_impl_try_key;
    installer.user_data = tls;
    installer.destroy = storewatch_openssl_impl_release;
    installer.notice =
        "unlike a plain OpenSSL context, this one trusts every certificate of the trust store, "
        "root or not; applies the bundle's revocation lists to the whole chain without "
        "X509_V_FLAG_CRL_CHECK, but not to a self-signed anchor; requires a current list only with "
        "that flag or strict revocation; keeps a list that vanishes from its file; serves the key "
        "that has the client's server name; starts at TLS 1.2; and resumes no session across a "
        "reload, after its peer has expired, or of a peer that failed verification.";
    storewatch_openssl_impl_add_owners(tls, 1);
    return storewatch_bundle_install(bundle, &installer, &tls->installer);
}

static inline int storewatch_openssl_new(const storewatch_bundle *bundle,
                                         storewatch_openssl_side side,
                                         const storewatch_openssl_hook *hook,
                                         storewatch_openssl **out) {
    if (out == NULL) {
        storewatch_openssl_impl_destroy_hook(hook);
        return storewatch_openssl_impl_fail(STOREWATCH_ERROR_INVALID_ARGUMENT,
                                            "`out` is NULL. Pass a value.");
    }
    storewatch_openssl *tls = (storewatch_openssl *)OPENSSL_zalloc(sizeof *tls);
    if (tls == NULL || (tls->lock = CRYPTO_THREAD_lock_new()) == NULL) {
        OPENSSL_free(tls);
        storewatch_openssl_impl_destroy_hook(hook);
        return storewatch_openssl_impl_fail(STOREWATCH_ERROR_UNAVAILABLE, "out of memory.");
    }
    tls->side = side;
    tls->copy = storewatch_openssl_impl_copy;
    tls->process = getpid();
    tls->owners = 1;
    tls->peer_of = storewatch_openssl_impl_peer_of;
    if (hook != NULL) {
        tls->hook = *hook;
    }
    int code = storewatch_openssl_impl_follow(tls, bundle);
    if (code == STOREWATCH_OK) {
        *out = tls;
    } else {
        storewatch_openssl_free(tls);
    }
    return code;
}

static inline SSL_CTX *storewatch_openssl_current(storewatch_openssl *tls) {
    if (tls == NULL) {
        storewatch_fail("`tls` is NULL. Pass a value.");
        return NULL;
    }
    /* A child would serve this context for ever, and might find the lock taken. */
    if (tls->process != getpid()) {
        storewatch_fail("this process was forked after storewatch_openssl_new. Fork first.");
        return NULL;
    }
    /* Not as a reader, since a stream of readers could keep a swap waiting. */
    CRYPTO_THREAD_write_lock(tls->lock);
    SSL_CTX *context = tls->current;
    SSL_CTX_up_ref(context);
    CRYPTO_THREAD_unlock(tls->lock);
    return context;
}

static inline SSL *storewatch_openssl_ssl_new(storewatch_openssl *tls) {
    SSL_CTX *context = storewatch_openssl_current(tls);
    if (context == NULL) {
        return NULL;
    }
    ERR_set_mark();
    SSL *connection = SSL_new(context);
    if (connection == NULL) {
        storewatch_openssl_impl_refuse("the context");
    }
    ERR_pop_to_mark();
    SSL_CTX_free(context);
    return connection;
}

static inline bool storewatch_openssl_must_close(const storewatch_openssl *tls, SSL *connection) {
    return tls != NULL && connection != NULL &&
           storewatch_peer_must_close(tls->peer_of(connection));
}

static inline void storewatch_openssl_free(storewatch_openssl *tls) {
    if (tls != NULL && tls->process == getpid()) {
        storewatch_subscription_free(tls->installer);
        storewatch_openssl_impl_release(tls);
    }
}

#ifdef __cplusplus
}
#endif

#endif
