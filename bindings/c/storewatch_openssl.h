/*
 * Keeps an OpenSSL 3 server or client on the generation that a bundle serves.
 * SPDX-License-Identifier: Apache-2.0
 *
 * This header is the whole implementation: it is compiled against your OpenSSL, which the library
 * itself does not link. The rules of storewatch.h apply. Every function leaves this thread's
 * OpenSSL error queue as it found it. Names with `impl` in them are private.
 */

#ifndef STOREWATCH_OPENSSL_H
#define STOREWATCH_OPENSSL_H

#include <stdio.h>
#include <sys/types.h>
#include <unistd.h>

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <storewatch.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Which end of a connection the contexts are for. */
typedef enum storewatch_openssl_side {
    /** Needs a key store. With a trust store, clients must show a certificate. */
    STOREWATCH_OPENSSL_SERVER = 1,
    /** Needs a trust store. On each connection, name the server with SSL_set1_host. */
    STOREWATCH_OPENSSL_CLIENT = 2
} storewatch_openssl_side;

/** Applies your own settings to each new context: ALPN, ciphers, the verify mode. */
typedef struct storewatch_openssl_hook {
    /**
     * Runs after the defaults are set and before the stores are loaded, also for candidates that
     * are then refused. Returns 0, or storewatch_fail(reason) to refuse the generation.
     */
    int (*call)(void *user_data, SSL_CTX *context, const storewatch_generation *generation);
    /** Passed to both functions. */
    void *user_data;
    /** Frees `user_data`, or NULL. Contexts that connections still hold may outlive this. */
    void (*destroy)(void *user_data);
} storewatch_openssl_hook;

/** A bundle's contexts, one for each generation. Its fields are private. */
typedef struct storewatch_openssl {
    storewatch_openssl_side side;
    storewatch_openssl_hook hook;
    pid_t process;
    storewatch_subscription *validator;
    storewatch_subscription *listener;
    /* Guards the next two fields. */
    CRYPTO_RWLOCK *lock;
    int owners;
    SSL_CTX *current;
    /* Only the bundle's callbacks use the rest, and they never overlap. */
    uint64_t current_number;
    SSL_CTX *candidate;
    uint64_t candidate_number;
} storewatch_openssl;

/**
 * Makes a context for the current generation of `bundle`, and a new one for each later generation.
 * A candidate that OpenSSL will not load is refused. `hook` may be NULL.
 *
 * Ownership: takes the hook, even on failure. Free `*out` with storewatch_openssl_free, before or
 * after the bundle. Threads: any, callbacks too.
 */
static inline int storewatch_openssl_new(const storewatch_bundle *bundle,
                                         storewatch_openssl_side side,
                                         const storewatch_openssl_hook *hook,
                                         storewatch_openssl **out);

/**
 * SSL_new on the current context; NULL on failure, with the last error set.
 *
 * Ownership: free the result with SSL_free. Threads: any, callbacks too.
 */
static inline SSL *storewatch_openssl_ssl_new(storewatch_openssl *tls);

/**
 * The current context, for one new connection; NULL on failure, with the last error set.
 *
 * Ownership: free the result with SSL_CTX_free, and do not change it. Threads: any, callbacks too.
 */
static inline SSL_CTX *storewatch_openssl_current(storewatch_openssl *tls);

/**
 * Stops following the bundle. Contexts and connections that were taken stay valid.
 *
 * Ownership: takes `tls`. Threads: any, callbacks too, once no other thread uses the handle.
 */
static inline void storewatch_openssl_free(storewatch_openssl *tls);

/**
 * Turns one generation into a context, for a host that does its own swapping.
 *
 * Ownership: free `*out` with SSL_CTX_free; it does not refer to `generation`. Threads: any.
 */
static inline int storewatch_openssl_context_new(const storewatch_generation *generation,
                                                 storewatch_openssl_side side, SSL_CTX **out);

/* The implementation. */

static inline int storewatch_openssl_impl_fail(int code, const char *message) {
    storewatch_fail(message);
    return code;
}

static inline int storewatch_openssl_impl_refuse(const char *what) {
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    char message[300];
    snprintf(message, sizeof message,
             "OpenSSL cannot use %s (%s). Change it, or the settings of OpenSSL.", what,
             reason != NULL ? reason : "no reason given");
    return storewatch_openssl_impl_fail(STOREWATCH_ERROR_UNSUPPORTED, message);
}

