/* Private to storewatch_openssl.h: gives a context of the host what the current one has. */

#ifndef STOREWATCH_OPENSSL_IMPL_FILL_H
#define STOREWATCH_OPENSSL_IMPL_FILL_H

#include <storewatch/openssl_impl_context.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A filled context has this in place of keys. It keeps the arguments of the callbacks alive. */
typedef struct storewatch_openssl_impl_source {
    storewatch_openssl_impl_data data;
    SSL_CTX *context;
} storewatch_openssl_impl_source;

static inline void storewatch_openssl_impl_free_source(void *self) {
    SSL_CTX_free(((storewatch_openssl_impl_source *)self)->context);
    OPENSSL_free(self);
}

static inline bool storewatch_openssl_impl_keep_source(SSL_CTX *target, SSL_CTX *source) {
    storewatch_openssl_impl_source *kept =
        (storewatch_openssl_impl_source *)OPENSSL_zalloc(sizeof *kept);
    if (kept == NULL ||
        SSL_CTX_set_ex_data(target, storewatch_openssl_impl_index.keys, kept) != 1) {
        OPENSSL_free(kept);
        return false;
    }
    kept->data.destroy = storewatch_openssl_impl_free_source;
    kept->context = source;
    SSL_CTX_up_ref(source);
    return true;
}

/* Neither context loosens the verify mode or the lowest version of the other. */
static inline bool storewatch_openssl_impl_share_trust(SSL_CTX *target, SSL_CTX *source) {
    SSL_CTX_set_verify(target, SSL_CTX_get_verify_mode(target) | SSL_CTX_get_verify_mode(source),
                       SSL_CTX_get_verify_callback(target));
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(target),
                                X509_VERIFY_PARAM_get_flags(SSL_CTX_get0_param(source)));
    const long lowest = SSL_CTX_get_min_proto_version(source);
    /* Not as the context's own store, which libcurl adds to and replaces after its callback. */
    X509_STORE *store = SSL_CTX_get_cert_store(source);
    return SSL_CTX_set1_verify_cert_store(target, store) == 1 &&
           SSL_CTX_set1_chain_cert_store(target, store) == 1 &&
           (SSL_CTX_get_min_proto_version(target) >= lowest ||
            SSL_CTX_set_min_proto_version(target, lowest) == 1);
}

static inline int storewatch_openssl_impl_copy(SSL_CTX *target, SSL_CTX *source,
                                               storewatch_openssl_side side) {
    if (SSL_CTX_get0_certificate(target) != NULL ||
        SSL_CTX_get_ex_data(target, storewatch_openssl_impl_index.keys) != NULL) {
        return storewatch_openssl_impl_fail(
            STOREWATCH_ERROR_INVALID_ARGUMENT,
            "the context has a certificate already, or was filled before. Pass a new one.");
    }
    storewatch_openssl_impl_keys *keys = (storewatch_openssl_impl_keys *)SSL_CTX_get_ex_data(
        source, storewatch_openssl_impl_index.keys);
    void *activity = SSL_CTX_get_ex_data(source, storewatch_openssl_impl_index.activity);
    if (!storewatch_openssl_impl_keep_source(target, source) ||
        !storewatch_openssl_impl_share_trust(target, source) ||
        !storewatch_openssl_impl_tag_sessions(target)) {
        return storewatch_openssl_impl_refuse("the context");
    }
    SSL_CTX_set_cert_verify_callback(target, storewatch_openssl_impl_verify_and_record, activity);
    if (side == STOREWATCH_OPENSSL_CLIENT) {
        SSL_CTX_set_cert_cb(target, storewatch_openssl_impl_record_client, activity);
        /* The next context has another tag, and offering it a saved session would fail. */
        SSL_CTX_set_session_cache_mode(target, SSL_SESS_CACHE_OFF);
    } else {
        SSL_CTX_set_client_CA_list(target, SSL_dup_CA_list(SSL_CTX_get_client_CA_list(source)));
        if (keys->count > 1) {
            SSL_CTX_set_cert_cb(target, storewatch_openssl_impl_choose_key, keys);
        }
    }
    return storewatch_openssl_impl_use_keys(target, keys)
               ? STOREWATCH_OK
               : storewatch_openssl_impl_refuse("the key store");
}

static inline int storewatch_openssl_fill(storewatch_openssl *tls, SSL_CTX *context) {
    if (tls == NULL || context == NULL) {
        return storewatch_openssl_impl_fail(STOREWATCH_ERROR_INVALID_ARGUMENT,
                                            "`tls` or `context` is NULL. Pass a value.");
    }
    SSL_CTX *source = storewatch_openssl_current(tls);
    if (source == NULL) {
        return STOREWATCH_ERROR_UNAVAILABLE;
    }
    ERR_set_mark();
    const int code = tls->copy(context, source, tls->side);
    ERR_pop_to_mark();
    SSL_CTX_free(source);
    return code;
}

#ifdef __cplusplus
}
#endif

#endif
