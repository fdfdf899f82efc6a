/* Private to storewatch_openssl.h: ends a session in time, since resuming it verifies nothing. */

#ifndef STOREWATCH_OPENSSL_IMPL_SESSIONS_H
#define STOREWATCH_OPENSSL_IMPL_SESSIONS_H

#include <string.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

static inline int64_t storewatch_openssl_impl_seconds_until(uint64_t since_1970_ms) {
    return (int64_t)(since_1970_ms / 1000) - (int64_t)time(NULL);
}

/* The timeout goes with the session into tickets and into the host's own cache. */
static inline void storewatch_openssl_impl_limit_server(SSL_SESSION *session, uint64_t until_ms) {
    /* OpenSSL still resumes in the second in which the timeout ends. */
    const int64_t timeout = storewatch_openssl_impl_seconds_until(until_ms) - 1;
    if (timeout < 1) {
        /* In a ticket, a timeout of 0 comes back as 3. A session of another context never does. */
        SSL_SESSION_set1_id_context(session, (const unsigned char *)"ended", 5);
    } else if (timeout < SSL_SESSION_get_timeout(session)) {
        SSL_SESSION_set_timeout(session, (long)timeout);
    }
}

/* A client ignores timeouts, so the time goes in a field that only servers have a use for. */
static inline bool storewatch_openssl_impl_client_limit(SSL_SESSION *session, uint64_t *until_ms) {
    void *data = NULL;
    size_t length = 0;
    if (SSL_SESSION_get0_ticket_appdata(session, &data, &length) != 1 ||
        length != sizeof *until_ms) {
        return false;
    }
    memcpy(until_ms, data, length);
    return true;
}

/* Keeps the connection's session from being resumed at `until_ms` or later. */
static inline void storewatch_openssl_impl_limit_session(const SSL *connection, uint64_t until_ms) {
    SSL_SESSION *session = SSL_get_session(connection);
    uint64_t earlier = 0;
    if (SSL_is_server(connection)) {
        storewatch_openssl_impl_limit_server(session, until_ms);
    } else if (!storewatch_openssl_impl_client_limit(session, &earlier)) {
        /* Only once, since other threads may be reading the session later on. */
        SSL_SESSION_set1_ticket_appdata(session, &until_ms, sizeof until_ms);
    }
}

/* Before a handshake, takes back the session that a client was given, if it has ended. */
static inline void storewatch_openssl_impl_drop_ended_session(SSL *connection) {
    SSL_SESSION *session = SSL_get_session(connection);
    uint64_t until_ms = 0;
    if (!SSL_is_server(connection) && session != NULL &&
        storewatch_openssl_impl_client_limit(session, &until_ms) &&
        storewatch_openssl_impl_seconds_until(until_ms) <= 0) {
        SSL_set_session(connection, NULL);
    }
}

#ifdef __cplusplus
}
#endif

#endif
