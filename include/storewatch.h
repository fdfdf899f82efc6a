/*
 * storewatch: reloads TLS key stores and trust stores, and keeps the last good one in service.
 * SPDX-License-Identifier: Apache-2.0
 *
 * Errors. A function that returns int gives STOREWATCH_OK or a STOREWATCH_ERROR_* number, and
 * storewatch_last_error() then has the message. An `out` is written only on success. NULL where a
 * value is needed gives STOREWATCH_ERROR_INVALID_ARGUMENT; freeing NULL does nothing.
 *
 * Arguments. Strings and options are copied during the call. Paths are bytes; other text is UTF-8.
 * Start a struct that has a `size` from all zeros, and set `size` to its sizeof. Zero always
 * means the default, so later releases can add fields without a rebuild of your program.
 *
 * Callbacks. They run on the reloader's thread (if it is polled, in
 * storewatch_reloader_run_pending), or on a thread that is inside a call which registers,
 * subscribes, reloads, promotes, demotes or closes. Those of one bundle or file never overlap, and
 * the library holds no lock while they run. A callback must return: no exception, longjmp or
 * thread cancellation may leave it.
 *
 * User data. A call takes over each callback that it is given, even when it fails. `destroy`, if
 * set, runs exactly once, after the last call of that callback, on any thread. A close that
 * succeeds outside a callback returns after it. Only a struct with a wrong `size` is not read, and
 * so hands over nothing.
 *
 * fork. Fork before the first storewatch_reloader_new, or after closing every reloader.
 * In any other child only generations remain usable: other calls give
 * STOREWATCH_ERROR_UNAVAILABLE, and freeing a handle does nothing. Descriptors close on exec.
 *
 * dlclose. The shared library stays mapped, so closing it is safe at any time. Before unloading
 * code of your own, close the reloaders that have callbacks in it.
 */

#ifndef STOREWATCH_H
#define STOREWATCH_H

/* Written by cbindgen from src/ffi. To change it, edit there and run `make header`. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * Success. The errors are grouped by number, and later releases may add to each group: below 100
 * the call failed, from 100 a file could not be read, from 200 it could not be parsed, and from
 * 300 its content was refused.
 */
#define STOREWATCH_OK 0

/**
 * An argument is missing or out of range.
 */
#define STOREWATCH_ERROR_INVALID_ARGUMENT 1

/**
 * The reloader, bundle or file is closed.
 */
#define STOREWATCH_ERROR_CLOSED 2

/**
 * A call that waits for callbacks was made from a callback.
 */
#define STOREWATCH_ERROR_INSIDE_CALLBACK 3

/**
 * A wait ran out: a mount hangs, a writer does not finish, or a callback does not return.
 */
#define STOREWATCH_ERROR_TIMED_OUT 4

/**
 * A reload or role callback of the host failed.
 */
#define STOREWATCH_ERROR_CALLBACK_FAILED 5

/**
 * The operating system refused a thread or a descriptor, or the library did not load.
 */
#define STOREWATCH_ERROR_UNAVAILABLE 6

/**
 * A fault in storewatch itself.
 */
#define STOREWATCH_ERROR_INTERNAL 7

/**
 * The path leads to no file.
 */
#define STOREWATCH_ERROR_NOT_FOUND 100

/**
 * The process may not read the file.
 */
#define STOREWATCH_ERROR_PERMISSION_DENIED 101

/**
 * The path leads to a pipe, socket or device, or to a folder where a file is needed.
 */
#define STOREWATCH_ERROR_NOT_A_REGULAR_FILE 102

/**
 * Reading failed for another reason.
 */
#define STOREWATCH_ERROR_READ_FAILED 103

/**
 * The content is not a store, or is damaged.
 */
#define STOREWATCH_ERROR_MALFORMED 200

/**
 * The file is empty or cut short.
 */
#define STOREWATCH_ERROR_TRUNCATED 201

/**
 * A password is wrong or missing.
 */
#define STOREWATCH_ERROR_WRONG_PASSWORD 202

/**
 * The format or an algorithm is known, but not supported.
 */
#define STOREWATCH_ERROR_UNSUPPORTED 203

/**
 * The file is past one of the stated limits.
 */
#define STOREWATCH_ERROR_LIMIT_EXCEEDED 204

/**
 * The file holds a signing request where a certificate should be.
 */
#define STOREWATCH_ERROR_SIGNING_REQUEST 205

/**
 * A key store holds no private key.
 */
#define STOREWATCH_ERROR_NO_KEY 300

/**
 * A key has no certificate, or a trust store has none.
 */
#define STOREWATCH_ERROR_NO_CERTIFICATE 301

/**
 * The key and the certificate are from different pairs.
 */
#define STOREWATCH_ERROR_KEY_MISMATCH 302

/**
 * A new certificate or revocation list has expired.
 */
#define STOREWATCH_ERROR_EXPIRED 303

/**
 * A new certificate or revocation list is not valid yet.
 */
#define STOREWATCH_ERROR_NOT_YET_VALID 304

/**
 * The store has no entry of the chosen alias.
 */
#define STOREWATCH_ERROR_ALIAS_NOT_FOUND 305

/**
 * No authority of the bundle signed the revocation list.
 */
#define STOREWATCH_ERROR_UNTRUSTED_LIST 306

/**
 * The revocation list is older than the one in service.
 */
#define STOREWATCH_ERROR_OLDER_LIST 307

/**
 * A `validate` callback of the host refused the candidate.
 */
#define STOREWATCH_ERROR_REJECTED 308

/**
 * The renewal would break peers that work with the certificate in service.
 */
#define STOREWATCH_ERROR_UNSAFE_RENEWAL 309

/**
 * The key store lacks a name, a usage, a lifetime or a verified chain that is required.
 */
#define STOREWATCH_ERROR_UNMET_REQUIREMENT 310

/**
 * The change is good, but waits until another node is ready for it.
 */
#define STOREWATCH_ERROR_HELD 311

/**
 * Reloader flag: callbacks run in your own event loop; see storewatch_reloader_fd.
 */
#define STOREWATCH_POLLED 1

/**
 * Reloader flag: only the refresh window and explicit reloads find changes.
 */
