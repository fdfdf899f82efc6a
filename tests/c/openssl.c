/* The OpenSSL helper, in real handshakes. */

#include <stdio.h>

#include "peers.h"
#include "suites.h"

static void a_listed_client_can_neither_connect_nor_resume(void) {
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        identity ca = authority(NULL, "CA"), leaver = issue(&ca), stayer = issue(&ca);
        install_certificate("trust", ca);
        add_list(ca, NULL, HOUR);
        install("lists");
        end server = open_server(ca, "trust", "lists");
        SSL_SESSION *session = NULL;
        CHECK(visit(plain_client(&leaver, version), server, &session) == FULL);
        CHECK(visit(plain_client(&leaver, version), server, &session) == RESUMED);

        add_list(ca, &leaver, HOUR);
        install("lists");
        OK(reload(server.bundle));
        CHECK(visit(plain_client(&leaver, version), server, &session) == REVOKED);
        CHECK(visit(plain_client(&leaver, version), server, NULL) == REVOKED);
        CHECK(visit(plain_client(&stayer, version), server, NULL) == FULL);
        CHECK(visit(plain_client(NULL, version), server, NULL) == REFUSED);
        SSL_SESSION_free(session);
        close_end(server);
    }
}

static void a_missing_or_lapsed_list_locks_nobody_out(void) {
    identity ca = authority(NULL, "CA"), leaver = issue(&ca), stayer = issue(&ca);
    identity unlisted = authority(NULL, "Other CA"), guest = issue(&unlisted);
    add_certificate(unlisted);
    install_certificate("trust", ca);
    add_list(ca, &leaver, -HOUR);
    install("lists");
    end server = open_server(ca, "trust", "lists");
    CHECK(visit_as(&guest, server) == FULL);
    CHECK(visit_as(&stayer, server) == FULL);
    CHECK(visit_as(&leaver, server) == REVOKED);
    close_end(server);
}

static void an_intermediate_is_trusted_alone_until_it_is_listed(void) {
    identity root = authority(NULL, "Root"), team = authority(&root, "Team");
    identity member = issue(&team), outsider = issue(&root);
    install_certificate("trust", team);
    add_list(root, NULL, HOUR);
    install("lists");
    end server = open_server(root, "trust", "lists");
    CHECK(visit_as(&member, server) == FULL && visit_as(&outsider, server) == REFUSED);

    add_list(root, &team, HOUR);
    install("lists");
    OK(reload(server.bundle));
    CHECK(visit_as(&member, server) == REVOKED);
    close_end(server);
}

static void a_listed_authority_takes_the_trusted_ones_below_it_with_it(void) {
    identity root = authority(NULL, "Root"), region = authority(&root, "Region");
    identity team = authority(&region, "Team"), member = issue(&team), stayer = issue(&root);
    add_certificate(team);
    add_certificate(region);
    install_certificate("trust", root);
    add_list(root, NULL, HOUR);
    install("lists");
    end server = open_server(root, "trust", "lists");
    CHECK(visit_as(&member, server) == FULL);

    add_list(root, &region, HOUR);
    install("lists");
    OK(reload(server.bundle));
    CHECK(visit_as(&member, server) == REFUSED && visit_as(&stayer, server) == FULL);
    SSL *with_chain = plain_client(&member, 0);
    CHECK(SSL_add1_chain_cert(with_chain, team.certificate));
    CHECK(visit(with_chain, server, NULL) == REVOKED);
    close_end(server);
}

static int pass_on_verdict(int verdict, X509_STORE_CTX *check) {
    (void)check;
    return verdict;
}

/* Makes client certificates optional, and shares sessions as a host with several workers does. */
static int configure(void *user_data, SSL_CTX *context, const storewatch_generation *generation) {
    unsigned char ticket_keys[80] = {1};
    CHECK(SSL_CTX_set_tlsext_ticket_keys(context, ticket_keys, sizeof ticket_keys));
    CHECK(SSL_CTX_set_session_id_context(context, (const unsigned char *)"ours", 4));
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, pass_on_verdict);
    return count_call(user_data, generation);
}