static inline X509 *storewatch_openssl_impl_certificate(storewatch_bytes der) {
    return d2i_X509(NULL, &der.data, (long)der.length);
}

static inline bool storewatch_openssl_impl_load_key(SSL_CTX *context,
                                                    const storewatch_generation *generation,
                                                    size_t index) {
    storewatch_bytes der = storewatch_generation_key(generation, index);
    EVP_PKEY *key = d2i_AutoPrivateKey(NULL, &der.data, (long)der.length);
    X509 *leaf =
        storewatch_openssl_impl_certificate(storewatch_generation_chain(generation, index, 0));
    STACK_OF(X509) *issuers = sk_X509_new_null();
    bool ok = key != NULL && leaf != NULL && issuers != NULL;
    for (size_t i = 1; ok && i < storewatch_generation_chain_length(generation, index); i++) {
        X509 *issuer =
            storewatch_openssl_impl_certificate(storewatch_generation_chain(generation, index, i));
        ok = issuer != NULL && X509_add_cert(issuers, issuer, X509_ADD_FLAG_UP_REF) == 1;
        X509_free(issuer);
    }
    ok = ok && SSL_CTX_use_cert_and_key(context, leaf, key, issuers, 1) == 1;
    sk_X509_pop_free(issuers, X509_free);
    X509_free(leaf);
    EVP_PKEY_free(key);
    return ok;
}

static inline bool storewatch_openssl_impl_load_trust(SSL_CTX *context,
                                                      const storewatch_generation *generation,
                                                      storewatch_openssl_side side) {
    /* TLS has room to name 64 KiB of authorities to a client, and some clients for less. */
    const size_t max_hint_bytes = 16384;
    size_t hint_bytes = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < storewatch_generation_trusted_count(generation); i++) {
        X509 *authority =
            storewatch_openssl_impl_certificate(storewatch_generation_trusted(generation, i));
        ok = authority != NULL &&
             X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority) == 1;
        if (ok && side == STOREWATCH_OPENSSL_SERVER) {
            hint_bytes += (size_t)i2d_X509_NAME(X509_get_subject_name(authority), NULL);
            ok = SSL_CTX_add_client_CA(context, authority) == 1;
        }
        X509_free(authority);
    }
    if (hint_bytes > max_hint_bytes) {
        SSL_CTX_set_client_CA_list(context, NULL);
    }
    return ok;
}

static inline bool storewatch_openssl_impl_is_listed(X509_STORE_CTX *check, X509 *certificate) {
    STACK_OF(X509_CRL) *lists = X509_STORE_CTX_get1_crls(check, X509_get_issuer_name(certificate));
    bool is_listed = false;
    for (int i = 0; !is_listed && i < sk_X509_CRL_num(lists); i++) {
        is_listed = X509_CRL_get0_by_cert(sk_X509_CRL_value(lists, i), NULL, certificate) != 0;
    }
    sk_X509_CRL_pop_free(lists, X509_CRL_free);
    return is_listed;
}

/*
 * Stands in for OpenSSL's own check, which locks everyone out when a list is missing or has lapsed.
 * The library has checked the signatures. Unlike a verify callback, the host cannot displace this.
 */
static inline int storewatch_openssl_impl_check_revocation(X509_STORE_CTX *check) {
    STACK_OF(X509) *chain = X509_STORE_CTX_get0_chain(check);
    for (int depth = 0; depth < sk_X509_num(chain); depth++) {
        X509 *certificate = sk_X509_value(chain, depth);
        if (storewatch_openssl_impl_is_listed(check, certificate)) {
            X509_STORE_CTX_set_error(check, X509_V_ERR_CERT_REVOKED);
            X509_STORE_CTX_set_error_depth(check, depth);
            X509_STORE_CTX_set_current_cert(check, certificate);
            if (X509_STORE_CTX_get_verify_cb(check)(0, check) == 0) {
                return 0;
            }
        }
    }
    return 1;
}

