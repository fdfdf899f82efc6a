/*
 * Private to storewatch_openssl.h: records the peer of each connection, and keeps it with the SSL.
 *
 * No one callback of OpenSSL sees every handshake in time, and a host may replace any of them. So
 * three are used, and each does what the others have not.
 */

#ifndef STOREWATCH_OPENSSL_IMPL_PEERS_H
#define STOREWATCH_OPENSSL_IMPL_PEERS_H

#include <storewatch/openssl_impl_common.h>
#include <storewatch/openssl_impl_sessions.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Belongs to an SSL_CTX. */
typedef struct storewatch_openssl_impl_tracking {
    storewatch_openssl_impl_data data;
    const storewatch_activity *activity;
    /* The info callback that ours replaced, or NULL. */
    void (*callback_of_host)(const SSL *connection, int event, int value);
} storewatch_openssl_impl_tracking;

/* NULL if the host has switched the connection to a context of its own. */
static inline const storewatch_openssl_impl_tracking *
storewatch_openssl_impl_tracking_of(const SSL *connection) {
    return (const storewatch_openssl_impl_tracking *)SSL_CTX_get_ex_data(
        SSL_get_SSL_CTX(connection), storewatch_openssl_impl_index.tracking);
}

static inline storewatch_peer *storewatch_openssl_impl_get_peer(const SSL *connection) {
    return (storewatch_peer *)SSL_get_ex_data(connection, storewatch_openssl_impl_index.peer);
}

/* Takes `peer`, which may be NULL. */
static inline void storewatch_openssl_impl_set_peer(SSL *connection, storewatch_peer *peer) {
    storewatch_peer *earlier = storewatch_openssl_impl_get_peer(connection);
    const bool is_set = SSL_set_ex_data(connection, storewatch_openssl_impl_index.peer, peer) == 1;
    storewatch_peer_free(is_set ? earlier : peer);
}

static inline void storewatch_openssl_impl_record(SSL *connection,
                                                  const storewatch_activity *activity,
                                                  const STACK_OF(X509) * certificates) {
    storewatch_peer *peer = NULL;
    storewatch_openssl_impl_chain chain;
    if (storewatch_openssl_impl_encode_chain(&chain, certificates, 0)) {
        storewatch_activity_record_peer(activity, chain.der, chain.length, &peer);
    }
    storewatch_openssl_impl_clear_chain(&chain);
    storewatch_openssl_impl_set_peer(connection, peer);
}

/* 0 for a peer that is not admitted, or not recorded. */
static inline uint64_t storewatch_openssl_impl_admitted_until(const SSL *connection) {
    const storewatch_peer *peer = storewatch_openssl_impl_get_peer(connection);
    uint64_t until_ms = 0;
    return peer != NULL && storewatch_peer_check(peer, &until_ms) == STOREWATCH_OK ? until_ms : 0;
}

/* Sees each full handshake, before its session reaches a cache. */
static inline int storewatch_openssl_impl_verify_and_record(X509_STORE_CTX *check, void *activity) {
    const int verdict = X509_verify_cert(check);
    SSL *connection =
        (SSL *)X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx());
    const STACK_OF(X509) *chain = X509_STORE_CTX_get0_chain(check);
    const bool is_clean = X509_STORE_CTX_get_error(check) == X509_V_OK;
    /* Strangers whom the host lets in would each be an authority in the metrics. */
    if (verdict > 0 && (is_clean || X509_STORE_CTX_get_num_untrusted(check) < sk_X509_num(chain))) {
        storewatch_openssl_impl_record(connection, (storewatch_activity *)activity, chain);
    }
    const uint64_t until_ms = storewatch_openssl_impl_admitted_until(connection);
    if (!is_clean && until_ms == 0) {
        /* The host has made an exception for it, so cutting it off is not our business. */
        storewatch_openssl_impl_set_peer(connection, NULL);
    }
    storewatch_openssl_impl_limit_session(connection, is_clean ? until_ms : 0);
    return verdict;
}