static void the_hosts_settings_apply_and_do_not_undo_revocation(void) {
    identity ca = authority(NULL, "CA"), leaver = issue(&ca);
    install_identity("keys", issue(&ca));
    install_certificate("trust", ca);
    add_list(ca, NULL, HOUR);
    install("lists");
    tally counts = {0};
    storewatch_openssl_hook hook = {configure, &counts, count_destroy};
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", "trust", "lists", &hook);
    SSL_SESSION *session = NULL;
    CHECK(visit(plain_client(&leaver, TLS1_3_VERSION), server, &session) == FULL);

    add_list(ca, &leaver, HOUR);
    install("lists");
    OK(reload(server.bundle));
    CHECK(visit(plain_client(&leaver, TLS1_3_VERSION), server, &session) == REVOKED);
    CHECK(visit_as(NULL, server) == FULL);
    SSL_SESSION_free(session);
    close_end(server);
    CHECK(counts.calls == 2 && counts.destroyed == 1);
}

static int demand_strong_keys(void *user_data, SSL_CTX *context,
                              const storewatch_generation *from) {
    (void)user_data, (void)from;
    SSL_CTX_set_security_level(context, 2);
    return STOREWATCH_OK;
}

static void what_openssl_will_not_load_is_refused_without_a_trace(void) {
    identity good = issue(NULL), renewed = issue(NULL);
    install_identity("keys", good);
    storewatch_openssl_hook hook = {.call = demand_strong_keys};
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", NULL, NULL, &hook);
    install_identity("keys", issue_for(NULL, EVP_RSA_gen(1024)));
    FAILS(REJECTED, reload(server.bundle));
    CHECK(serves(server, plain_client(NULL, 0), good));

    storewatch_bundle *weak = follow(server.reloader, "keys", NULL, NULL);
    storewatch_openssl *tls = NULL;
    FAILS(UNSUPPORTED, storewatch_openssl_new(weak, STOREWATCH_OPENSSL_SERVER, &hook, &tls));
    CHECK(contains(storewatch_last_error(), "key too small") && ERR_peek_error() == 0);
    ERR_raise(ERR_LIB_USER, 42);
    FAILS(UNSUPPORTED, storewatch_openssl_new(weak, STOREWATCH_OPENSSL_SERVER, &hook, &tls));
    OK(storewatch_openssl_new(server.bundle, STOREWATCH_OPENSSL_SERVER, NULL, &tls));
    SSL_free(storewatch_openssl_ssl_new(tls));
    CHECK(ERR_GET_REASON(ERR_get_error()) == 42 && ERR_peek_error() == 0);
    storewatch_openssl_free(tls);
    storewatch_bundle_free(weak);

    install_identity("keys", renewed);
    OK(reload(server.bundle));
    CHECK(serves(server, plain_client(NULL, 0), renewed));
    close_end(server);
}

static void a_client_follows_its_trust_store_and_lists(void) {
    identity ca = authority(NULL, "CA"), served = issue(&ca);
    install_identity("keys", served);
    install_identity("client", issue(&ca));
    install_certificate("trust", ca);
    add_list(ca, NULL, HOUR);
    install("lists");
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", "trust", NULL, NULL);
    end client = open_end(STOREWATCH_OPENSSL_CLIENT, "client", "trust", "lists", NULL);
    SSL_SESSION *session = NULL;
    CHECK(visit(storewatch_openssl_ssl_new(client.tls), server, &session) == FULL);
    CHECK(visit(storewatch_openssl_ssl_new(client.tls), server, &session) == RESUMED);

    add_list(ca, &served, HOUR);
    install("lists");
    OK(reload(client.bundle));
    CHECK(visit(storewatch_openssl_ssl_new(client.tls), server, &session) == REFUSED);
    CHECK(visit(storewatch_openssl_ssl_new(client.tls), server, NULL) == REVOKED);
    SSL_SESSION_free(session);

    install_certificate("trust", authority(NULL, "Other CA"));
    OK(reload(client.bundle));
    CHECK(visit(storewatch_openssl_ssl_new(client.tls), server, NULL) == REFUSED);
    close_end(client);
    close_end(server);
}

