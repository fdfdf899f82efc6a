/*
 * A plain SSL_CTX and the helper's get the same settings, files and peers from a seeded generator.
 * They must admit the same peers and send the same chain, but for the differences in docs/c.md.
 * DIFFERENTIAL_SEED and DIFFERENTIAL_CASES in the environment choose other cases.
 */

#include <stdio.h>
#include <stdlib.h>

#include "peers.h"
#include "suites.h"

enum { ROOT, TEAM, OTHER, STRANGER, AUTHORITIES, PEERS = 10, NOBODY = -1 };
typedef enum list_state { MISSING, CURRENT, LAPSED } list_state;

typedef struct peer {
    identity who;
    int issuer;
    bool sends_issuer;
} peer;

static identity authorities[AUTHORITIES];
static peer peers[PEERS];
static identity own;

typedef struct setup {
    bool is_server;
    int version;
    int verify_mode;
    int max_depth;
    unsigned long flags;
    bool tolerates_missing_lists;
    bool is_strict;
    bool has_own_chain;
    bool has_lists;
    bool is_trusted[AUTHORITIES];
    list_state lists[AUTHORITIES];
    const identity *revoked[AUTHORITIES];
} setup;

static unsigned short generator[3];

static int below(int limit) {
    return (int)(nrand48(generator) / 16 % limit);
}

static void make_peers(void) {
    authorities[ROOT] = authority(NULL, "Root");
    authorities[TEAM] = authority(&authorities[ROOT], "Team");
    authorities[OTHER] = authority(NULL, "Other");
    authorities[STRANGER] = authority(NULL, "Stranger");
    own = issue(&authorities[TEAM]);
    const int issuers[PEERS] = {ROOT, ROOT, TEAM, TEAM, TEAM, OTHER, OTHER, STRANGER, ROOT, NOBODY};
    for (int i = 0; i < PEERS; i++) {
        peers[i] = (peer){.issuer = issuers[i], .sends_issuer = i != 4 && i % 5 != 0};
        peers[i].who = issue(issuers[i] != NOBODY ? &authorities[issuers[i]] : NULL);
    }
    /* One shares the serial number of its root, and one has expired. */
    X509_set_serialNumber(peers[0].who.certificate,
                          X509_get_serialNumber(authorities[ROOT].certificate));
    sign_again(peers[0].who, authorities[ROOT]);
    X509_gmtime_adj(X509_getm_notAfter(peers[8].who.certificate), -HOUR);
    sign_again(peers[8].who, authorities[ROOT]);
}

static setup generate(void) {
    const unsigned long all = X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL;
    const unsigned long flags[] = {0, 0, X509_V_FLAG_CRL_CHECK, all, all};
    const identity *revocable[][4] = {
        [ROOT] = {NULL, &peers[0].who, &peers[1].who, &authorities[TEAM]},
        [TEAM] = {NULL, &peers[2].who, &peers[3].who, &peers[4].who},
        [OTHER] = {NULL, NULL, &peers[5].who, &peers[6].who}};
    setup it = {0};
    it.is_server = below(3) > 0;
    it.version = TLS1_2_VERSION + below(2);
    it.verify_mode = SSL_VERIFY_PEER | (below(3) > 0 ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0);
    it.max_depth = below(8) > 0 ? 100 : 0;
    it.flags = flags[below(5)];
    it.flags |= below(8) > 0 ? 0 : X509_V_FLAG_NO_CHECK_TIME;
    it.tolerates_missing_lists = below(4) == 0;
    it.is_strict = below(6) == 0;
    it.has_own_chain = below(2) == 0;
    for (int i = ROOT; i <= OTHER; i++) {
        it.is_trusted[i] = below(4) > (i == TEAM ? 1 : 0);
        it.lists[i] = (list_state[]){MISSING, CURRENT, CURRENT, CURRENT, LAPSED}[below(5)];
        it.revoked[i] = revocable[i][below(4)];
    }
    it.is_trusted[ROOT] |= !it.is_trusted[TEAM] && !it.is_trusted[OTHER];
    /* A file with no list from a trusted authority is refused, and so serves nobody. */
    for (int i = ROOT; i <= OTHER; i++) {
        it.has_lists |= it.is_trusted[i] && it.lists[i] != MISSING;
    }
    for (int i = ROOT; i <= OTHER && !it.has_lists; i++) {
        it.lists[i] = MISSING;
    }
    return it;
}