#define STOREWATCH_NO_FILE_EVENTS 2

/**
 * Store flag, in place of `path`: the authorities that the operating system trusts. They are in
 * what SSL_CERT_FILE and SSL_CERT_DIR name or, without either, in the distribution's bundle.
 */
#define STOREWATCH_SYSTEM_ROOTS 8

/**
 * Flag for a reload callback: it never runs on a standby, and runs at every promotion.
 */
#define STOREWATCH_PRIMARY_ONLY 4

/**
 * Bundle flag: a peer whose issuer has no current revocation list is turned away too.
 */
#define STOREWATCH_STRICT_REVOCATION 16

/**
 * Bundle flag: a renewal that loses a name or an intermediate, or whose chain does not hold, is
 * refused instead of warned of.
 */
#define STOREWATCH_STRICT 64

/**
 * Bundle flag: every key's chain must verify against the trust store.
 */
#define STOREWATCH_REQUIRE_VERIFIED_CHAIN 128

/**
 * Bundle flag: storewatch_peer_must_close tells you to close each connection whose peer would no
 * longer be admitted. Without it, the status only counts them.
 */
#define STOREWATCH_DISCONNECT 256

/**
 * Flag for storewatch_revocations_check: require a current list, even if the bundle is not strict.
 */
#define STOREWATCH_REQUIRE_LIST 32

/**
 * Takes the reports of one TLS context about its handshakes. It outlives its bundle.
 */
typedef struct storewatch_activity storewatch_activity;

/**
 * A key store, a trust store and revocation lists that are followed and swapped together.
 */
typedef struct storewatch_bundle storewatch_bundle;

/**
 * A followed file, such as a list of users, whose bytes are not interpreted.
 */
typedef struct storewatch_file storewatch_file;

/**
 * One checked snapshot of a bundle. It never changes, and outlives its bundle and reloader.
 *
 * Given NULL or an index out of range, its accessors set the last error and return 0, or bytes
 * whose `data` is NULL.
 */
typedef struct storewatch_generation storewatch_generation;

/**
 * The other end of one connection, which counts as open until this is freed. It holds no key, and
 * outlives its bundle.
 */
typedef struct storewatch_peer storewatch_peer;

/**
 * Follows any number of bundles and plain files.
 */
typedef struct storewatch_reloader storewatch_reloader;

/**
 * The revocation lists for one TLS context to go by. It holds no key, and outlives its bundle.
 */
typedef struct storewatch_revocations storewatch_revocations;

/**
 * A callback that was added to a live bundle or reloader.
 */
typedef struct storewatch_subscription storewatch_subscription;

/**
 * One of the STOREWATCH_LOG_* values.
 */
typedef int storewatch_log_level;

/**
 * A callback that is given each log line. It may run on several threads at once.
 */
typedef struct storewatch_log_callback {
    /**
     * `message` has no line end, holds no secret, and is borrowed for the call.
     */
    void (*call)(void *user_data, storewatch_log_level level, const char *message);
    /**
     * Passed to both functions.
     */
    void *user_data;
    /**
     * Frees `user_data`, or NULL.
     */
    void (*destroy)(void *user_data);
} storewatch_log_callback;

/**
 * The settings of a reloader.
 */
typedef struct storewatch_reloader_options {
    /**
     * The sizeof of this struct.
     */
    size_t size;
    /**
     * STOREWATCH_POLLED and STOREWATCH_NO_FILE_EVENTS.
     */
    uint64_t flags;
    /**
     * Every file is read at least this often. At least 100; 0 means five minutes.
     */
    uint64_t refresh_window_ms;
    /**
     * The bound on each wait for a read or a callback; 0 means thirty seconds.
     */
    uint64_t timeout_ms;
    /**
     * Takes the log. Without it, warnings and errors go to standard error.
     */
    struct storewatch_log_callback log;
} storewatch_reloader_options;

/**
 * One of the STOREWATCH_KIND_* values.
 */
typedef int storewatch_store_kind;

/**
 * What a reload or a promotion found for one store. Only the library makes these.
 */
typedef struct storewatch_result {
    /**
     * The result for the next store, or NULL.
     */
    const struct storewatch_result *next;
    /**
     * The name of the bundle or watched file.
     */
    const char *bundle;
    /**
     * The store's file; NULL for bytes in memory.
     */
    const char *path;
    /**
     * Why it was refused, or NULL.
     */
    const char *message;
    /**
     * STOREWATCH_OK when what is on disk is in service, whether or not it was new.
     */
    int error;
    /**
     * Which of the bundle's stores this is.
     */
    storewatch_store_kind store;
} storewatch_result;

/**
 * One of the STOREWATCH_ROLE_* values.
 */
typedef int storewatch_role;

/**
 * A callback that is given the new role.
 */
typedef struct storewatch_role_callback {
    /**
     * Returns 0, or storewatch_fail(reason).
     */
    int (*call)(void *user_data, storewatch_role role);
    /**
     * Passed to both functions.
     */
    void *user_data;
    /**
     * Frees `user_data`, or NULL.
     */
    void (*destroy)(void *user_data);
} storewatch_role_callback;

/**
 * Bytes that belong to something else. They do not end with a NUL.
 */
typedef struct storewatch_bytes {
    /**
     * The first byte.
     */
    const uint8_t *data;
    /**
     * How many there are.
     */
    size_t length;
} storewatch_bytes;

/**
 * Where a store comes from. Its format is told from its content.
 */
typedef struct storewatch_store {
    /**
     * The sizeof of this struct.
     */
    size_t size;
    /**
     * The file or folder to follow. Set one of this, `bytes` and STOREWATCH_SYSTEM_ROOTS.
     */
    const char *path;
    /**
     * A store in memory, which never changes.
     */
    struct storewatch_bytes bytes;
    /**
     * The file with the private key, when it is kept apart from the certificates.
     */
    const char *key_file;
    /**
     * The store's password. It opens the keys too, unless they are given their own.
     */
    const char *password;
    /**
     * In place of `password`: a file with it, followed like the store.
     */
    const char *password_file;
    /**
     * The password of the keys, when it is not the store's.
     */
    const char *key_password;
    /**
     * In place of `key_password`: a file with it, followed like the store.
     */
    const char *key_password_file;
    /**
     * Uses only the entry with this alias.
     */
    const char *alias;
    /**
     * STOREWATCH_SYSTEM_ROOTS.
     */
    uint64_t flags;
    /**
     * A further source, with settings of its own, or NULL. The store holds the entries of all.
     */
    const struct storewatch_store *next;
} storewatch_store;

