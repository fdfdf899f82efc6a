/* Private to storewatch_openssl.h: turns one generation into an SSL_CTX. */

#ifndef STOREWATCH_OPENSSL_IMPL_CONTEXT_H
#define STOREWATCH_OPENSSL_IMPL_CONTEXT_H

#include <openssl/rand.h>

#include <storewatch/openssl_impl_activity.h>
#include <storewatch/openssl_impl_keys.h>
#include <storewatch/openssl_impl_revocation.h>

#ifdef __cplusplus
extern "C" {
#endif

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

static inline bool storewatch_openssl_impl_set_defaults(SSL_CTX *context, bool has_trust) {
    if (has_trust) {
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
        /* Every certificate in a trust store is trusted, whether or not it is a root. */
        X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    }
    return SSL_CTX_get_min_proto_version(context) >= TLS1_2_VERSION ||
           SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1;
}

/* Sessions carry this, so not even a cache or ticket key that the host shares resumes them. */
static inline bool storewatch_openssl_impl_tag_sessions(SSL_CTX *context) {
    unsigned char tag[SSL_MAX_SID_CTX_LENGTH];
    return RAND_bytes(tag, sizeof tag) == 1 &&
           SSL_CTX_set_session_id_context(context, tag, sizeof tag) == 1;
}

static inline int storewatch_openssl_impl_fill(SSL_CTX *context,
                                               const storewatch_generation *generation,
                                               storewatch_openssl_side side,
                                               const storewatch_openssl_hook *hook) {
    bool has_trust = storewatch_generation_trusted_count(generation) > 0;
    if (context == NULL || !storewatch_openssl_impl_has_indexes() ||
        !storewatch_openssl_impl_set_defaults(context, has_trust) ||
        !storewatch_openssl_impl_report_activity(context, generation, side)) {
        return storewatch_openssl_impl_refuse("its configuration");
    }
    storewatch_openssl_impl_keys *keys = storewatch_openssl_impl_parse_keys(context, generation);
    if (keys == NULL) {
        return storewatch_openssl_impl_refuse("the key store");
    }
    storewatch_openssl_impl_keep_for(keys, side);
    /* Before the hook, so that a host with a callback of its own keeps its choice. */
    if (side == STOREWATCH_OPENSSL_SERVER && keys->count > 1) {
        SSL_CTX_set_cert_cb(context, storewatch_openssl_impl_choose_key, keys);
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
    /* After the hook, since many hosts set a session context or an info callback of their own. */
    void *activity = SSL_CTX_get_ex_data(context, storewatch_openssl_impl_index.activity);
    if (!storewatch_openssl_impl_tag_sessions(context) ||
        !storewatch_openssl_impl_track(context, activity)) {
        return storewatch_openssl_impl_refuse("its configuration");
    }
    if (!storewatch_openssl_impl_use_keys(context, keys)) {
        return storewatch_openssl_impl_refuse("the key store");
    }
    if (!storewatch_openssl_impl_load_trust(context, generation, side)) {
        return storewatch_openssl_impl_refuse("the trust store");
    }
    return storewatch_openssl_impl_use_lists(SSL_CTX_get_cert_store(context), generation);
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

static inline int storewatch_openssl_context_new(const storewatch_generation *generation,
                                                 storewatch_openssl_side side, SSL_CTX **out) {
    return storewatch_openssl_impl_make(generation, side, NULL, out);
}

#ifdef __cplusplus
}
#endif

#endif
