/* Revocation in the OpenSSL helper, where plain OpenSSL sets the standard. */

#include "peers.h"
#include "suites.h"

static int set_flags(void *user_data, SSL_CTX *context, const storewatch_generation *generation) {
    (void)generation;
    CHECK(X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), *(unsigned long *)user_data));
    return STOREWATCH_OK;
}

static long verify_result(const identity *who, const identity *issuer, end server) {
    SSL *client = plain_client(who, 0), *accepted = storewatch_openssl_ssl_new(server.tls);
    CHECK(issuer == NULL || SSL_add1_chain_cert(client, issuer->certificate));
    bool is_admitted = handshake(client, accepted);
    long result = SSL_get_verify_result(accepted);
    CHECK(is_admitted == (result == X509_V_OK));
    SSL_free(client);
    SSL_free(accepted);
    return result;
}

typedef struct cast {
    identity stayer, leaver, of_unlisted, of_lapsed;
} cast;

/* Three authorities: one with a current list, one with none, and one whose list has lapsed. */
static cast install_three_authorities(void) {
    identity ca = authority(NULL, "CA"), unlisted = authority(NULL, "Unlisted");
    identity lapsed = authority(NULL, "Lapsed");
    cast peers = {issue(&ca), issue(&ca), issue(&unlisted), issue(&lapsed)};
    install_identity("keys", issue(&ca));
    add_certificate(unlisted);
    add_certificate(lapsed);
    install_certificate("trust", ca);
    add_list(ca, &peers.leaver, HOUR);
    add_list(lapsed, NULL, -HOUR);
    install("lists");
    return peers;
}

static void check_that_a_current_list_is_required(cast peers, end server) {
    CHECK(verify_result(&peers.stayer, NULL, server) == X509_V_OK);
    CHECK(verify_result(&peers.leaver, NULL, server) == X509_V_ERR_CERT_REVOKED);
    CHECK(verify_result(&peers.of_unlisted, NULL, server) == X509_V_ERR_UNABLE_TO_GET_CRL);
    CHECK(verify_result(&peers.of_lapsed, NULL, server) == X509_V_ERR_CRL_HAS_EXPIRED);
    close_end(server);
}

static void the_hosts_flag_requires_a_current_list(void) {
    cast peers = install_three_authorities();
    unsigned long flags = X509_V_FLAG_CRL_CHECK;
    storewatch_openssl_hook hook = {set_flags, &flags, NULL};
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", "trust", "lists", &hook);
    check_that_a_current_list_is_required(peers, server);
}

static void strict_revocation_requires_a_current_list(void) {
    cast peers = install_three_authorities();
    end server = {.reloader = new_manual_reloader()};
    server.bundle =
        follow_with(server.reloader, "keys", "trust", "lists", STOREWATCH_STRICT_REVOCATION);
    OK(storewatch_openssl_new(server.bundle, STOREWATCH_OPENSSL_SERVER, NULL, &server.tls));
    check_that_a_current_list_is_required(peers, server);
}

static int add_own_lists(void *user_data, SSL_CTX *context, const storewatch_generation *from) {
    CHECK(SSL_CTX_load_verify_file(context, "own-lists"));
    return set_flags(user_data, context, from);
}

static void the_hosts_own_lists_apply_beside_the_bundles(void) {
    identity ca = authority(NULL, "CA"), other = authority(NULL, "Other CA");
    identity member = issue(&ca), guest = issue(&other), leaver = issue(&other);
    install_identity("keys", issue(&ca));
    add_certificate(other);
    install_certificate("trust", ca);
    add_list(ca, NULL, HOUR);
    install("lists");
    add_list(other, &leaver, HOUR);
    install("own-lists");
    unsigned long flags = X509_V_FLAG_CRL_CHECK;
    storewatch_openssl_hook hook = {add_own_lists, &flags, NULL};
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", "trust", "lists", &hook);
    CHECK(visit_as(&member, server) == FULL && visit_as(&guest, server) == FULL);
    CHECK(visit_as(&leaver, server) == REVOKED);
    close_end(server);
}

static void an_intermediates_list_is_followed_though_only_the_root_is_trusted(void) {
    identity root = authority(NULL, "Root"), team = authority(&root, "Team");
    identity leaver = issue(&team), stayer = issue(&team);
    install_certificate("trust", root);
    add_list(root, NULL, HOUR);
    add_list(team, NULL, HOUR);
    install("lists");
    end server = open_server(root, "trust", "lists");
    CHECK(verify_result(&leaver, &team, server) == X509_V_OK);

    add_list(root, NULL, HOUR);
    add_list(team, &leaver, HOUR);
    install("lists");
    OK(reload(server.bundle));
    CHECK(verify_result(&leaver, &team, server) == X509_V_ERR_CERT_REVOKED);
    CHECK(verify_result(&stayer, &team, server) == X509_V_OK);
    close_end(server);
}

static void a_list_that_vanishes_stays_in_force(void) {
    identity ca = authority(NULL, "CA"), other = authority(NULL, "Other CA");
    identity leaver = issue(&other), stayer = issue(&other);
    add_certificate(other);
    install_certificate("trust", ca);
    add_list(ca, NULL, HOUR);
    add_list(other, &leaver, HOUR);
    install("lists");
    end server = open_server(ca, "trust", "lists");

    add_list(ca, NULL, HOUR);
    install("lists");
    OK(reload(server.bundle));
    CHECK(visit_as(&leaver, server) == REVOKED && visit_as(&stayer, server) == FULL);
    close_end(server);
}