/**
 * A callback that is given a generation.
 */
typedef struct storewatch_generation_callback {
    /**
     * Returns 0, or storewatch_fail(reason). To keep `generation` after the call, retain it.
     */
    int (*call)(void *user_data, const struct storewatch_generation *generation);
    /**
     * Passed to both functions.
     */
    void *user_data;
    /**
     * Frees `user_data`, or NULL.
     */
    void (*destroy)(void *user_data);
} storewatch_generation_callback;

/**
 * One of the STOREWATCH_USAGE_* values, or several of them joined with `|`.
 */
typedef uint64_t storewatch_usage;

/**
 * Describes a bundle. Only `size` and `name` are required.
 */
typedef struct storewatch_bundle_options {
    /**
     * The sizeof of this struct.
     */
    size_t size;
    /**
     * For the log and the results. No two open bundles of a reloader share one.
     */
    const char *name;
    /**
     * The private keys and their certificates.
     */
    const struct storewatch_store *key_store;
    /**
     * The authorities to trust.
     */
    const struct storewatch_store *trust_store;
    /**
     * Revocation lists, signed by the bundle's authorities.
     */
    const struct storewatch_store *revocation_list;
    /**
     * The bundle flags, and STOREWATCH_PRIMARY_ONLY, which applies to `on_reload`.
     */
    uint64_t flags;
    /**
     * Runs last before each swap, and refuses the candidate by failing. It may be asked several
     * times about the same content, so it must have no side effects.
     */
    struct storewatch_generation_callback validate;
    /**
     * Gets each generation after its swap, the first during registration. If it fails on a later
     * one, the swap stands, a failure is counted, and it is called again at the next refresh.
     */
    struct storewatch_generation_callback on_reload;
    /**
     * A folder for a copy of the last good files. At registration the files are then judged as a
     * reload against the copy. If they are refused, the bundle starts on the copy, out of sync.
     */
    const char *last_good_dir;
    /**
     * Host names or addresses that the key store must be valid for, ending with NULL.
     */
    const char *const *required_names;
    /**
     * The usages that the key store must allow.
     */
    storewatch_usage required_usage;
    /**
     * The usages that the keys are put to, which a renewal must not lose. The OpenSSL helper
     * reports them itself, but too late for the comparison with a last good copy.
     */
    storewatch_usage plays;
    /**
     * Spreads a change of authority over this time: a new authority is trusted at once, a key from
     * it is served after half the time, and the old one is removed at the end. 0 means off.
     */
    uint64_t handover_ms;
} storewatch_bundle_options;

/**
 * One of the STOREWATCH_HANDOVER_* values.
 */
typedef int storewatch_handover_step;

/**
 * A certificate in a status. Only the library makes these.
 */
typedef struct storewatch_certificate {
    /**
     * The next of its list, or NULL.
     */
    const struct storewatch_certificate *next;
    /**
     * Such as "CN=broker-1,O=Example". Control characters are escaped.
     */
    const char *subject;
    /**
     * In the same form as the subject.
     */
    const char *issuer;
    /**
     * Such as "4f:a2".
     */
    const char *serial;
    /**
     * The SHA-256 hash of the DER, in the same form as the serial number.
     */
    const char *fingerprint;
    /**
     * The end of its validity, in milliseconds since 1970.
     */
    uint64_t expiry_ms;
    /**
     * The whole certificate.
     */
    struct storewatch_bytes der;
} storewatch_certificate;

/**
 * The certificates of a key store and a trust store. Only the library makes these.
 */
typedef struct storewatch_inventory {
    /**
     * The certificate of each key; NULL if there is none.
     */
    const struct storewatch_certificate *leaves;
    /**
     * The trusted certificates; NULL if there is none.
     */
    const struct storewatch_certificate *authorities;
} storewatch_inventory;

/**
 * One certificate that peers have shown. Only the library makes these.
 */
typedef struct storewatch_peer_certificate {
    /**
     * The next one, which was seen no later, or NULL.
     */
    const struct storewatch_peer_certificate *next;
    /**
     * The certificate, followed by its issuers up to the authority.
     */
    const struct storewatch_certificate *chain;
    /**
     * How many connections with it are open.
     */
    uint64_t open_connections;
    /**
     * When one was last open, in milliseconds since 1970.
     */
    uint64_t last_seen_ms;
} storewatch_peer_certificate;

/**
 * The peers whose chains lead to one authority. Only the library makes these.
 */
typedef struct storewatch_authority_peers {
    /**
     * Those of the next authority, or NULL.
     */
    const struct storewatch_authority_peers *next;
    /**
     * The authority's subject.
     */
    const char *subject;
    /**
     * The fingerprint of its certificate, or the hash of its name if that is all that is known.
     */
    const char *fingerprint;
    /**
     * Its certificate from the trust store. For peers that the host trusts on other grounds, it is
     * the highest one that they sent, and NULL if they sent only a leaf.
     */
    const struct storewatch_certificate *certificate;
    /**
     * The authorities between it and its peers; NULL if there is none.
     */
    const struct storewatch_certificate *intermediates;
    /**
     * The distinct certificates of its peers.
     */
    const struct storewatch_peer_certificate *certificates;
    /**
     * How many connections of its peers are open.
     */
    uint64_t open_connections;
    /**
     * When one was last open, in milliseconds since 1970.
     */
    uint64_t last_seen_ms;
    /**
     * How many certificates without an open connection were dropped from `certificates`, to keep
     * the record within its limit.
     */
    uint64_t unlisted;
    /**
     * When one of those was last seen; 0 if there is none.
     */
    uint64_t unlisted_last_seen_ms;
    /**
     * Whether the authority is in the trust store in service, and not revoked.
     */
    bool is_trusted;
} storewatch_authority_peers;

