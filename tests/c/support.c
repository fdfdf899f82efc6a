#include "support.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

enum { DAY = 86400, MAX_IDENTITIES = 256 };

static const char *current_test = "";
static identity issued[MAX_IDENTITIES];
static int issued_count;
static BIO *gathered;

void fail_check(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: %s failed on: %s\nlast error: %s\n", file, line, current_test,
            condition, storewatch_last_error());
    ERR_print_errors_fp(stderr);
    _exit(1);
}

void begin_test(const char *name) {
    current_test = name;
    printf("%s\n", name);
    fflush(stdout);
    while (issued_count > 0) {
        issued_count--;
        EVP_PKEY_free(issued[issued_count].key);
        X509_free(issued[issued_count].certificate);
    }
}

void nap(void) {
    const struct timespec millisecond = {.tv_nsec = 1000000};
    nanosleep(&millisecond, NULL);
}

bool contains(const char *text, const char *part) {
    return text != NULL && strstr(text, part) != NULL;
}

bool exists(const char *pattern) {
    glob_t found;
    bool is_found = glob(pattern, 0, NULL, &found) == 0;
    globfree(&found);
    return is_found;
}

void add_extension(identity who, int kind, const char *value) {
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, kind, value);
    CHECK(extension != NULL && X509_add_ext(who.certificate, extension, -1));
    X509_EXTENSION_free(extension);
}

void sign_again(identity who, identity issuer) {
    CHECK(X509_sign(who.certificate, issuer.key, EVP_sha256()) > 0);
}

static identity sign(const identity *issuer, EVP_PKEY *key, const char *name, bool is_authority) {
    static long serial;
    X509 *certificate = X509_new();
    X509_NAME *subject = X509_get_subject_name(certificate);
    X509_set_version(certificate, X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(certificate), ++serial);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 90 * DAY);
    X509_set_pubkey(certificate, key);
    CHECK(X509_NAME_add_entry_by_txt(subject, "CN", V_ASN1_UTF8STRING, (const unsigned char *)name,
                                     -1, -1, 0));
    X509_set_issuer_name(certificate,
                         issuer ? X509_get_subject_name(issuer->certificate) : subject);
    identity made = {key, certificate};
    add_extension(made, NID_basic_constraints, is_authority ? "critical,CA:TRUE" : "CA:FALSE");
    sign_again(made, issuer ? *issuer : made);

    CHECK(issued_count < MAX_IDENTITIES);
    return issued[issued_count++] = made;
}

identity issue(const identity *issuer) {
    return issue_for(issuer, EVP_EC_gen("P-256"));
}

identity issue_for(const identity *issuer, EVP_PKEY *key) {
    return sign(issuer, key, "localhost", false);
}

identity issue_named(const identity *issuer, const char *names) {
    identity made = issue(issuer);
    add_extension(made, NID_subject_alt_name, names);
    sign_again(made, issuer ? *issuer : made);
    return made;
}

identity authority(const identity *issuer, const char *name) {
    return sign(issuer, EVP_EC_gen("P-256"), name, true);
}

static BIO *pem(void) {
    return gathered != NULL ? gathered : (gathered = BIO_new(BIO_s_mem()));
}

void add_key_and_certificate(identity who) {
    CHECK(PEM_write_bio_PrivateKey(pem(), who.key, NULL, NULL, 0, NULL, NULL));
    add_certificate(who);
}

void add_encrypted_key(identity who, const char *password) {
    CHECK(PEM_write_bio_PKCS8PrivateKey(pem(), who.key, EVP_aes_128_cbc(), password,
                                        (int)strlen(password), NULL, NULL));
}

void add_certificate(identity who) {
    CHECK(PEM_write_bio_X509(pem(), who.certificate));
}

void add_list(identity issuer, const identity *revoked, long seconds_left) {
    X509_CRL *list = X509_CRL_new();
    ASN1_TIME *start = X509_gmtime_adj(NULL, -2 * DAY);
    ASN1_TIME *end = X509_gmtime_adj(NULL, seconds_left);
    X509_CRL_set_issuer_name(list, X509_get_subject_name(issuer.certificate));
    X509_CRL_set1_lastUpdate(list, start);
    X509_CRL_set1_nextUpdate(list, end);
    if (revoked != NULL) {
        X509_REVOKED *entry = X509_REVOKED_new();
        X509_REVOKED_set_serialNumber(entry, X509_get_serialNumber(revoked->certificate));
        X509_REVOKED_set_revocationDate(entry, start);
        X509_CRL_add0_revoked(list, entry);
    }
    CHECK(X509_CRL_sign(list, issuer.key, EVP_sha256()) && PEM_write_bio_X509_CRL(pem(), list));
    ASN1_TIME_free(start);
    ASN1_TIME_free(end);
    X509_CRL_free(list);
}