/* Records the peer if that is still to do, as for a resumed session, and limits the session. */
static inline void storewatch_openssl_impl_finish(SSL *connection,
                                                  const storewatch_activity *activity) {
    X509 *leaf = SSL_get0_peer_certificate(connection);
    if (leaf == NULL) {
        return;
    }
    const bool is_clean = SSL_get_verify_result(connection) == X509_V_OK;
    if (is_clean && storewatch_openssl_impl_get_peer(connection) == NULL) {
        const STACK_OF(X509) *verified = SSL_get0_verified_chain(connection);
        STACK_OF(X509) *alone = sk_X509_new_null();
        if (verified != NULL && !SSL_session_reused(connection)) {
            storewatch_openssl_impl_record(connection, activity, verified);
        } else if (alone != NULL && sk_X509_push(alone, leaf) > 0) {
            /* The library remembers the issuers, which a ticket does not. */
            storewatch_openssl_impl_record(connection, activity, alone);
        }
        sk_X509_free(alone);
    }
    storewatch_openssl_impl_limit_session(
        connection, is_clean ? storewatch_openssl_impl_admitted_until(connection) : 0);
}

/* In TLS 1.3 each ticket starts the timeout again, so a peer could go on resuming for ever. */
static inline int storewatch_openssl_impl_before_ticket(SSL *connection, void *activity) {
    storewatch_openssl_impl_finish(connection, (storewatch_activity *)activity);
    return 1;
}

static inline void storewatch_openssl_impl_on_info(const SSL *subject, int event, int value) {
    const storewatch_openssl_impl_tracking *tracking = storewatch_openssl_impl_tracking_of(subject);
    if (tracking == NULL) {
        return;
    }
    SSL *connection = (SSL *)(uintptr_t)subject;
    if (event == SSL_CB_HANDSHAKE_START && SSL_in_before(connection)) {
        /* After SSL_clear, it still has its last peer. */
        storewatch_openssl_impl_set_peer(connection, NULL);
        storewatch_openssl_impl_drop_ended_session(connection);
    } else if (event == SSL_CB_HANDSHAKE_DONE) {
        storewatch_openssl_impl_finish(connection, tracking->activity);
    }
    if (tracking->callback_of_host != NULL) {
        tracking->callback_of_host(subject, event, value);
    }
}

static inline const storewatch_peer *storewatch_openssl_impl_peer_of(SSL *connection) {
    const storewatch_openssl_impl_tracking *tracking =
        storewatch_openssl_impl_tracking_of(connection);
    if (storewatch_openssl_impl_get_peer(connection) == NULL && tracking != NULL &&
        SSL_is_init_finished(connection)) {
        storewatch_openssl_impl_finish(connection, tracking->activity);
    }
    return storewatch_openssl_impl_get_peer(connection);
}

static inline void storewatch_openssl_impl_free_tracking(void *self) {
    OPENSSL_free(self);
}

/* Puts our info callback in front of the context's own. `activity` must outlive the context. */
static inline bool storewatch_openssl_impl_track(SSL_CTX *context, const void *activity) {
    storewatch_openssl_impl_tracking *tracking =
        (storewatch_openssl_impl_tracking *)OPENSSL_zalloc(sizeof *tracking);
    if (tracking == NULL ||
        SSL_CTX_set_ex_data(context, storewatch_openssl_impl_index.tracking, tracking) != 1) {
        OPENSSL_free(tracking);
        return false;
    }
    tracking->data.destroy = storewatch_openssl_impl_free_tracking;
    tracking->activity = (const storewatch_activity *)activity;
    /* A host that copies its settings from an earlier context would have ours call itself. */
    if (SSL_CTX_get_info_callback(context) != storewatch_openssl_impl_on_info) {
        tracking->callback_of_host = SSL_CTX_get_info_callback(context);
    }
    SSL_CTX_set_info_callback(context, storewatch_openssl_impl_on_info);
    return true;
}

#ifdef __cplusplus
}
#endif

#endif