/**
 * The other ends of a bundle's connections. Only the library makes these.
 */
typedef struct storewatch_peers {
    /**
     * Each authority that has had a peer, trusted or removed; NULL if there is none.
     */
    const struct storewatch_authority_peers *authorities;
    /**
     * When the bundle was registered, in milliseconds since 1970; 0 for a watched file.
     */
    uint64_t watching_since_ms;
    /**
     * The open connections whose peers the generation in service would not admit.
     */
    uint64_t unadmitted_connections;
    /**
     * The connections that have been cut off.
     */
    uint64_t disconnected;
    /**
     * When a peer was last seen of which not even the authority is still known; normally 0.
     */
    uint64_t overflowed_ms;
} storewatch_peers;

/**
 * The state of a bundle or a watched file. Only the library makes these.
 */
typedef struct storewatch_status {
    /**
     * The number of the generation in service.
     */
    uint64_t generation;
    /**
     * Its own reloads, counted for each store.
     */
    uint64_t successes;
    /**
     * Its own failures, counted for each store.
     */
    uint64_t failures;
    /**
     * When new content last went into service, in milliseconds since 1970; 0 before any reload.
     */
    uint64_t last_reload_ms;
    /**
     * The message of `last_error`, or NULL.
     */
    const char *last_error_message;
    /**
     * The reported failure that still stands; STOREWATCH_OK once it is put right.
     */
    int last_error;
    /**
     * False while the disk differs from what is served, or a reload callback has failed on it.
     */
    bool in_sync;
    /**
     * When the first of the served certificates, or of the issuers that they need, expires. Like
     * the next two, it is in milliseconds since 1970, and 0 when there is none.
     */
    uint64_t chain_expiry_ms;
    /**
     * When the first of the trusted authorities that are in use expires.
     */
    uint64_t authority_expiry_ms;
    /**
     * When the first of the revocation lists lapses.
     */
    uint64_t next_list_update_ms;
    /**
     * The message of `last_good_error`, or NULL.
     */
    const char *last_good_error_message;
    /**
     * Why the last good copy is not up to date; STOREWATCH_OK if it is, or if none is kept.
     */
    int last_good_error;
    /**
     * When the next step of a handover is due, in milliseconds since 1970; 0 without a handover.
     */
    uint64_t handover_due_ms;
    /**
     * The step that a handover waits for. Meanwhile the bundle is not in sync, with no error.
     */
    storewatch_handover_step handover_next_step;
    /**
     * The certificates that it serves and trusts. It is never NULL.
     */
    const struct storewatch_inventory *served;
    /**
     * What its files hold; NULL unless that differs.
     */
    const struct storewatch_inventory *on_disk;
    /**
     * Who is connected, or has been, under which authority. It is never NULL.
     */
    const struct storewatch_peers *peers;
} storewatch_status;

/**
 * A callback that is given the content of a watched file.
 */
typedef struct storewatch_content_callback {
    /**
     * Returns 0, or storewatch_fail(reason). `content` is borrowed for the call.
     */
    int (*call)(void *user_data, struct storewatch_bytes content);
    /**
     * Passed to both functions.
     */
    void *user_data;
    /**
     * Frees `user_data`, or NULL.
     */
    void (*destroy)(void *user_data);
} storewatch_content_callback;

/**
 * Describes a watched file. The flags and callbacks work as in storewatch_bundle_options.
 */
typedef struct storewatch_file_options {
    /**
     * The sizeof of this struct.
     */
    size_t size;
    /**
     * Required. No two open files of a reloader share one.
     */
    const char *name;
    /**
     * Required: the file to follow.
     */
    const char *path;
    /**
     * STOREWATCH_PRIMARY_ONLY, which applies to `on_reload`.
     */
    uint64_t flags;
    /**
     * Refuses new content by failing.
     */
    struct storewatch_content_callback validate;
    /**
     * Gets each accepted content, the first during registration.
     */
    struct storewatch_content_callback on_reload;
} storewatch_file_options;

/**
 * Keeps a TLS library on a bundle's generations. storewatch_openssl.h is built on one.
 *
 * For each change, every installer prepares, then the `validate` callbacks run, then every
 * installer commits, and only then do the reload callbacks run.
 */
typedef struct storewatch_installer {
    /**
     * The sizeof of this struct.
     */
    size_t size;
    /**
     * Required. Builds a TLS context in `*prepared`, and changes nothing that is in service.
     * Returns 0, or storewatch_fail(reason) to refuse the candidate. If the fault is not the
     * candidate's, return STOREWATCH_ERROR_UNAVAILABLE after that call, and it is tried again.
     */
    int (*prepare)(void *user_data, const struct storewatch_generation *candidate, void **prepared);
    /**
     * Required. Puts the context into service, quickly. Returns 0, or storewatch_fail(reason):
     * the failure is then counted, the bundle is out of sync, and it is tried again.
     */
    int (*commit)(void *user_data, void *prepared);
    /**
     * Runs once for each `prepare` that succeeded, committed or not, on any thread; or NULL.
     * So `commit` must take a reference of its own.
     */
    void (*release)(void *user_data, void *prepared);
    /**
     * Shakes hands with a key of `generation`, under the settings of `prepared`; or NULL. Returns
     * 0, or storewatch_fail(reason). It is called when a key's type, size or curve is new, and a
     * failure refuses the candidate if a key in service passes. It runs on a thread of its own
     * while the caller waits, so that it disturbs nothing that a TLS library keeps for the thread.
     */
    int (*try_key)(void *user_data,
                   void *prepared,
                   const struct storewatch_generation *generation,
                   size_t key);
    /**
     * Passed to every function.
     */
    void *user_data;
    /**
     * Frees `user_data`, after the last `release`; or NULL.
     */
    void (*destroy)(void *user_data);
    /**
     * A line for the log, written once when the installer is added; or NULL.
     */
    const char *notice;
} storewatch_installer;

/**
 * One of the STOREWATCH_REVOCATION_* values. Turn a peer away for any but the first.
 */
typedef int storewatch_revocation_status;

/**
 * A count, with its rates in events a second.
 */