void install(const char *path) {
    char *content = NULL;
    size_t length = (size_t)BIO_get_mem_data(pem(), &content);
    FILE *file = fopen("staged", "w");
    CHECK(file != NULL && (length == 0 || fwrite(content, 1, length, file) == length));
    CHECK(fclose(file) == 0 && rename("staged", path) == 0);
    BIO_free(gathered);
    gathered = NULL;
}

void install_text(const char *path, const char *text) {
    BIO_puts(pem(), text);
    install(path);
}

void install_identity(const char *path, identity who) {
    add_key_and_certificate(who);
    install(path);
}

void install_certificate(const char *path, identity who) {
    add_certificate(who);
    install(path);
}

bool is_certificate_of(identity who, storewatch_bytes der) {
    X509 *parsed = d2i_X509(NULL, &der.data, (long)der.length);
    bool is_same = parsed != NULL && X509_cmp(parsed, who.certificate) == 0;
    X509_free(parsed);
    return is_same;
}

static void ignore(void *user_data, storewatch_log_level level, const char *message) {
    (void)user_data, (void)level, (void)message;
}

storewatch_reloader *new_manual_reloader(void) {
    storewatch_reloader_options options = {
        .size = sizeof options, .flags = STOREWATCH_NO_FILE_EVENTS, .log.call = ignore};
    storewatch_reloader *reloader = NULL;
    OK(storewatch_reloader_new(&options, &reloader));
    return reloader;
}

storewatch_bundle *follow(storewatch_reloader *reloader, const char *keys, const char *trust,
                          const char *lists) {
    return follow_with(reloader, keys, trust, lists, 0);
}

storewatch_bundle *follow_with(storewatch_reloader *reloader, const char *keys, const char *trust,
                               const char *lists, uint64_t flags) {
    static int count;
    char name[32];
    snprintf(name, sizeof name, "bundle-%d", ++count);
    storewatch_store key_store = {.size = sizeof key_store, .path = keys};
    storewatch_store trust_store = {.size = sizeof trust_store, .path = trust};
    storewatch_store list = {.size = sizeof list, .path = lists};
    storewatch_bundle_options options = {.size = sizeof options,
                                         .name = name,
                                         .key_store = keys ? &key_store : NULL,
                                         .trust_store = trust ? &trust_store : NULL,
                                         .revocation_list = lists ? &list : NULL,
                                         .flags = flags};
    storewatch_bundle *bundle = NULL;
    OK(storewatch_bundle_register(reloader, &options, &bundle));
    return bundle;
}

int reload(const storewatch_bundle *bundle) {
    storewatch_result *results = NULL;
    OK(storewatch_bundle_reload(bundle, &results));
    int error = STOREWATCH_OK;
    for (const storewatch_result *each = results; each != NULL && !error; each = each->next) {
        error = each->error;
    }
    storewatch_result_free(results);
    return error;
}

bool handshake(SSL *client, SSL *server) {
    BIO *client_end = NULL;
    BIO *server_end = NULL;
    CHECK(BIO_new_bio_pair(&client_end, 0, &server_end, 0));
    SSL_set_bio(client, client_end, client_end);
    SSL_set_bio(server, server_end, server_end);
    SSL_set_connect_state(client);
    SSL_set_accept_state(server);

    /* The greeting follows the session tickets, so the client has those once it has read it. */
    bool is_sent = false;
    bool is_read = false;
    for (int round = 0; round < 10 && !is_read; round++) {
        char greeting = 0;
        is_read = SSL_read(client, &greeting, 1) == 1;
        is_sent = is_sent || SSL_write(server, "!", 1) == 1;
    }
    if (is_read) {
        SSL_shutdown(client);
        SSL_shutdown(server);
    }
    ERR_clear_error();
    return is_read;
}
