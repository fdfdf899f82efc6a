/* Checks, waits, certificates and handshakes for the C and C++ tests. Files go in the working
 * folder. */

#ifndef SUPPORT_H
#define SUPPORT_H

#include <openssl/ssl.h>
#include <storewatch.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CHECK(condition) ((condition) ? (void)0 : fail_check(#condition, __FILE__, __LINE__))
#define OK(call) CHECK((call) == STOREWATCH_OK)
#define FAILS(name, call) CHECK((call) == STOREWATCH_ERROR_##name)
#define INVALID(call) FAILS(INVALID_ARGUMENT, call)
#define EVENTUALLY(condition)                                                                      \
    for (int tries_left = 30000; !(condition); nap())                                              \
    (tries_left-- > 0 ? (void)0 : fail_check(#condition, __FILE__, __LINE__))
#define RUN(test) (begin_test(#test), test())

__attribute__((noreturn)) void fail_check(const char *condition, const char *file, int line);
void begin_test(const char *name);
void nap(void);
bool contains(const char *text, const char *part);
/* Whether a file matches this shell pattern. */
bool exists(const char *pattern);

typedef struct identity {
    EVP_PKEY *key;
    X509 *certificate;
} identity;

/* These are self-signed when `issuer` is NULL, and last until the next test begins. */
identity issue(const identity *issuer);
identity issue_for(const identity *issuer, EVP_PKEY *key);
identity authority(const identity *issuer, const char *name);
/* `names` is in the form of OpenSSL's configuration, such as "DNS:a.example". */
identity issue_named(const identity *issuer, const char *names);
void add_extension(identity who, int kind, const char *value);
/* After a change to the certificate. */
void sign_again(identity who, identity issuer);

/* The `add` functions gather PEM, which `install` then renames over a path. */
void add_key_and_certificate(identity who);
void add_encrypted_key(identity who, const char *password);
void add_certificate(identity who);
void add_list(identity issuer, const identity *revoked, long seconds_left);
void install(const char *path);
void install_text(const char *path, const char *text);
void install_identity(const char *path, identity who);
void install_certificate(const char *path, identity who);

bool is_certificate_of(identity who, storewatch_bytes der);

/* A reloader that notices nothing unless asked, and keeps quiet. */
storewatch_reloader *new_manual_reloader(void);
/* A bundle of those paths that are not NULL. */
storewatch_bundle *follow(storewatch_reloader *reloader, const char *keys, const char *trust,
                          const char *lists);
storewatch_bundle *follow_with(storewatch_reloader *reloader, const char *keys, const char *trust,
                               const char *lists, uint64_t flags);
/* Gives the first refusal, or STOREWATCH_OK. */
int reload(const storewatch_bundle *bundle);

/* Connects the two in memory, and says whether both ends accept. */
bool handshake(SSL *client, SSL *server);

#ifdef __cplusplus
}
#endif

#endif
