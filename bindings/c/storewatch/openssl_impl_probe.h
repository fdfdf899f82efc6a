/* Private to storewatch_openssl.h: tries a key in a handshake with a client of OpenSSL's defaults.
 */

#ifndef STOREWATCH_OPENSSL_IMPL_PROBE_H
#define STOREWATCH_OPENSSL_IMPL_PROBE_H

#include <storewatch/openssl_impl_keys.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A verify callback. The chain and the names are judged by the library. */
static inline int storewatch_openssl_impl_judge_key(int ok, X509_STORE_CTX *check) {
    const int error = X509_STORE_CTX_get_error(check);
    return ok || X509_STORE_CTX_get_error_depth(check) > 0 ||
           (error != X509_V_ERR_EE_KEY_TOO_SMALL && error != X509_V_ERR_EC_KEY_EXPLICIT_PARAMS);
}

/* The settings that decide whether a key is usable, as far as OpenSSL lets them be read. */
static inline bool storewatch_openssl_impl_copy_settings(SSL *to, SSL_CTX *from) {
    STACK_OF(SSL_CIPHER) *ciphers = SSL_CTX_get_ciphers(from);
    char names[8192] = "";
    for (int i = 0; i < sk_SSL_CIPHER_num(ciphers); i++) {
        OPENSSL_strlcat(names, SSL_CIPHER_get_name(sk_SSL_CIPHER_value(ciphers, i)), sizeof names);
        OPENSSL_strlcat(names, ":", sizeof names);
    }
    /* This fails for a host that has only the suites of TLS 1.3, which suit every key. */
    (void)SSL_set_cipher_list(to, names);
    SSL_set_security_level(to, SSL_CTX_get_security_level(from));
    return SSL_set_min_proto_version(to, SSL_CTX_get_min_proto_version(from)) == 1 &&
           SSL_set_max_proto_version(to, SSL_CTX_get_max_proto_version(from)) == 1;
}

static inline bool storewatch_openssl_impl_shake_hands(SSL *client, SSL *server) {
    BIO *client_end = NULL, *server_end = NULL;
    if (BIO_new_bio_pair(&client_end, 0, &server_end, 0) != 1) {
        return false;
    }
    SSL_set_bio(client, client_end, client_end);
    SSL_set_bio(server, server_end, server_end);
    /* Each round moves up to 17 KiB, and a client takes no chain over 100 KiB. */
    for (int round = 0; round < 16; round++) {
        if (SSL_connect(client) == 1) {
            return true;
        }
        if (!SSL_want_read(client) && !SSL_want_write(client)) {
            return false;
        }
        if (SSL_accept(server) != 1 && !SSL_want_read(server) && !SSL_want_write(server)) {
            return false;
        }
    }
    return false;
}

/*
 * `settings` may be NULL. It does not shake hands itself, since the host's callbacks would take
 * this for a real client.
 */
static inline int storewatch_openssl_impl_probe(SSL_CTX *settings,
                                                const storewatch_generation *generation,
                                                size_t index) {
    storewatch_openssl_impl_key it = {NULL, NULL, NULL};
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    SSL *client = context != NULL ? SSL_new(context) : NULL;
    SSL *server = context != NULL ? SSL_new(context) : NULL;
    bool ok = client != NULL && server != NULL &&
              (settings == NULL || storewatch_openssl_impl_copy_settings(server, settings)) &&
              storewatch_openssl_impl_parse_key(&it, generation, index) &&
              SSL_use_cert_and_key(server, it.leaf, it.key, it.issuers, 1) == 1;
    if (ok) {
        SSL_set_verify(server, SSL_VERIFY_NONE, NULL);
        SSL_set_verify(client, SSL_VERIFY_PEER, storewatch_openssl_impl_judge_key);
        ok = storewatch_openssl_impl_shake_hands(client, server);
    }
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    SSL_free(client);
    SSL_free(server);
    SSL_CTX_free(context);
    storewatch_openssl_impl_clear_key(&it);
    return ok ? STOREWATCH_OK : storewatch_fail(reason);
}

#ifdef __cplusplus
}
#endif

#endif
