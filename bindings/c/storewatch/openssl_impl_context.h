/* Private to storewatch_openssl.h: turns one generation into an SSL_CTX. */

#ifndef STOREWATCH_OPENSSL_IMPL_CONTEXT_H
#define STOREWATCH_OPENSSL_IMPL_CONTEXT_H

#include <stdio.h>

#include <openssl/err.h>
#include <openssl/rand.h>

#ifdef __cplusplus
extern "C" {
#endif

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
    /* After the hook, since most servers set a fixed session context of their own. */
    if (!storewatch_openssl_impl_tag_sessions(context)) {
        return storewatch_openssl_impl_refuse("its configuration");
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

static inline int storewatch_openssl_context_new(const storewatch_generation *generation,
                                                 storewatch_openssl_side side, SSL_CTX **out) {
    return storewatch_openssl_impl_make(generation, side, NULL, out);
}

#ifdef __cplusplus
}
#endif

#endif