typedef struct storewatch_meter {
    /**
     * Events since the first reloader was created.
     */
    uint64_t count;
    /**
     * The count over that time.
     */
    double mean_rate;
    /**
     * The exponentially weighted average over one minute.
     */
    double one_minute_rate;
    /**
     * The same over five minutes.
     */
    double five_minute_rate;
    /**
     * The same over fifteen minutes.
     */
    double fifteen_minute_rate;
} storewatch_meter;

/**
 * How often reloads went in, and how often they failed.
 */
typedef struct storewatch_counters {
    /**
     * New content that went into service. The first load is not counted.
     */
    struct storewatch_meter success;
    /**
     * Bad states that lasted a second, and reload callbacks that failed.
     */
    struct storewatch_meter failure;
} storewatch_counters;

/**
 * Every callback runs. A new reloader is a primary.
 */
#define STOREWATCH_ROLE_PRIMARY 1

/**
 * Stores are followed and checked, but primary-only callbacks wait for a promotion.
 */
#define STOREWATCH_ROLE_STANDBY 2

/**
 * A store was refused, or a callback failed.
 */
#define STOREWATCH_LOG_ERROR 1

/**
 * Something needs attention, such as a certificate near its end.
 */
#define STOREWATCH_LOG_WARN 2

/**
 * A store was loaded, or the role changed.
 */
#define STOREWATCH_LOG_INFO 3

/**
 * The certificate identifies a server: `serverAuth`.
 */
#define STOREWATCH_USAGE_SERVER 1

/**
 * The certificate identifies a client: `clientAuth`.
 */
#define STOREWATCH_USAGE_CLIENT 2

/**
 * No list names the certificate, and no list that is required is missing.
 */
#define STOREWATCH_REVOCATION_GOOD 1

/**
 * A list names the certificate.
 */
#define STOREWATCH_REVOCATION_REVOKED 2

/**
 * A list is required, and its issuer has none.
 */
#define STOREWATCH_REVOCATION_NO_LIST 3

/**
 * A list is required, and its issuer's has lapsed.
 */
#define STOREWATCH_REVOCATION_LIST_LAPSED 4

/**
 * A list is required, and its issuer's is not valid yet.
 */
#define STOREWATCH_REVOCATION_LIST_NOT_YET_VALID 5

/**
 * Private keys and their certificates.
 */
#define STOREWATCH_KIND_KEY_STORE 1

/**
 * The certificates of trusted authorities.
 */
#define STOREWATCH_KIND_TRUST_STORE 2

/**
 * Certificate revocation lists.
 */
#define STOREWATCH_KIND_REVOCATION_LIST 3

/**
 * A watched plain file.
 */
#define STOREWATCH_KIND_FILE 4

/**
 * No handover is under way.
 */
#define STOREWATCH_HANDOVER_NONE 0

/**
 * The key from the new authority goes into service.
 */
#define STOREWATCH_HANDOVER_SERVE_KEY 1

/**
 * An authority that the trust store has lost is no longer trusted.
 */
#define STOREWATCH_HANDOVER_REMOVE_AUTHORITY 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The version of the library in use, such as "0.1.0".
 *
 * Ownership: the text is static. Threads: any.
 */
const char *storewatch_version(void);

/**
 * The message of the last call that failed on this thread: one line that names the file, the
 * cause and the remedy. It is empty if none has failed, and never NULL.
 *
 * Ownership: borrowed until the next failure on this thread. Threads: any.
 */
const char *storewatch_last_error(void);

/**
 * The name of an error number, such as "WRONG_PASSWORD"; "OK" for 0, and otherwise "UNKNOWN".
 *
 * Ownership: the text is static. Threads: any.
 */
const char *storewatch_error_name(int code);

/**
 * Gives the reason why a callback refuses or fails: `return storewatch_fail("wrong subject");`.
 * It sets this thread's last error, and returns STOREWATCH_ERROR_REJECTED.
 *
 * Ownership: `reason` is copied. Threads: any.
 */
int storewatch_fail(const char *reason);

/**
 * Creates a reloader; `options` may be NULL. The threads that it starts block every signal
 * except those of a fault.
 *
 * Ownership: free `*out` with storewatch_reloader_free. Threads: any.
 */
int storewatch_reloader_new(const struct storewatch_reloader_options *options,
                            struct storewatch_reloader **out);

/**
 * Closes every bundle and file, and ends the threads. It may be repeated. Outside a callback it
 * waits for running callbacks; after STOREWATCH_ERROR_TIMED_OUT it is closed all the same.
 *
 * Ownership: every handle stays valid until it is freed. Threads: any, callbacks too.
 */
int storewatch_reloader_close(const struct storewatch_reloader *reloader);

/**
 * Closes the reloader and frees the handle. Handles of its bundles may be freed later.
 *
 * Ownership: takes `reloader`. Threads: any, callbacks too, once no other thread uses the handle.
 */
void storewatch_reloader_free(struct storewatch_reloader *reloader);

/**
 * The descriptor of a STOREWATCH_POLLED reloader. When it is readable, call
 * storewatch_reloader_run_pending; until then, nothing new goes into service.
 *
 * Ownership: borrowed until the reloader is freed; do not read or close it.
 * Threads: any, callbacks too.
 */
int storewatch_reloader_fd(const struct storewatch_reloader *reloader, int *out);

/**
 * Runs the swaps, callbacks and logging that are due on a STOREWATCH_POLLED reloader. It never
 * waits for a file. After a close it gives STOREWATCH_ERROR_CLOSED, and the descriptor stays
 * readable.
 *
 * Ownership: nothing changes hands. Threads: any; in a callback it does nothing.
 */
int storewatch_reloader_run_pending(const struct storewatch_reloader *reloader);

/**
 * Checks every file now, and waits for the outcomes. A refused store is a result, not an error.
 *
 * Ownership: `out` may be NULL; otherwise free `*out` with storewatch_result_free.
 * Threads: any, but not in a callback.
 */
int storewatch_reloader_reload(const struct storewatch_reloader *reloader,
                               struct storewatch_result **out);

/**
 * As storewatch_reloader_reload, with storewatch_bundle_force_reload for every bundle.
 *
 * Ownership: `out` may be NULL; otherwise free `*out` with storewatch_result_free.
 * Threads: any, but not in a callback.
 */