static inline bool storewatch_openssl_impl_load_lists(X509_STORE *store,
                                                      const storewatch_generation *generation) {
    bool ok = true;
    for (size_t i = 0; ok && i < storewatch_generation_revocation_list_count(generation); i++) {
        storewatch_bytes der = storewatch_generation_revocation_list(generation, i);
        X509_CRL *list = d2i_X509_CRL(NULL, &der.data, (long)der.length);
        ok = list != NULL && X509_STORE_add_crl(store, list) == 1;
        if (ok) {
            /* Otherwise the first handshakes race to do it. */
            sk_X509_REVOKED_sort(X509_CRL_get_REVOKED(list));
            X509_STORE_set_check_revocation(store, storewatch_openssl_impl_check_revocation);
        }
        X509_CRL_free(list);
    }
    return ok;
}

static inline bool storewatch_openssl_impl_set_defaults(SSL_CTX *context, bool has_trust) {
    if (has_trust) {
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
        /* Every certificate in a trust store is trusted, whether or not it is a root. */
        X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    }
    /* Sessions carry this, so not even a cache or ticket key that the host shares resumes them. */
    unsigned char tag[SSL_MAX_SID_CTX_LENGTH];
    return RAND_bytes(tag, sizeof tag) == 1 &&
           SSL_CTX_set_session_id_context(context, tag, sizeof tag) == 1 &&
           (SSL_CTX_get_min_proto_version(context) >= TLS1_2_VERSION ||
            SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1);
}

static inline int storewatch_openssl_impl_fill(SSL_CTX *context,
                                               const storewatch_generation *generation,
                                               storewatch_openssl_side side,
                                               const storewatch_openssl_hook *hook) {
    bool has_trust = storewatch_generation_trusted_count(generation) > 0;
    if (context == NULL || !storewatch_openssl_impl_set_defaults(context, has_trust)) {
        return storewatch_openssl_impl_refuse("its configuration");
    }
    if (hook != NULL && hook->call != NULL) {
        int code = hook->call(hook->user_data, context, generation);
        if (code == STOREWATCH_ERROR_REJECTED) {
            return code;
        }
        if (code != STOREWATCH_OK) {
            return storewatch_fail("the hook returned neither 0 nor storewatch_fail(reason).");
        }
    }
    /* A context holds one key of each type. Going backwards leaves it with the first. */
    for (size_t i = storewatch_generation_key_count(generation); i > 0; i--) {
        if (!storewatch_openssl_impl_load_key(context, generation, i - 1)) {
            return storewatch_openssl_impl_refuse("the key store");
        }
    }
    if (!storewatch_openssl_impl_load_trust(context, generation, side)) {
        return storewatch_openssl_impl_refuse("the trust store");
    }
    if (!storewatch_openssl_impl_load_lists(SSL_CTX_get_cert_store(context), generation)) {
        return storewatch_openssl_impl_refuse("the revocation list");
    }
    return STOREWATCH_OK;
}

static inline int storewatch_openssl_impl_make(const storewatch_generation *generation,
                                               storewatch_openssl_side side,
                                               const storewatch_openssl_hook *hook, SSL_CTX **out) {
    bool is_server = side == STOREWATCH_OPENSSL_SERVER;
    if (generation == NULL || out == NULL || (!is_server && side != STOREWATCH_OPENSSL_CLIENT)) {
        return storewatch_openssl_impl_fail(
            STOREWATCH_ERROR_INVALID_ARGUMENT,
            "an argument is NULL, or `side` is neither of the two.");
    }
    if (is_server && storewatch_generation_key_count(generation) == 0) {
        return storewatch_openssl_impl_fail(
            STOREWATCH_ERROR_INVALID_ARGUMENT,
            "a TLS server needs a key store. Register the bundle with one.");
    }
    if (!is_server && storewatch_generation_trusted_count(generation) == 0) {
        return storewatch_openssl_impl_fail(
            STOREWATCH_ERROR_INVALID_ARGUMENT,
            "a TLS client needs a trust store. Register the bundle with one.");
    }
    ERR_set_mark();
    SSL_CTX *context = SSL_CTX_new(is_server ? TLS_server_method() : TLS_client_method());
    int code = storewatch_openssl_impl_fill(context, generation, side, hook);
    if (code == STOREWATCH_OK) {
        *out = context;
    } else {
        SSL_CTX_free(context);
    }
    ERR_pop_to_mark();
    return code;
}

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

static inline int storewatch_openssl_context_new(const storewatch_generation *generation,
                                                 storewatch_openssl_side side, SSL_CTX **out) {
    return storewatch_openssl_impl_make(generation, side, NULL, out);
}

#ifdef __cplusplus
}
#endif

#endif