static outcome dial(const char *name, end client, end server) {
    SSL *connection = storewatch_openssl_ssl_new(client.tls);
    CHECK(SSL_set1_host(connection, name));
    return visit(connection, server, NULL);
}

static void a_client_checks_the_name_that_it_is_given(void) {
    identity ca = authority(NULL, "CA");
    install_certificate("trust", ca);
    end server = open_server(ca, NULL, NULL);
    end client = open_end(STOREWATCH_OPENSSL_CLIENT, NULL, "trust", NULL, NULL);
    CHECK(dial("localhost", client, server) == FULL);
    CHECK(dial("elsewhere", client, server) == REFUSED);
    close_end(client);
    close_end(server);
}

static void more_authorities_than_a_handshake_can_name_still_work(void) {
    for (int i = 0; i < 40; i++) {
        char name[2000];
        snprintf(name, sizeof name, "%01800d", i);
        add_certificate(authority(NULL, name));
    }
    identity ca = authority(NULL, "CA"), member = issue(&ca);
    install_certificate("trust", ca);
    end server = open_server(ca, "trust", NULL);
    CHECK(visit_as(&member, server) == FULL);
    close_end(server);
}

static int succeed_as_openssl_does(void *user_data, SSL_CTX *context,
                                   const storewatch_generation *generation) {
    (void)user_data, (void)context, (void)generation;
    return 1;
}

static void one_generation_becomes_a_context_and_bad_arguments_do_not(void) {
    end server = open_server(authority(NULL, "CA"), NULL, NULL);
    const storewatch_generation *generation = NULL;
    OK(storewatch_bundle_current(server.bundle, &generation));
    SSL_CTX *context = NULL;
    INVALID(storewatch_openssl_context_new(NULL, STOREWATCH_OPENSSL_CLIENT, &context));
    INVALID(storewatch_openssl_context_new(generation, 0, &context));
    OK(storewatch_openssl_context_new(generation, STOREWATCH_OPENSSL_SERVER, &context));
    storewatch_generation_release(generation);

    tally counts = {0};
    storewatch_openssl_hook hook = {NULL, &counts, count_destroy};
    storewatch_bundle *empty = follow(server.reloader, NULL, NULL, NULL);
    storewatch_openssl *tls = NULL;
    INVALID(storewatch_openssl_new(NULL, STOREWATCH_OPENSSL_SERVER, &hook, &tls));
    INVALID(storewatch_openssl_new(empty, STOREWATCH_OPENSSL_SERVER, &hook, &tls));
    INVALID(storewatch_openssl_new(empty, STOREWATCH_OPENSSL_CLIENT, &hook, &tls));
    INVALID(storewatch_openssl_new(server.bundle, STOREWATCH_OPENSSL_SERVER, &hook, NULL));
    OK(storewatch_bundle_close(server.bundle));
    FAILS(CLOSED, storewatch_openssl_new(server.bundle, STOREWATCH_OPENSSL_SERVER, &hook, &tls));
    hook.call = succeed_as_openssl_does;
    FAILS(REJECTED, storewatch_openssl_new(server.bundle, STOREWATCH_OPENSSL_SERVER, &hook, &tls));
    CHECK(contains(storewatch_last_error(), "neither 0"));
    CHECK(counts.destroyed == 6 && storewatch_openssl_ssl_new(tls) == NULL);
    storewatch_bundle_free(empty);
    close_end(server);

    CHECK(SSL_CTX_check_private_key(context) == 1);
    SSL_CTX_free(context);
}

void test_openssl(void) {
    RUN(a_listed_client_can_neither_connect_nor_resume);
    RUN(a_missing_or_lapsed_list_locks_nobody_out);
    RUN(an_intermediate_is_trusted_alone_until_it_is_listed);
    RUN(a_listed_authority_takes_the_trusted_ones_below_it_with_it);
    RUN(the_hosts_settings_apply_and_do_not_undo_revocation);
    RUN(what_openssl_will_not_load_is_refused_without_a_trace);
    RUN(a_client_follows_its_trust_store_and_lists);
    RUN(a_client_checks_the_name_that_it_is_given);
    RUN(more_authorities_than_a_handshake_can_name_still_work);
    RUN(one_generation_becomes_a_context_and_bad_arguments_do_not);
}