static void a_root_is_not_revoked_by_the_serial_number_of_its_leaf(void) {
    identity ca = authority(NULL, "CA"), leaver = issue(&ca), stayer = issue(&ca);
    CHECK(X509_set_serialNumber(leaver.certificate, X509_get_serialNumber(ca.certificate)));
    sign_again(leaver, ca);
    install_certificate("trust", ca);
    add_list(ca, &leaver, HOUR);
    install("lists");
    end server = open_server(ca, "trust", "lists");
    CHECK(visit_as(&leaver, server) == REVOKED && visit_as(&stayer, server) == FULL);
    close_end(server);
}

static bool admits(SSL *accepted, identity who) {
    SSL *client = plain_client(&who, 0);
    bool is_admitted = handshake(client, accepted);
    SSL_free(client);
    SSL_free(accepted);
    return is_admitted;
}

static void a_connection_from_before_a_reload_goes_by_the_newest_lists(void) {
    identity ca = authority(NULL, "CA"), leaver = issue(&ca), next = authority(NULL, "Next CA");
    install_certificate("trust", ca);
    add_list(ca, NULL, HOUR);
    install("lists");
    end server = open_server(ca, "trust", "lists");
    SSL *first = storewatch_openssl_ssl_new(server.tls);
    SSL *second = storewatch_openssl_ssl_new(server.tls);
    SSL *third = storewatch_openssl_ssl_new(server.tls);
    add_list(ca, &leaver, HOUR);
    install("lists");
    OK(reload(server.bundle));
    CHECK(!admits(first, leaver));

    /* These still trust the removed authority, so they must keep its list. */
    install_identity("keys", issue(&next));
    install_certificate("trust", next);
    add_list(next, NULL, HOUR);
    install("lists");
    OK(reload(server.bundle));
    close_end(server);
    CHECK(!admits(second, leaver) && admits(third, issue(&ca)));
}

static int share_store(void *user_data, SSL_CTX *context, const storewatch_generation *generation) {
    (void)generation;
    SSL_CTX_set1_cert_store(context, user_data);
    return STOREWATCH_OK;
}

static void a_store_that_the_hook_shares_follows_lists_but_cannot_drop_an_authority(void) {
    identity ca = authority(NULL, "CA"), leaver = issue(&ca);
    install_identity("keys", issue(&ca));
    add_certificate(authority(NULL, "Other CA"));
    install_certificate("trust", ca);
    add_list(ca, NULL, HOUR);
    install("lists");
    X509_STORE *store = X509_STORE_new();
    storewatch_openssl_hook hook = {share_store, store, NULL};
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", "trust", "lists", &hook);
    add_list(ca, &leaver, HOUR);
    install("lists");
    OK(reload(server.bundle));
    CHECK(visit_as(&leaver, server) == REVOKED);

    install_certificate("trust", ca);
    FAILS(REJECTED, reload(server.bundle));
    close_end(server);
    X509_STORE_free(store);
}

static void bad_arguments_to_a_check_are_errors(void) {
    install_three_authorities();
    storewatch_reloader *reloader = new_manual_reloader();
    storewatch_bundle *bundle = follow(reloader, "keys", "trust", "lists");
    const storewatch_generation *generation = NULL;
    storewatch_revocations *lists = NULL;
    OK(storewatch_bundle_current(bundle, &generation));
    INVALID(storewatch_revocations_new(NULL, &lists));
    OK(storewatch_revocations_new(generation, &lists));

    const storewatch_bytes none = {NULL, 0}, junk = {(const uint8_t *)"junk", 4};
    const storewatch_bytes leaf = storewatch_generation_chain(generation, 0, 0);
    storewatch_revocation_status status = 0;
    INVALID(storewatch_revocations_check(NULL, &leaf, 1, 0, 0, &status));
    INVALID(storewatch_revocations_check(lists, &none, 1, 0, 0, &status));
    INVALID(storewatch_revocations_check(lists, &leaf, 1, STOREWATCH_POLLED, 0, &status));
    INVALID(storewatch_revocations_check(lists, &leaf, 1, 0, 0, NULL));
    CHECK(storewatch_revocations_check(lists, &junk, 1, 0, 0, &status) != STOREWATCH_OK);
    INVALID(storewatch_revocations_check(lists, NULL, 1, 0, 0, &status));
    INVALID(storewatch_revocations_check(lists, &leaf, 0, 0, 0, &status));
    INVALID(storewatch_revocations_check(lists, &leaf, SIZE_MAX, 0, 0, &status));
    CHECK(status == 0);
    OK(storewatch_revocations_check(lists, &leaf, 1, STOREWATCH_REQUIRE_LIST, 0, &status));
    CHECK(status == STOREWATCH_REVOCATION_GOOD);
    OK(storewatch_revocations_check(lists, &leaf, 1, STOREWATCH_REQUIRE_LIST, 1, &status));
    CHECK(status == STOREWATCH_REVOCATION_LIST_NOT_YET_VALID);
    OK(storewatch_revocations_check(lists, &leaf, 1, STOREWATCH_REQUIRE_LIST, UINT64_MAX, &status));
    CHECK(status == STOREWATCH_REVOCATION_LIST_LAPSED);
    storewatch_revocations_free(lists);
    storewatch_revocations_free(NULL);
    storewatch_generation_release(generation);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
}

void test_revocation(void) {
    RUN(the_hosts_flag_requires_a_current_list);
    RUN(strict_revocation_requires_a_current_list);
    RUN(the_hosts_own_lists_apply_beside_the_bundles);
    RUN(an_intermediates_list_is_followed_though_only_the_root_is_trusted);
    RUN(a_list_that_vanishes_stays_in_force);
    RUN(a_root_is_not_revoked_by_the_serial_number_of_its_leaf);
    RUN(a_connection_from_before_a_reload_goes_by_the_newest_lists);
    RUN(a_store_that_the_hook_shares_follows_lists_but_cannot_drop_an_authority);
    RUN(bad_arguments_to_a_check_are_errors);
}
