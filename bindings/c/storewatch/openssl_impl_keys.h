/* Private to storewatch_openssl.h: loads a generation's keys, and chooses one by server name. */

#ifndef STOREWATCH_OPENSSL_IMPL_KEYS_H
#define STOREWATCH_OPENSSL_IMPL_KEYS_H

#include <openssl/x509v3.h>

#include <storewatch/openssl_impl_common.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct storewatch_openssl_impl_key {
    EVP_PKEY *key;
    X509 *leaf;
    /* NULL for a lone leaf: given an empty chain, OpenSSL would not complete it from its store. */
    STACK_OF(X509) * issuers;
} storewatch_openssl_impl_key;

typedef struct storewatch_openssl_impl_keys {
    storewatch_openssl_impl_data data;
    size_t count;
    storewatch_openssl_impl_key *entries;
} storewatch_openssl_impl_keys;

static inline void storewatch_openssl_impl_clear_key(const storewatch_openssl_impl_key *it) {
    EVP_PKEY_free(it->key);
    X509_free(it->leaf);
    sk_X509_pop_free(it->issuers, X509_free);
}

static inline void storewatch_openssl_impl_free_keys(void *self) {
    storewatch_openssl_impl_keys *keys = (storewatch_openssl_impl_keys *)self;
    for (size_t i = 0; i < keys->count; i++) {
        storewatch_openssl_impl_clear_key(&keys->entries[i]);
    }
    OPENSSL_free(keys->entries);
    OPENSSL_free(keys);
}

/* Gives how many keys have `name` and suit the client, or -1. With any, they replace the others. */
static inline int storewatch_openssl_impl_use_named(SSL *connection,
                                                    const storewatch_openssl_impl_keys *keys,
                                                    const char *name, unsigned int wildcards) {
    int used = 0;
    for (size_t i = keys->count; i > 0; i--) {
        const storewatch_openssl_impl_key *it = &keys->entries[i - 1];
        if (X509_check_host(it->leaf, name, 0, wildcards, NULL) != 1 ||
            (SSL_check_chain(connection, it->leaf, it->key, it->issuers) & CERT_PKEY_SIGN) == 0) {
            continue;
        }
        if (used++ == 0) {
            SSL_certs_clear(connection);
        }
        if (SSL_use_cert_and_key(connection, it->leaf, it->key, it->issuers, 1) != 1) {
            return -1;
        }
    }
    return used;
}

static inline int storewatch_openssl_impl_choose_key(SSL *connection, void *data) {
    const storewatch_openssl_impl_keys *keys = (const storewatch_openssl_impl_keys *)data;
    const char *name = SSL_get_servername(connection, TLSEXT_NAMETYPE_host_name);
    if (name == NULL) {
        return 1;
    }
    int used =
        storewatch_openssl_impl_use_named(connection, keys, name, X509_CHECK_FLAG_NO_WILDCARDS);
    if (used == 0) {
        used = storewatch_openssl_impl_use_named(connection, keys, name,
                                                 X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    }
    return used >= 0;
}

static inline bool storewatch_openssl_impl_parse_key(storewatch_openssl_impl_key *out,
                                                     const storewatch_generation *generation,
                                                     size_t index) {
    storewatch_bytes der = storewatch_generation_key(generation, index);
    size_t length = storewatch_generation_chain_length(generation, index);
    out->key = d2i_AutoPrivateKey(NULL, &der.data, (long)der.length);
    out->leaf =
        storewatch_openssl_impl_certificate(storewatch_generation_chain(generation, index, 0));
    bool ok = out->key != NULL && out->leaf != NULL &&
              (length == 1 || (out->issuers = sk_X509_new_null()) != NULL);
    for (size_t i = 1; ok && i < length; i++) {
        X509 *issuer =
            storewatch_openssl_impl_certificate(storewatch_generation_chain(generation, index, i));
        ok = issuer != NULL && X509_add_cert(out->issuers, issuer, X509_ADD_FLAG_UP_REF) == 1;
        X509_free(issuer);
    }
    return ok;
}

/* The generation's keys in OpenSSL's form, owned by `context`; NULL on failure. */
static inline storewatch_openssl_impl_keys *
storewatch_openssl_impl_parse_keys(SSL_CTX *context, const storewatch_generation *generation) {
    storewatch_openssl_impl_keys *keys =
        (storewatch_openssl_impl_keys *)OPENSSL_zalloc(sizeof *keys);
    if (keys == NULL ||
        SSL_CTX_set_ex_data(context, storewatch_openssl_impl_index.keys, keys) != 1) {
        OPENSSL_free(keys);
        return NULL;
    }
    keys->data.destroy = storewatch_openssl_impl_free_keys;
    size_t count = storewatch_generation_key_count(generation);
    keys->entries = (storewatch_openssl_impl_key *)OPENSSL_zalloc(count * sizeof *keys->entries);
    bool ok = count == 0 || keys->entries != NULL;
    while (ok && keys->count < count) {
        size_t index = keys->count++;
        ok = storewatch_openssl_impl_parse_key(&keys->entries[index], generation, index);
    }
    return ok ? keys : NULL;
}

static inline bool storewatch_openssl_impl_allows(const storewatch_openssl_impl_key *it,
                                                  uint32_t usage) {
    return (X509_get_extended_key_usage(it->leaf) & (usage | XKU_ANYEKU)) != 0;
}

/* Drops the keys that are only for the other side of a connection, unless all are. */
static inline void storewatch_openssl_impl_keep_for(storewatch_openssl_impl_keys *keys,
                                                    storewatch_openssl_side side) {
    const uint32_t usage = side == STOREWATCH_OPENSSL_SERVER ? XKU_SSL_SERVER : XKU_SSL_CLIENT;
    size_t kept = 0;
    for (size_t i = 0; i < keys->count; i++) {
        const storewatch_openssl_impl_key it = keys->entries[i];
        if (storewatch_openssl_impl_allows(&it, usage)) {
            keys->entries[i] = keys->entries[kept];
            keys->entries[kept++] = it;
        }
    }
    while (kept > 0 && keys->count > kept) {
        storewatch_openssl_impl_clear_key(&keys->entries[--keys->count]);
    }
}

/* A context holds one key of each type. Going backwards leaves it with the first. */
static inline bool storewatch_openssl_impl_use_keys(SSL_CTX *context,
                                                    const storewatch_openssl_impl_keys *keys) {
    bool ok = true;
    for (size_t i = keys->count; ok && i > 0; i--) {
        const storewatch_openssl_impl_key *it = &keys->entries[i - 1];
        ok = SSL_CTX_use_cert_and_key(context, it->leaf, it->key, it->issuers, 1) == 1;
    }
    return ok;
}

#ifdef __cplusplus
}
#endif

#endif