int storewatch_reloader_force_reload(const struct storewatch_reloader *reloader,
                                     struct storewatch_result **out);

/**
 * Reads every file, gives each primary-only callback the newest good content, and becomes a
 * primary. Call it before opening any port. A refused store is a result, and its last good content
 * is used. If a callback fails, so does this call, and the role is standby.
 *
 * Ownership: `out` may be NULL; otherwise free `*out` with storewatch_result_free.
 * Threads: any, but not in a callback.
 */
int storewatch_reloader_promote(const struct storewatch_reloader *reloader,
                                struct storewatch_result **out);

/**
 * Becomes a standby. On success, no primary-only callback is running or will start.
 *
 * Ownership: nothing changes hands. Threads: any, but not in a callback.
 */
int storewatch_reloader_demote(const struct storewatch_reloader *reloader);

/**
 * The role now.
 *
 * Ownership: nothing changes hands. Threads: any, callbacks too.
 */
int storewatch_reloader_role(const struct storewatch_reloader *reloader, storewatch_role *out);

/**
 * Adds a callback for each change of role. At a promotion it runs after the primary-only ones.
 *
 * Ownership: takes `callback`. Free `*out` with storewatch_subscription_free; with `out` NULL the
 * callback stays until the close. Threads: any, callbacks too.
 */
int storewatch_reloader_on_role_change(const struct storewatch_reloader *reloader,
                                       struct storewatch_role_callback callback,
                                       struct storewatch_subscription **out);

/**
 * The longest time between two readings of a file.
 *
 * Ownership: nothing changes hands. Threads: any, callbacks too.
 */
int storewatch_reloader_refresh_window_ms(const struct storewatch_reloader *reloader,
                                          uint64_t *out);

/**
 * Changes the refresh window at once. It must be at least 100.
 *
 * Ownership: nothing changes hands. Threads: any, callbacks too.
 */
int storewatch_reloader_set_refresh_window_ms(const struct storewatch_reloader *reloader,
                                              uint64_t window_ms);

/**
 * False when file events are switched off, or when some file cannot be watched.
 *
 * Ownership: nothing changes hands. Threads: any, callbacks too.
 */
int storewatch_reloader_events_working(const struct storewatch_reloader *reloader, bool *out);

/**
 * How long ago the least recently checked file was checked; 0 with nothing to check.
 *
 * Ownership: nothing changes hands. Threads: any, callbacks too.
 */
int storewatch_reloader_last_check_age_ms(const struct storewatch_reloader *reloader,
                                          uint64_t *out);

/**
 * Loads the stores and starts following them. If a store is refused or a callback fails, nothing
 * is left behind. A certificate outside its dates only warns here.
 *
 * Ownership: takes the callbacks. Free `*out` with storewatch_bundle_free; with `out` NULL the
 * bundle stays until the reloader closes. Threads: any, but not in a callback.
 */
int storewatch_bundle_register(const struct storewatch_reloader *reloader,
                               const struct storewatch_bundle_options *options,
                               struct storewatch_bundle **out);

/**
 * The generation in service; after a close, the last one. This takes no lock.
 *
 * Ownership: give `*out` to storewatch_generation_release. Threads: any, callbacks too.
 */
int storewatch_bundle_current(const struct storewatch_bundle *bundle,
                              const struct storewatch_generation **out);

/**
 * How the bundle is doing; after a close, how it was doing then.
 *
 * Ownership: free `*out` with storewatch_status_free. Threads: any, callbacks too.
 */
int storewatch_bundle_status(const struct storewatch_bundle *bundle,
                             struct storewatch_status **out);

/**
 * Checks the files now, and waits for the outcomes. A refused store is a result, not an error.
 *
 * Ownership: `out` may be NULL; otherwise free `*out` with storewatch_result_free.
 * Threads: any, but not in a callback.
 */
int storewatch_bundle_reload(const struct storewatch_bundle *bundle,
                             struct storewatch_result **out);

/**
 * As storewatch_bundle_reload, past the rules that only compare the files with what is in service.
 * It is logged as a warning. A file that is bad in itself is still refused.
 *
 * Ownership: `out` may be NULL; otherwise free `*out` with storewatch_result_free.
 * Threads: any, but not in a callback.
 */
int storewatch_bundle_force_reload(const struct storewatch_bundle *bundle,
                                   struct storewatch_result **out);

/**
 * Has the files checked as storewatch_bundle_reload does, without waiting.
 *
 * Ownership: nothing changes hands. Threads: any, callbacks too; not in a signal handler.
 */
int storewatch_bundle_request_reload(const struct storewatch_bundle *bundle);

/**
 * Adds a check for later candidates, like `validate` in storewatch_bundle_options.
 *
 * Ownership: takes `callback`. Free `*out` with storewatch_subscription_free; with `out` NULL the
 * callback stays until the close. Threads: any, callbacks too.
 */
int storewatch_bundle_validate(const struct storewatch_bundle *bundle,
                               struct storewatch_generation_callback callback,
                               struct storewatch_subscription **out);

/**
 * Adds a callback that gets the current generation now, and then each later one. If that first
 * call fails, the callback is not added. `flags` is 0 or STOREWATCH_PRIMARY_ONLY.
 *
 * Ownership: takes `callback`. Free `*out` with storewatch_subscription_free; with `out` NULL the
 * callback stays until the close. Threads: any; from a callback, the first call comes later.
 */
int storewatch_bundle_on_reload(const struct storewatch_bundle *bundle,
                                struct storewatch_generation_callback callback,
                                uint64_t flags,
                                struct storewatch_subscription **out);

/**
 * Stops following the files; the last generation stays. It may be repeated. Outside a callback it
 * waits for the bundle's running callback; after STOREWATCH_ERROR_TIMED_OUT it is closed all the
 * same.
 *
 * Ownership: the handle stays valid until it is freed. Threads: any, callbacks too.
 */
int storewatch_bundle_close(const struct storewatch_bundle *bundle);

/**
 * Closes the bundle and frees the handle. Its generations stay valid.
 *
 * Ownership: takes `bundle`. Threads: any, callbacks too, once no other thread uses the handle.
 */