static void write_files(const setup *it) {
    add_key_and_certificate(own);
    if (it->has_own_chain) {
        add_certificate(authorities[TEAM]);
    }
    install("keys");
    for (int i = ROOT; i <= OTHER; i++) {
        if (it->is_trusted[i]) {
            add_certificate(authorities[i]);
        }
    }
    install("trust");
    for (int i = ROOT; i <= OTHER; i++) {
        if (it->lists[i] != MISSING) {
            add_list(authorities[i], it->revoked[i], it->lists[i] == CURRENT ? HOUR : -HOUR);
        }
    }
    install("lists");
}

static int tolerate_missing_lists(int ok, X509_STORE_CTX *check) {
    return ok || X509_STORE_CTX_get_error(check) == X509_V_ERR_UNABLE_TO_GET_CRL;
}

static int configure(void *user_data, SSL_CTX *context, const storewatch_generation *generation) {
    const setup *it = user_data;
    (void)generation;
    SSL_CTX_set_verify(context, it->verify_mode,
                       it->tolerates_missing_lists ? tolerate_missing_lists : NULL);
    SSL_CTX_set_verify_depth(context, it->max_depth);
    CHECK(SSL_CTX_set_max_proto_version(context, it->version));
    CHECK(X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), it->flags));
    return STOREWATCH_OK;
}

static SSL_CTX *plain_context(setup *it) {
    SSL_CTX *context = SSL_CTX_new(it->is_server ? TLS_server_method() : TLS_client_method());
    OK(configure(it, context, NULL));
    CHECK(SSL_CTX_use_certificate_chain_file(context, "keys"));
    CHECK(SSL_CTX_use_PrivateKey_file(context, "keys", SSL_FILETYPE_PEM));
    CHECK(SSL_CTX_load_verify_file(context, "trust"));
    CHECK(!it->has_lists || SSL_CTX_load_verify_file(context, "lists"));
    return context;
}

typedef struct meeting {
    bool is_admitted;
    long verify_result;
    int certificates_sent;
} meeting;

static int accept_anything(int ok, X509_STORE_CTX *check) {
    (void)ok, (void)check;
    return 1;
}

static meeting meet(const setup *it, SSL_CTX *context, SSL_CTX *of_peers, const peer *other) {
    SSL *near = SSL_new(context), *far = SSL_new(of_peers);
    SSL_set_verify(far, SSL_VERIFY_PEER, accept_anything);
    /* The peer with no issuer is a client with no certificate, or a self-signed server. */
    if (other->issuer != NOBODY || !it->is_server) {
        CHECK(SSL_use_cert_and_key(far, other->who.certificate, other->who.key, NULL, 1));
    }
    if (other->issuer != NOBODY && other->sends_issuer) {
        CHECK(SSL_add1_chain_cert(far, authorities[other->issuer].certificate));
    }
    meeting result = {.is_admitted = it->is_server ? handshake(far, near) : handshake(near, far)};
    result.verify_result = SSL_get_verify_result(near);
    result.certificates_sent = sk_X509_num(SSL_get_peer_cert_chain(far));
    SSL_free(near);
    SSL_free(far);
    return result;
}

static bool is_listed(const setup *it, int issuer, const identity *who) {
    return it->lists[issuer] != MISSING && it->revoked[issuer] == who;
}

static bool is_revoked(const setup *it, const peer *other) {
    return is_listed(it, other->issuer, &other->who) ||
           (other->issuer == TEAM && is_listed(it, ROOT, &authorities[TEAM]));
}

static bool lacks_a_current_list(const setup *it, const peer *other) {
    return it->lists[other->issuer] != CURRENT ||
           (other->issuer == TEAM && it->lists[ROOT] != CURRENT);
}

typedef enum difference {
    BOTH_ADMIT,
    BOTH_REFUSE,
    INTERMEDIATE_IS_AN_ANCHOR,
    ANCHOR_IS_NOT_IN_ITS_OWN_LIST,
    LISTS_APPLY_WITHOUT_FLAGS,
    STRICT_REVOCATION,
    UNEXPLAINED
} difference;

static difference explain_admitting(const setup *it, const peer *other, meeting plain) {
    if (other->issuer == NOBODY || is_revoked(it, other)) {
        return UNEXPLAINED;
    }
    if (other->issuer == TEAM && it->is_trusted[TEAM] &&
        (plain.verify_result == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT ||
         plain.verify_result == X509_V_ERR_CERT_CHAIN_TOO_LONG)) {
        return INTERMEDIATE_IS_AN_ANCHOR;
    }
    if (plain.verify_result == X509_V_ERR_CERT_REVOKED && is_listed(it, ROOT, &peers[0].who)) {
        return ANCHOR_IS_NOT_IN_ITS_OWN_LIST;
    }
    return UNEXPLAINED;
}

