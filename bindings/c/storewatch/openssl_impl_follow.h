/* Private to storewatch_openssl.h: keeps the context of the generation in service. */

#ifndef STOREWATCH_OPENSSL_IMPL_FOLLOW_H
#define STOREWATCH_OPENSSL_IMPL_FOLLOW_H

#include <unistd.h>

#include <storewatch/openssl_impl_context.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The bundle's validate callback. What it makes is kept, so that installing cannot fail. */
static inline int storewatch_openssl_impl_prepare(void *user_data,
                                                  const storewatch_generation *candidate) {
    storewatch_openssl *tls = (storewatch_openssl *)user_data;
    SSL_CTX_free(tls->candidate);
    tls->candidate = NULL;
    tls->candidate_number = storewatch_generation_number(candidate);
    return storewatch_openssl_impl_make(candidate, tls->side, &tls->hook, &tls->candidate);
}

/* The bundle's reload callback. What was swapped in is always the last candidate to be checked. */
static inline int storewatch_openssl_impl_install(void *user_data,
                                                  const storewatch_generation *generation) {
    storewatch_openssl *tls = (storewatch_openssl *)user_data;
    uint64_t number = storewatch_generation_number(generation);
    if (number == tls->current_number) {
        return STOREWATCH_OK;
    }
    if (tls->candidate == NULL || tls->candidate_number != number) {
        int code = storewatch_openssl_impl_prepare(tls, generation);
        if (code != STOREWATCH_OK) {
            return code;
        }
    }
    CRYPTO_THREAD_write_lock(tls->lock);
    SSL_CTX *previous = tls->current;
    tls->current = tls->candidate;
    CRYPTO_THREAD_unlock(tls->lock);
    tls->current_number = number;
    tls->candidate = NULL;
    SSL_CTX_free(previous);
    return STOREWATCH_OK;
}

static inline void storewatch_openssl_impl_destroy_hook(const storewatch_openssl_hook *hook) {
    if (hook != NULL && hook->destroy != NULL) {
        hook->destroy(hook->user_data);
    }
}

/* The handle and both callbacks own the struct, since a callback may be running at a free. */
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
        SSL_CTX_free(tls->candidate);
        storewatch_openssl_impl_destroy_hook(&tls->hook);
        CRYPTO_THREAD_lock_free(tls->lock);
        OPENSSL_free(tls);
    }
}

static inline int storewatch_openssl_impl_follow(storewatch_openssl *tls,
                                                 const storewatch_bundle *bundle) {
    storewatch_generation_callback prepare = {storewatch_openssl_impl_prepare, tls,
                                              storewatch_openssl_impl_release};
    storewatch_generation_callback install = {storewatch_openssl_impl_install, tls,
                                              storewatch_openssl_impl_release};
    const storewatch_generation *first = NULL;
    int code = storewatch_bundle_current(bundle, &first);
    if (code == STOREWATCH_OK) {
        code = storewatch_openssl_impl_install(tls, first);
        storewatch_generation_release(first);
    }
    if (code == STOREWATCH_OK) {
        storewatch_openssl_impl_add_owners(tls, 1);
        code = storewatch_bundle_validate(bundle, prepare, &tls->validator);
    }
    if (code == STOREWATCH_OK) {
        storewatch_openssl_impl_add_owners(tls, 1);
        code = storewatch_bundle_on_reload(bundle, install, 0, &tls->listener);
    }
    return code;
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
    tls->process = getpid();
    tls->owners = 1;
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

static inline void storewatch_openssl_free(storewatch_openssl *tls) {
    if (tls != NULL && tls->process == getpid()) {
        storewatch_subscription_free(tls->listener);
        storewatch_subscription_free(tls->validator);
        storewatch_openssl_impl_release(tls);
    }
}

#ifdef __cplusplus
}
#endif

#endif