void storewatch_bundle_free(struct storewatch_bundle *bundle);

/**
 * Reads the file and starts following it.
 *
 * Ownership: takes the callbacks. Free `*out` with storewatch_file_free; with `out` NULL the file
 * is followed until the reloader closes. Threads: any, but not in a callback.
 */
int storewatch_file_register(const struct storewatch_reloader *reloader,
                             const struct storewatch_file_options *options,
                             struct storewatch_file **out);

/**
 * A copy of the last good content.
 *
 * Ownership: free `*out` with storewatch_content_free. Threads: any, callbacks too.
 */
int storewatch_file_current(const struct storewatch_file *file, struct storewatch_bytes **out);

/**
 * Wipes and frees what storewatch_file_current gave.
 *
 * Ownership: takes `content`. Threads: any.
 */
void storewatch_content_free(struct storewatch_bytes *content);

/**
 * How the file is doing; after a close, how it was doing then.
 *
 * Ownership: free `*out` with storewatch_status_free. Threads: any, callbacks too.
 */
int storewatch_file_status(const struct storewatch_file *file, struct storewatch_status **out);

/**
 * Checks the file now, and waits for the outcome. Refused content is a result, not an error.
 *
 * Ownership: `out` may be NULL; otherwise free `*out` with storewatch_result_free.
 * Threads: any, but not in a callback.
 */
int storewatch_file_reload(const struct storewatch_file *file, struct storewatch_result **out);

/**
 * Stops following the file, as storewatch_bundle_close does.
 *
 * Ownership: the handle stays valid until it is freed. Threads: any, callbacks too.
 */
int storewatch_file_close(const struct storewatch_file *file);

/**
 * Closes the file and frees the handle.
 *
 * Ownership: takes `file`. Threads: any, callbacks too, once no other thread uses the handle.
 */
void storewatch_file_free(struct storewatch_file *file);

/**
 * Adds a reference, and returns `generation`.
 *
 * Ownership: match it with one storewatch_generation_release. Threads: any.
 */
const struct storewatch_generation *storewatch_generation_retain(const struct storewatch_generation *generation);

/**
 * Drops a reference. Keys are wiped once nothing refers to them.
 *
 * Ownership: takes one reference. Threads: any.
 */
void storewatch_generation_release(const struct storewatch_generation *generation);

/**
 * 1 for what was loaded at registration, and one more for each reload. A refused candidate's
 * number is used again.
 *
 * Ownership: nothing changes hands. Threads: any.
 */
uint64_t storewatch_generation_number(const struct storewatch_generation *generation);

/**
 * True for a candidate that is not to be compared with what is served, because the reload is
 * forced or the served certificate has expired. A `validate` callback that compares should pass it.
 *
 * Ownership: nothing changes hands. Threads: any.
 */
bool storewatch_generation_is_forced(const struct storewatch_generation *generation);

/**
 * How many private keys there are; 0 only without a key store.
 *
 * Ownership: nothing changes hands. Threads: any.
 */
size_t storewatch_generation_key_count(const struct storewatch_generation *generation);

/**
 * A private key, as unencrypted PKCS#8 DER.
 *
 * Ownership: borrowed from `generation`. Threads: any.
 */
struct storewatch_bytes storewatch_generation_key(const struct storewatch_generation *generation,
                                                  size_t key);

/**
 * The name of a key in its store, as UTF-8.
 *
 * Ownership: borrowed from `generation`. Threads: any.
 */
struct storewatch_bytes storewatch_generation_key_alias(const struct storewatch_generation *generation,
                                                        size_t key);

/**
 * How many certificates a key has; at least 1.
 *
 * Ownership: nothing changes hands. Threads: any.
 */
size_t storewatch_generation_chain_length(const struct storewatch_generation *generation,
                                          size_t key);

/**
 * A certificate of a key, as DER. Index 0 is the key's own; its issuers follow.
 *
 * Ownership: borrowed from `generation`. Threads: any.
 */
struct storewatch_bytes storewatch_generation_chain(const struct storewatch_generation *generation,
                                                    size_t key,
                                                    size_t index);

/**
 * How many trusted certificates there are; 0 only without a trust store. Those below a trusted
 * authority that a revocation list names are left out.
 *
 * Ownership: nothing changes hands. Threads: any.
 */
size_t storewatch_generation_trusted_count(const struct storewatch_generation *generation);

/**
 * A trusted certificate, as DER.
 *
 * Ownership: borrowed from `generation`. Threads: any.
 */
struct storewatch_bytes storewatch_generation_trusted(const struct storewatch_generation *generation,
                                                      size_t index);

/**
 * The name of a trusted certificate in its store, as UTF-8.
 *
 * Ownership: borrowed from `generation`. Threads: any.
 */
struct storewatch_bytes storewatch_generation_trusted_alias(const struct storewatch_generation *generation,
                                                            size_t index);

/**
 * How many revocation lists there are. storewatch_revocations_check applies them to a peer.
 *
 * Ownership: nothing changes hands. Threads: any.
 */
size_t storewatch_generation_revocation_list_count(const struct storewatch_generation *generation);

/**
 * A revocation list, as DER. Its signature may be unchecked, as when only a peer's chain has its
 * signer, so use it only to turn peers away.
 *
 * Ownership: borrowed from `generation`. Threads: any.
 */
struct storewatch_bytes storewatch_generation_revocation_list(const struct storewatch_generation *generation,
                                                              size_t index);

/**
 * Removes the callback and frees the handle. It does not wait: a call that has begun runs to its
 * end, and `destroy` follows it.
 *
 * Ownership: takes `subscription`, which may outlive its bundle. Threads: any, callbacks too.
 */
void storewatch_subscription_free(struct storewatch_subscription *subscription);

/**
 * For the context that is made from `generation`. Unless that is an installer's candidate, the
 * reports reach no bundle, and peers are judged by this generation alone.
 *
 * Ownership: free `*out` with storewatch_activity_free. Threads: any, callbacks too.
 */
int storewatch_activity_new(const struct storewatch_generation *generation,
                            struct storewatch_activity **out);

