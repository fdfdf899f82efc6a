/* Private to storewatch_openssl.h: errors, and the data that it keeps in OpenSSL's objects. */

#ifndef STOREWATCH_OPENSSL_IMPL_COMMON_H
#define STOREWATCH_OPENSSL_IMPL_COMMON_H

#include <stdio.h>

#include <openssl/err.h>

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

/* The certificates of a verified chain from one depth up, as the library takes them. */
typedef struct storewatch_openssl_impl_chain {
    storewatch_bytes *der;
    size_t length;
} storewatch_openssl_impl_chain;

/* Clear `out` afterwards, even on failure. */
static inline bool storewatch_openssl_impl_encode_chain(storewatch_openssl_impl_chain *out,
                                                        const STACK_OF(X509) * chain, int depth) {
    out->length = 0;
    out->der = (storewatch_bytes *)OPENSSL_malloc((size_t)sk_X509_num(chain) * sizeof *out->der);
    bool ok = out->der != NULL;
    for (int i = depth; ok && i < sk_X509_num(chain); i++) {
        unsigned char *der = NULL;
        const int length = i2d_X509(sk_X509_value(chain, i), &der);
        ok = length > 0;
        out->der[out->length].data = der;
        out->der[out->length++].length = (size_t)length;
    }
    return ok;
}

static inline void storewatch_openssl_impl_clear_chain(const storewatch_openssl_impl_chain *chain) {
    for (size_t i = 0; i < chain->length; i++) {
        OPENSSL_free((void *)(uintptr_t)chain->der[i].data);
    }
    OPENSSL_free(chain->der);
}

/* Data that lives as long as one of OpenSSL's objects starts with the function that frees it. */
typedef struct storewatch_openssl_impl_data {
    void (*destroy)(void *self);
} storewatch_openssl_impl_data;

/* Where that data goes in each kind of object. Every file that includes this has its own. */
static struct {
    int keys;
    int activity;
    int tracking;
    int peer;
    int store;
    int check;
} storewatch_openssl_impl_index = {-1, -1, -1, -1, -1, -1};

static inline void storewatch_openssl_impl_free_data(void *object, void *data, CRYPTO_EX_DATA *all,
                                                     int index, long number, void *pointer) {
    (void)object, (void)all, (void)index, (void)number, (void)pointer;
    if (data != NULL) {
        ((storewatch_openssl_impl_data *)data)->destroy(data);
    }
}

static inline void storewatch_openssl_impl_free_activity(void *object, void *data,
                                                         CRYPTO_EX_DATA *all, int index,
                                                         long number, void *pointer) {
    (void)object, (void)all, (void)index, (void)number, (void)pointer;
    storewatch_activity_free((storewatch_activity *)data);
}

static inline void storewatch_openssl_impl_free_peer(void *object, void *data, CRYPTO_EX_DATA *all,
                                                     int index, long number, void *pointer) {
    (void)object, (void)all, (void)index, (void)number, (void)pointer;
    storewatch_peer_free((storewatch_peer *)data);
}

/* Otherwise SSL_dup would give the peer a second owner. */
static inline int storewatch_openssl_impl_copy_nothing(CRYPTO_EX_DATA *to,
                                                       const CRYPTO_EX_DATA *from, void **data,
                                                       int index, long number, void *pointer) {
    (void)to, (void)from, (void)index, (void)number, (void)pointer;
    *data = NULL;
    return 1;
}

static inline void storewatch_openssl_impl_new_indexes(void) {
    storewatch_openssl_impl_index.tracking =
        SSL_CTX_get_ex_new_index(0, NULL, NULL, NULL, storewatch_openssl_impl_free_data);
    storewatch_openssl_impl_index.peer = SSL_get_ex_new_index(
        0, NULL, NULL, storewatch_openssl_impl_copy_nothing, storewatch_openssl_impl_free_peer);
    storewatch_openssl_impl_index.activity =
        SSL_CTX_get_ex_new_index(0, NULL, NULL, NULL, storewatch_openssl_impl_free_activity);
    storewatch_openssl_impl_index.keys =
        SSL_CTX_get_ex_new_index(0, NULL, NULL, NULL, storewatch_openssl_impl_free_data);
    storewatch_openssl_impl_index.store =
        X509_STORE_get_ex_new_index(0, NULL, NULL, NULL, storewatch_openssl_impl_free_data);
    storewatch_openssl_impl_index.check =
        X509_STORE_CTX_get_ex_new_index(0, NULL, NULL, NULL, NULL);
}

static inline bool storewatch_openssl_impl_has_indexes(void) {
    static CRYPTO_ONCE once = CRYPTO_ONCE_STATIC_INIT;
    return CRYPTO_THREAD_run_once(&once, storewatch_openssl_impl_new_indexes) == 1 &&
           storewatch_openssl_impl_index.activity >= 0 && storewatch_openssl_impl_index.keys >= 0 &&
           storewatch_openssl_impl_index.tracking >= 0 && storewatch_openssl_impl_index.peer >= 0 &&
           storewatch_openssl_impl_index.store >= 0 && storewatch_openssl_impl_index.check >= 0;
}

/* Otherwise OpenSSL would call into a plug-in that has been unloaded, whenever it frees a context.
 */
__attribute__((destructor)) static void storewatch_openssl_impl_free_indexes(void) {
    if (storewatch_openssl_impl_index.keys >= 0 && OPENSSL_init_crypto(0, NULL) == 1) {
        CRYPTO_free_ex_index(CRYPTO_EX_INDEX_SSL_CTX, storewatch_openssl_impl_index.keys);
        CRYPTO_free_ex_index(CRYPTO_EX_INDEX_SSL_CTX, storewatch_openssl_impl_index.activity);
        CRYPTO_free_ex_index(CRYPTO_EX_INDEX_SSL_CTX, storewatch_openssl_impl_index.tracking);
        CRYPTO_free_ex_index(CRYPTO_EX_INDEX_SSL, storewatch_openssl_impl_index.peer);
        CRYPTO_free_ex_index(CRYPTO_EX_INDEX_X509_STORE, storewatch_openssl_impl_index.store);
    }
}

#ifdef __cplusplus
}
#endif

#endif
