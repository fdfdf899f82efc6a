/* Private to storewatch_openssl.h: tells the library of the usages and peers of a context. */

#ifndef STOREWATCH_OPENSSL_IMPL_ACTIVITY_H
#define STOREWATCH_OPENSSL_IMPL_ACTIVITY_H

#include <storewatch/openssl_impl_peers.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A client's certificate callback, which runs only when a server asks for one. */
static inline int storewatch_openssl_impl_record_client(SSL *connection, void *activity) {
    (void)connection;
    storewatch_activity_record_usage((storewatch_activity *)activity, STOREWATCH_USAGE_CLIENT);
    return 1;
}

static inline bool storewatch_openssl_impl_report_activity(SSL_CTX *context,
                                                           const storewatch_generation *generation,
                                                           storewatch_openssl_side side) {
    storewatch_activity *activity = NULL;
    if (storewatch_activity_new(generation, &activity) != STOREWATCH_OK ||
        SSL_CTX_set_ex_data(context, storewatch_openssl_impl_index.activity, activity) != 1) {
        storewatch_activity_free(activity);
        return false;
    }
    SSL_CTX_set_cert_verify_callback(context, storewatch_openssl_impl_verify_and_record, activity);
    if (side == STOREWATCH_OPENSSL_SERVER) {
        storewatch_activity_record_usage(activity, STOREWATCH_USAGE_SERVER);
        return SSL_CTX_set_session_ticket_cb(context, storewatch_openssl_impl_before_ticket, NULL,
                                             activity) == 1;
    }
    SSL_CTX_set_cert_cb(context, storewatch_openssl_impl_record_client, activity);
    return true;
}

#ifdef __cplusplus
}
#endif

#endif
