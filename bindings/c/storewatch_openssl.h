/*
 * Keeps an OpenSSL 3 server or client on the generation that a bundle serves.
 * SPDX-License-Identifier: Apache-2.0
 *
 * It is header-only, and so compiled against your OpenSSL, which the library itself does not link.
 * The rules of storewatch.h apply. Every function leaves this thread's OpenSSL error queue as it
 * found it. Names with `impl` in them are private.
 */

#ifndef STOREWATCH_OPENSSL_H
#define STOREWATCH_OPENSSL_H

#include <sys/types.h>

#include <openssl/ssl.h>
#include <storewatch.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Which end of a connection the contexts are for. */
typedef enum storewatch_openssl_side {
    /** Needs a key store. With a trust store, clients must show a certificate. */
    STOREWATCH_OPENSSL_SERVER = 1,
    /** Needs a trust store. On each connection, name the server with SSL_set1_host. */
    STOREWATCH_OPENSSL_CLIENT = 2
} storewatch_openssl_side;

/** Applies your own settings to each new context: ALPN, ciphers, the verify mode. */
typedef struct storewatch_openssl_hook {
    /**
     * Runs after the defaults are set and before the stores are loaded, also for candidates that
     * are then refused. Returns 0, or storewatch_fail(reason) to refuse the generation. A session
     * id context that it sets is replaced, so that no session resumes across a reload. A
     * certificate callback that it sets replaces the choice of a key by server name. An info
     * callback that it sets is still called.
     */
    int (*call)(void *user_data, SSL_CTX *context, const storewatch_generation *generation);
    /** Passed to both functions. */
    void *user_data;
    /** Frees `user_data`, or NULL. Contexts that connections still hold may outlive this. */
    void (*destroy)(void *user_data);
} storewatch_openssl_hook;

/** A bundle's contexts, one for each generation. Its fields are private. */
typedef struct storewatch_openssl {
    storewatch_openssl_side side;
    storewatch_openssl_hook hook;
    pid_t process;
    storewatch_subscription *installer;
    /* Only the source file that made the contexts can find a connection's peer. */
    const storewatch_peer *(*peer_of)(SSL *connection);
    /* Guards the next two fields. */
    CRYPTO_RWLOCK *lock;
    int owners;
    SSL_CTX *current;
    /* From the source file that made the contexts, since only it can find their data. */
    int (*copy)(SSL_CTX *target, SSL_CTX *source, storewatch_openssl_side side);
} storewatch_openssl;

/**
 * Makes a context for the current generation of `bundle`, and a new one for each later generation.
 * A candidate that OpenSSL will not load, or whose new kind of key fails a handshake, is refused. A
 * new context is in place before any reload callback runs. `hook` may be NULL.
 *
 * Ownership: takes the hook, even on failure. Free `*out` with storewatch_openssl_free, before or
 * after the bundle. Threads: any, callbacks too.
 */
static inline int storewatch_openssl_new(const storewatch_bundle *bundle,
                                         storewatch_openssl_side side,
                                         const storewatch_openssl_hook *hook,
                                         storewatch_openssl **out);

/**
 * SSL_new on the current context; NULL on failure, with the last error set.
 *
 * Ownership: free the result with SSL_free. Threads: any, callbacks too.
 */
static inline SSL *storewatch_openssl_ssl_new(storewatch_openssl *tls);

/**
 * The current context, for one new connection; NULL on failure, with the last error set.
 *
 * Ownership: free the result with SSL_CTX_free, and do not change it. Threads: any, callbacks too.
 */
static inline SSL_CTX *storewatch_openssl_current(storewatch_openssl *tls);

/**
 * Whether to close a connection of these contexts now, as storewatch_peer_must_close. Ask before
 * handling what was read, and before writing. Each connection counts as open until SSL_free.
 *
 * Ownership: nothing changes hands. Threads: any, while no other thread uses `connection`.
 */
static inline bool storewatch_openssl_must_close(const storewatch_openssl *tls, SSL *connection);

/**
 * Gives the current keys, authorities and revocation lists to a new context that another library
 * made, such as libcurl. They do not change afterwards, so fill a context for each connection.
 *
 * The context must have no certificate yet. The authorities and lists that it has or is given later
 * are not used, and its certificate callbacks are replaced. It keeps its other settings; of the
 * hook's it gains only the verify mode, the verify flags and the lowest version. It resumes no
 * session of another context, and a client's saves none. After a failure, do not use it.
 *
 * Ownership: `context` stays yours, and may outlive `tls`. Threads: any, callbacks too.
 */
static inline int storewatch_openssl_fill(storewatch_openssl *tls, SSL_CTX *context);

/**
 * Stops following the bundle. Contexts and connections that were taken stay valid.
 *
 * Ownership: takes `tls`. Threads: any, callbacks too, once no other thread uses the handle.
 */
static inline void storewatch_openssl_free(storewatch_openssl *tls);

/**
 * Turns one generation into a context, for a host that does its own swapping.
 *
 * Ownership: free `*out` with SSL_CTX_free; `generation` may be released first. Threads: any.
 */
static inline int storewatch_openssl_context_new(const storewatch_generation *generation,
                                                 storewatch_openssl_side side, SSL_CTX **out);

#ifdef __cplusplus
}
#endif

#include <storewatch/openssl_impl_follow.h>

#endif