/**
 * Says that the bundle's keys are used in this way, so that a renewal without it is refused.
 *
 * Ownership: nothing changes hands. Threads: any, callbacks too.
 */
int storewatch_activity_record_usage(const struct storewatch_activity *activity,
                                     storewatch_usage usage);

/**
 * Frees the handle.
 *
 * Ownership: takes `activity`. Threads: any.
 */
void storewatch_activity_free(struct storewatch_activity *activity);

/**
 * Prepares and commits the current generation on this thread, and then each later one where the
 * callbacks run. If the first fails, this returns its error and the installer is not added.
 *
 * Ownership: takes the installer's user data. Free `*out` with storewatch_subscription_free; with
 * `out` NULL the installer stays until the close. Threads: any, callbacks too.
 */
int storewatch_bundle_install(const struct storewatch_bundle *bundle,
                              const struct storewatch_installer *installer,
                              struct storewatch_subscription **out);

/**
 * Records the peer of a connection whose handshake has ended, resumed or not. `chain` is `length`
 * certificates as DER, the peer's own first and then its issuers. For a resumed session its own is
 * enough, and for a peer that showed none `length` is 0. The OpenSSL helper does this itself.
 *
 * Ownership: free `*out` with storewatch_peer_free when the connection ends.
 * Threads: any, callbacks too.
 */
int storewatch_bundle_record_peer(const struct storewatch_bundle *bundle,
                                  const struct storewatch_bytes *chain,
                                  size_t length,
                                  struct storewatch_peer **out);

/**
 * As storewatch_bundle_record_peer, for a context that may outlive its bundle.
 *
 * Ownership: free `*out` with storewatch_peer_free when the connection ends.
 * Threads: any, callbacks too.
 */
int storewatch_activity_record_peer(const struct storewatch_activity *activity,
                                    const struct storewatch_bytes *chain,
                                    size_t length,
                                    struct storewatch_peer **out);

/**
 * Whether the generation in service would still admit the peer. If so it gives STOREWATCH_OK, and
 * in `*until_ms`, unless that is NULL, when the answer lapses, in milliseconds since 1970.
 * Otherwise it gives STOREWATCH_ERROR_EXPIRED, or STOREWATCH_ERROR_REJECTED for a peer that is
 * revoked or no longer trusted. Connections with the same chain share one answer, so it is cheap.
 *
 * Ownership: nothing changes hands. Threads: any, callbacks too.
 */
int storewatch_peer_check(const struct storewatch_peer *peer, uint64_t *until_ms);

/**
 * Whether to close the connection now. Ask before handling what was read, and before writing. It
 * is always false without STOREWATCH_DISCONNECT, and for NULL. It turns true at once for a revoked
 * peer, and within 10 seconds for any other that is no longer admitted. The first true answer is
 * logged and counted, and is final.
 *
 * Ownership: nothing changes hands. Threads: any, callbacks too.
 */
bool storewatch_peer_must_close(const struct storewatch_peer *peer);

/**
 * Counts the connection as closed.
 *
 * Ownership: takes `peer`. Threads: any, callbacks too, once no other thread uses the handle.
 */
void storewatch_peer_free(struct storewatch_peer *peer);

/**
 * As storewatch_peer_check, for any generation and a chain that need not be recorded. It does not
 * replace the verification in a handshake, since it checks no name, usage or constraint. Without a
 * trust store, it goes only by the revocation lists and the leaf's expiry.
 *
 * Ownership: nothing changes hands. Threads: any, callbacks too.
 */
int storewatch_generation_check_peer(const struct storewatch_generation *generation,
                                     const struct storewatch_bytes *chain,
                                     size_t length,
                                     uint64_t *until_ms);

/**
 * The lists of `generation`. `*out` is NULL if there are none and the bundle is not strict.
 *
 * Taken from an installer's candidate, they move on to the lists of each later commit, until an
 * authority is removed. Until then every candidate gives the same pointer, and so the contexts of
 * open connections keep no old list in memory.
 *
 * Ownership: free each `*out` with storewatch_revocations_free. Threads: any, callbacks too.
 */
int storewatch_revocations_new(const struct storewatch_generation *generation,
                               struct storewatch_revocations **out);

/**
 * Judges the first of `length` certificates, given as DER with its issuers after it. Call it once
 * for each certificate of a peer's verified chain, the anchor too, with the rest of that chain.
 * `flags` is 0 or STOREWATCH_REQUIRE_LIST. `time_ms` counts from 1970, and 0 means now.
 *
 * Ownership: nothing changes hands. Threads: any, callbacks too.
 */
int storewatch_revocations_check(const struct storewatch_revocations *revocations,
                                 const struct storewatch_bytes *chain,
                                 size_t length,
                                 uint64_t flags,
                                 uint64_t time_ms,
                                 storewatch_revocation_status *out);

/**
 * Drops a reference to the lists.
 *
 * Ownership: takes `revocations`. Threads: any.
 */
void storewatch_revocations_free(struct storewatch_revocations *revocations);

/**
 * The metrics of the reloader, its bundles and its files, in Prometheus's text format 0.0.4. They
 * have the names that the shipped alerts use. `name` becomes the label `reloader`.
 *
 * Ownership: free `*out` with storewatch_text_free. Threads: any, callbacks too.
 */
int storewatch_reloader_prometheus_text(const struct storewatch_reloader *reloader,
                                        const char *name,
                                        char **out);

/**
 * Frees text that the library has made. It must not have been changed.
 *
 * Ownership: takes `text`. Threads: any.
 */
void storewatch_text_free(char *text);

/**
 * Frees a list of results. An empty list is NULL.
 *
 * Ownership: takes `first`, all that follow it, and their strings. Threads: any.
 */
void storewatch_result_free(struct storewatch_result *first);

/**
 * Frees a status.
 *
 * Ownership: takes `status` and all that it points to. Threads: any.
 */
void storewatch_status_free(struct storewatch_status *status);

/**
 * The totals of this process for one kind of store. Revocation lists count as trust stores.
 *
 * Ownership: fills in your struct. Threads: any, callbacks too.
 */
int storewatch_counters_get(storewatch_store_kind kind, struct storewatch_counters *out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* STOREWATCH_H */
