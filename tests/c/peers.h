/* The two ends of a connection, for the tests of the OpenSSL helper. */

#ifndef PEERS_H
#define PEERS_H

#include <storewatch_openssl.h>

#include "support.h"

enum { HOUR = 3600 };

/* One end of a connection, on a reloader of its own. */
typedef struct end {
    storewatch_reloader *reloader;
    storewatch_bundle *bundle;
    storewatch_openssl *tls;
} end;

static inline end open_end(storewatch_openssl_side side, const char *keys, const char *trust,
                           const char *lists, const storewatch_openssl_hook *hook) {
    end it = {.reloader = new_manual_reloader()};
    it.bundle = follow(it.reloader, keys, trust, lists);
    OK(storewatch_openssl_new(it.bundle, side, hook, &it.tls));
    return it;
}

static inline end open_server(identity ca, const char *trust, const char *lists) {
    add_key_and_certificate(issue(&ca));
    install_certificate("keys", ca);
    return open_end(STOREWATCH_OPENSSL_SERVER, "keys", trust, lists, NULL);
}

static inline void close_end(end it) {
    storewatch_reloader_free(it.reloader);
    storewatch_bundle_free(it.bundle);
    storewatch_openssl_free(it.tls);
}

/* A client of plain OpenSSL that takes any server. */
static inline SSL *plain_client(const identity *who, int version) {
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set_max_proto_version(context, version);
    if (who != NULL) {
        CHECK(SSL_CTX_use_cert_and_key(context, who->certificate, who->key, NULL, 1));
    }
    SSL *client = SSL_new(context);
    SSL_CTX_free(context);
    return client;
}

typedef enum outcome { REFUSED, REVOKED, FULL, RESUMED } outcome;

/* Frees `client`. If there is a `session`, it is offered, and replaced after a success. */
static inline outcome visit(SSL *client, end server, SSL_SESSION **session) {
    SSL *accepted = storewatch_openssl_ssl_new(server.tls);
    if (session != NULL) {
        SSL_set_session(client, *session);
    }
    outcome result = REFUSED;
    if (handshake(client, accepted)) {
        result = SSL_session_reused(accepted) ? RESUMED : FULL;
        if (session != NULL) {
            SSL_SESSION_free(*session);
            *session = SSL_get1_session(client);
        }
    } else if (SSL_get_verify_result(accepted) == X509_V_ERR_CERT_REVOKED ||
               SSL_get_verify_result(client) == X509_V_ERR_CERT_REVOKED) {
        result = REVOKED;
    }
    SSL_free(client);
    SSL_free(accepted);
    return result;
}

static inline outcome visit_as(const identity *who, end server) {
    return visit(plain_client(who, TLS1_3_VERSION), server, NULL);
}

static inline bool serves(end server, SSL *client, identity expected) {
    SSL *accepted = storewatch_openssl_ssl_new(server.tls);
    bool is_served = handshake(client, accepted) &&
                     X509_cmp(SSL_get0_peer_certificate(client), expected.certificate) == 0;
    SSL_free(client);
    SSL_free(accepted);
    return is_served;
}

#endif