static difference explain_refusing(const setup *it, const peer *other, meeting ours) {
    if (other->issuer == NOBODY) {
        return UNEXPLAINED;
    }
    if (ours.verify_result == X509_V_ERR_CERT_REVOKED && is_revoked(it, other)) {
        return LISTS_APPLY_WITHOUT_FLAGS;
    }
    return it->is_strict && lacks_a_current_list(it, other) ? STRICT_REVOCATION : UNEXPLAINED;
}

static difference compare(const setup *it, const peer *other, meeting plain, meeting ours) {
    if (plain.is_admitted != ours.is_admitted) {
        return ours.is_admitted ? explain_admitting(it, other, plain)
                                : explain_refusing(it, other, ours);
    }
    if (!ours.is_admitted) {
        return BOTH_REFUSE;
    }
    return plain.certificates_sent == ours.certificates_sent ? BOTH_ADMIT : UNEXPLAINED;
}

static long setting(const char *name, long unless_set) {
    const char *value = getenv(name);
    return value != NULL ? strtol(value, NULL, 10) : unless_set;
}

static void the_helper_admits_whom_plain_openssl_admits(void) {
    const long seed = setting("DIFFERENTIAL_SEED", 1), cases = setting("DIFFERENTIAL_CASES", 120);
    generator[1] = (unsigned short)seed;
    make_peers();
    storewatch_reloader *reloader = new_manual_reloader();
    SSL_CTX *of_peers = SSL_CTX_new(TLS_method());
    CHECK(SSL_CTX_set_session_id_context(of_peers, (const unsigned char *)"peer", 4));
    int counts[UNEXPLAINED + 1] = {0};
    for (long number = 0; number < cases; number++) {
        setup it = generate();
        write_files(&it);
        storewatch_bundle *bundle =
            follow_with(reloader, "keys", "trust", it.has_lists ? "lists" : NULL,
                        it.is_strict ? STOREWATCH_STRICT_REVOCATION : 0);
        storewatch_openssl_hook hook = {configure, &it, NULL};
        storewatch_openssl *tls = NULL;
        OK(storewatch_openssl_new(
            bundle, it.is_server ? STOREWATCH_OPENSSL_SERVER : STOREWATCH_OPENSSL_CLIENT, &hook,
            &tls));
        SSL_CTX *plain = plain_context(&it), *ours = storewatch_openssl_current(tls);
        for (int i = 0; i < PEERS; i++) {
            meeting expected = meet(&it, plain, of_peers, &peers[i]);
            meeting found = meet(&it, ours, of_peers, &peers[i]);
            difference kind = compare(&it, &peers[i], expected, found);
            counts[kind]++;
            if (kind == UNEXPLAINED) {
                printf("seed %ld, case %ld, peer %d: plain: %s, sent %d; ours: %s, sent %d\n", seed,
                       number, i, X509_verify_cert_error_string(expected.verify_result),
                       expected.certificates_sent,
                       X509_verify_cert_error_string(found.verify_result), found.certificates_sent);
            }
        }
        SSL_CTX_free(plain);
        SSL_CTX_free(ours);
        storewatch_openssl_free(tls);
        storewatch_bundle_free(bundle);
    }
    SSL_CTX_free(of_peers);
    storewatch_reloader_free(reloader);
    printf("both admit %d, both refuse %d, unexplained %d, of %ld\n", counts[BOTH_ADMIT],
           counts[BOTH_REFUSE], counts[UNEXPLAINED], cases * PEERS);
    fflush(stdout);
    CHECK(counts[UNEXPLAINED] == 0);
    for (int kind = 0; kind < UNEXPLAINED; kind++) {
        CHECK(counts[kind] > 0);
    }
}

static void count_notices(void *user_data, storewatch_log_level level, const char *message) {
    if (level == STOREWATCH_LOG_INFO && contains(message, "unlike a plain OpenSSL context")) {
        ((tally *)user_data)->calls++;
    }
}

static void the_chosen_differences_are_logged_once_at_start_up(void) {
    tally notices = {0};
    storewatch_reloader_options options = {.size = sizeof options,
                                           .log = {count_notices, &notices, NULL}};
    install_identity("keys", issue(NULL));
    end server = {0};
    OK(storewatch_reloader_new(&options, &server.reloader));
    server.bundle = follow(server.reloader, "keys", NULL, NULL);
    OK(storewatch_openssl_new(server.bundle, STOREWATCH_OPENSSL_SERVER, NULL, &server.tls));
    EVENTUALLY(notices.calls == 1);
    install_identity("keys", issue(NULL));
    OK(reload(server.bundle));
    close_end(server);
    CHECK(notices.calls == 1);
}

void test_differential(void) {
    RUN(the_helper_admits_whom_plain_openssl_admits);
    RUN(the_chosen_differences_are_logged_once_at_start_up);
}
