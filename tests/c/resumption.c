/* No session resumes after its peer has expired, however the host keeps its sessions. */

#include <time.h>

#include "peers.h"
#include "suites.h"

/* In seconds. It leaves time for the first handshakes on a loaded machine. */
enum { SHORT_LIFE = 15 };

typedef enum habit {
    TICKETS,
    CACHE,
    OUTSIDE_CACHE,
    OWN_TICKET_CALLBACK,
    OWN_INFO_CALLBACK,
    OWN_VERIFICATION,
    OWN_SWAPPING,
    HABITS
} habit;

typedef struct host {
    habit habit;
    SSL_CTX *context;
    /* The cache outside OpenSSL, which has room for one session. */
    unsigned char *saved;
    int saved_length;
} host;

static int save_session(SSL *connection, SSL_SESSION *session) {
    host *it = SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection));
    OPENSSL_free(it->saved);
    it->saved = NULL;
    it->saved_length = i2d_SSL_SESSION(session, &it->saved);
    return 0;
}

static SSL_SESSION *load_session(SSL *connection, const unsigned char *id, int length, int *copy) {
    (void)id, (void)length;
    const host *it = SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection));
    const unsigned char *der = it->saved;
    *copy = 0;
    return der != NULL ? d2i_SSL_SESSION(NULL, &der, it->saved_length) : NULL;
}

static int allow_ticket(SSL *connection, void *user_data) {
    (void)connection, (void)user_data;
    return 1;
}

static void ignore_event(const SSL *connection, int event, int value) {
    (void)connection, (void)event, (void)value;
}

static int verify_alone(X509_STORE_CTX *check, void *user_data) {
    (void)user_data;
    return X509_verify_cert(check);
}

static int keep_habit(void *user_data, SSL_CTX *context, const storewatch_generation *generation) {
    (void)generation;
    host *it = user_data;
    SSL_CTX_set_app_data(context, it);
    if (it->habit == CACHE || it->habit == OUTSIDE_CACHE) {
        SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
    }
    if (it->habit == OUTSIDE_CACHE) {
        SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_SERVER | SSL_SESS_CACHE_NO_INTERNAL);
        SSL_CTX_sess_set_new_cb(context, save_session);
        SSL_CTX_sess_set_get_cb(context, load_session);
    } else if (it->habit == OWN_TICKET_CALLBACK) {
        CHECK(SSL_CTX_set_session_ticket_cb(context, allow_ticket, NULL, NULL));
    } else if (it->habit == OWN_VERIFICATION) {
        SSL_CTX_set_cert_verify_callback(context, verify_alone, NULL);
    }
    return STOREWATCH_OK;
}

static void make_context(host *it, const storewatch_bundle *bundle, storewatch_openssl_side side) {
    if (it->habit == OWN_SWAPPING) {
        const storewatch_generation *generation = NULL;
        OK(storewatch_bundle_current(bundle, &generation));
        OK(storewatch_openssl_context_new(generation, side, &it->context));
        storewatch_generation_release(generation);
        return;
    }
    storewatch_openssl_hook hook = {keep_habit, it, NULL};
    storewatch_openssl *tls = NULL;
    OK(storewatch_openssl_new(bundle, side, &hook, &tls));
    it->context = storewatch_openssl_current(tls);
    storewatch_openssl_free(tls);
}

static SSL_CTX *plain_context(identity leaf, identity issuer, int version) {
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    SSL_CTX_set_max_proto_version(context, version);
    CHECK(SSL_CTX_use_cert_and_key(context, leaf.certificate, leaf.key, NULL, 1));
    CHECK(SSL_CTX_add1_chain_cert(context, issuer.certificate));
    return context;
}

/* Gives FULL, RESUMED, or REFUSED for an expiry. Any other failure fails the test. */
static outcome come_back(SSL_CTX *of_client, SSL_CTX *of_server, SSL_SESSION **session) {
    SSL *client = SSL_new(of_client), *server = SSL_new(of_server);
    const host *it = SSL_CTX_get_app_data(of_server);
    if (it != NULL && it->habit == OWN_INFO_CALLBACK) {
        SSL_set_info_callback(server, ignore_event);
    }
    SSL_set_session(client, *session);
    outcome result = REFUSED;
    if (handshake(client, server)) {
        result = SSL_session_reused(server) ? RESUMED : FULL;
        SSL_SESSION_free(*session);
        *session = SSL_get1_session(client);
    } else {
        CHECK(SSL_get_verify_result(server) == X509_V_ERR_CERT_HAS_EXPIRED ||
              SSL_get_verify_result(client) == X509_V_ERR_CERT_HAS_EXPIRED);
    }
    SSL_free(client);
    SSL_free(server);
    return result;
}

static identity ending(identity who, identity issuer, time_t end_of_life) {
    CHECK(ASN1_TIME_set(X509_getm_notAfter(who.certificate), end_of_life));
    sign_again(who, issuer);
    return who;
}

static void an_expired_peer_does_not_resume_on_either_side(void) {
    identity root = authority(NULL, "Root"), team = authority(&root, "Team");
    install_identity("keys", issue(&root));
    install_certificate("trust", root);
    storewatch_reloader *reloader = new_manual_reloader();
    storewatch_bundle *bundle = follow(reloader, "keys", "trust", NULL);

    /* Each habit, in two versions, with a leaf and with an issuer that expires, on both sides. */
    enum { SERVERS = HABITS * 4, ALL = SERVERS * 2 };
    struct {
        host ours;
        SSL_CTX *client, *server, *theirs;
        SSL_SESSION *session;
    } pairs[ALL] = {0};
    for (int i = 0; i < ALL; i++) {
        pairs[i].ours.habit = (habit)(i / 4 % HABITS);
        make_context(&pairs[i].ours, bundle,
                     i < SERVERS ? STOREWATCH_OPENSSL_SERVER : STOREWATCH_OPENSSL_CLIENT);
    }
    const time_t expiry = time(NULL) + SHORT_LIFE;
    const identity issuers[] = {team, ending(authority(&root, "Brief"), root, expiry)};
    const identity leaves[] = {ending(issue(&team), team, expiry), issue(&issuers[1])};
    for (int i = 0; i < ALL; i++) {
        pairs[i].theirs = plain_context(leaves[i % 2], issuers[i % 2], TLS1_2_VERSION + i / 2 % 2);
        pairs[i].client = i < SERVERS ? pairs[i].theirs : pairs[i].ours.context;
        pairs[i].server = i < SERVERS ? pairs[i].ours.context : pairs[i].theirs;
        CHECK(come_back(pairs[i].client, pairs[i].server, &pairs[i].session) == FULL);
        CHECK(come_back(pairs[i].client, pairs[i].server, &pairs[i].session) == RESUMED);
    }

    /* In each second until then, since every visit earns a fresh ticket. */
    for (time_t now = time(NULL); now < expiry; now = time(NULL)) {
        for (int i = 0; i < ALL; i++) {
            const outcome result = come_back(pairs[i].client, pairs[i].server, &pairs[i].session);
            CHECK(result != REFUSED || time(NULL) >= expiry);
        }
        EVENTUALLY(time(NULL) > now);
    }
    for (int i = 0; i < ALL; i++) {
        CHECK(come_back(pairs[i].client, pairs[i].server, &pairs[i].session) == REFUSED);
        SSL_SESSION_free(pairs[i].session);
        SSL_CTX_free(pairs[i].theirs);
        SSL_CTX_free(pairs[i].ours.context);
        OPENSSL_free(pairs[i].ours.saved);
    }
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
}

void test_resumption(void) {
    RUN(an_expired_peer_does_not_resume_on_either_side);
}
