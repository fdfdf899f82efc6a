/* The record of peers, cutting off, handovers and metrics. */

#include <string.h>
#include <time.h>

#include "peers.h"
#include "suites.h"

static storewatch_status *status_of(const storewatch_bundle *bundle) {
    storewatch_status *status = NULL;
    OK(storewatch_bundle_status(bundle, &status));
    return status;
}

static uint64_t open_connections(end it) {
    storewatch_status *status = status_of(it.bundle);
    uint64_t count = 0;
    for (const storewatch_authority_peers *each = status->peers->authorities; each != NULL;
         each = each->next) {
        count += each->open_connections;
    }
    storewatch_status_free(status);
    return count;
}

/* On the files "keys", "trust" and "lists", which it writes but for the second. */
static end open_cutting_off(storewatch_openssl_side side, identity ca,
                            const storewatch_openssl_hook *hook) {
    install_identity("keys", issue(&ca));
    add_list(ca, NULL, HOUR);
    install("lists");
    end it = {.reloader = new_manual_reloader()};
    it.bundle = follow_with(it.reloader, "keys", "trust", "lists", STOREWATCH_DISCONNECT);
    OK(storewatch_openssl_new(it.bundle, side, hook, &it.tls));
    return it;
}

static SSL *client_below(identity issuer, identity who, int version) {
    SSL *client = plain_client(&who, version);
    CHECK(SSL_add1_chain_cert(client, issuer.certificate));
    return client;
}

/* Frees `client`, and gives the server's end. `*session` is offered, and then replaced. */
static SSL *admit(SSL *client, SSL *accepted, SSL_SESSION **session) {
    if (session != NULL) {
        SSL_set_session(client, *session);
    }
    CHECK(handshake(client, accepted));
    if (session != NULL) {
        CHECK(SSL_session_reused(accepted) == (*session != NULL));
        SSL_SESSION_free(*session);
        *session = SSL_get1_session(client);
    }
    SSL_free(client);
    return accepted;
}

static SSL *next(end it) {
    return storewatch_openssl_ssl_new(it.tls);
}

static void resumed_sessions_count_under_their_authority_until_they_are_freed(void) {
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        identity root = authority(NULL, "Root"), team = authority(&root, "Team");
        identity member = issue(&team), other = authority(NULL, "Other");
        install_certificate("trust", root);
        end server = open_server(other, "trust", NULL);
        SSL_SESSION *session = NULL;
        SSL *full = admit(client_below(team, member, version), next(server), &session);
        SSL *resumed = admit(client_below(team, member, version), next(server), &session);
        CHECK(visit_as(&other, server) == REFUSED);

        install_certificate("trust", other);
        OK(reload(server.bundle));
        storewatch_status *status = status_of(server.bundle);
        const storewatch_authority_peers *row = status->peers->authorities;
        CHECK(row->next == NULL && !row->is_trusted && row->open_connections == 2);
        CHECK(is_certificate_of(root, row->certificate->der));
        CHECK(strcmp(row->intermediates->subject, "CN=Team") == 0);
        CHECK(row->certificates->next == NULL && row->certificates->open_connections == 2);
        CHECK(is_certificate_of(member, row->certificates->chain->der));
        CHECK(row->last_seen_ms >= status->peers->watching_since_ms);
        CHECK(status->peers->unadmitted_connections == 2 && status->peers->disconnected == 0);
        storewatch_status_free(status);

        SSL_free(full);
        CHECK(open_connections(server) == 1);
        close_end(server);
        SSL_free(resumed);
        SSL_SESSION_free(session);
    }
}

static void count_handshakes(const SSL *connection, int event, int value) {
    (void)value;
    tally *counts = SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection));
    counts->calls += event == SSL_CB_HANDSHAKE_DONE;
}

static int watch_handshakes(void *user_data, SSL_CTX *context, const storewatch_generation *from) {
    (void)from;
    SSL_CTX_set_app_data(context, user_data);
    SSL_CTX_set_info_callback(context, count_handshakes);
    return STOREWATCH_OK;
}

static void a_revoked_client_is_cut_off_at_once_and_its_neighbour_is_not(void) {
    identity ca = authority(NULL, "CA"), team = authority(&ca, "Team");
    identity leaked = issue(&team), neighbour = issue(&team);
    install_certificate("trust", ca);
    tally handshakes = {0};
    storewatch_openssl_hook hook = {watch_handshakes, &handshakes, NULL};
    end server = open_cutting_off(STOREWATCH_OPENSSL_SERVER, ca, &hook);
    SSL_SESSION *session = NULL;
    SSL *cut[] = {next(server), next(server), next(server)}, *kept = next(server);
    /* This takes the place of the helper's callback. */
    SSL_set_info_callback(cut[2], count_handshakes);
    for (int i = 0; i < 3; i++) {
        CHECK(!storewatch_openssl_must_close(server.tls, cut[i]));
        admit(client_below(team, leaked, TLS1_2_VERSION), cut[i], &session);
    }
    admit(client_below(team, neighbour, 0), kept, NULL);
    CHECK(handshakes.calls == 4 && !storewatch_openssl_must_close(server.tls, cut[0]));

    add_list(team, &leaked, HOUR);
    add_list(ca, NULL, HOUR);
    install("lists");
    OK(reload(server.bundle));
    for (int i = 0; i < 3; i++) {
        CHECK(storewatch_openssl_must_close(server.tls, cut[i]));
        SSL_free(cut[i]);
    }
    CHECK(!storewatch_openssl_must_close(server.tls, kept));
    CHECK(!storewatch_openssl_must_close(server.tls, NULL));
    storewatch_status *status = status_of(server.bundle);
    CHECK(status->peers->disconnected == 3 && status->peers->unadmitted_connections == 0);
    storewatch_status_free(status);
    SSL_free(kept);
    SSL_SESSION_free(session);
    close_end(server);
}

static void a_client_cuts_off_a_server_whose_authority_is_removed(void) {
    identity ca = authority(NULL, "CA"), old = authority(NULL, "Old");
    end server = open_server(old, NULL, NULL);
    add_certificate(old);
    install_certificate("trust", ca);
    end client = open_cutting_off(STOREWATCH_OPENSSL_CLIENT, ca, NULL);
    SSL *dialled = next(client), *accepted = next(server);
    CHECK(handshake(dialled, accepted) && !storewatch_openssl_must_close(client.tls, dialled));
    CHECK(open_connections(client) == 1 && open_connections(server) == 0);

    install_certificate("trust", ca);
    OK(reload(client.bundle));
    EVENTUALLY(storewatch_openssl_must_close(client.tls, dialled));
    SSL_free(dialled);
    SSL_free(accepted);
    close_end(client);
    close_end(server);
}

static void a_connection_that_is_cleared_or_copied_counts_once(void) {
    identity ca = authority(NULL, "CA"), member = issue(&ca);
    install_certificate("trust", ca);
    end server = open_server(ca, "trust", NULL);
    SSL *accepted = admit(plain_client(&member, 0), next(server), NULL);
    CHECK(SSL_clear(accepted));
    SSL *copy = SSL_dup(accepted);
    CHECK(copy != NULL && copy != accepted);
    SSL_free(copy);
    CHECK(open_connections(server) == 1);

    SSL_set_verify(accepted, SSL_VERIFY_PEER, NULL);
    admit(plain_client(NULL, 0), accepted, NULL);
    CHECK(open_connections(server) == 0);
    SSL_free(accepted);
    close_end(server);
}

static int let_anyone_in(int verdict, X509_STORE_CTX *check) {
    (void)verdict, (void)check;
    return 1;
}

static int be_lenient(void *user_data, SSL_CTX *context, const storewatch_generation *generation) {
    (void)user_data, (void)generation;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, let_anyone_in);
    return STOREWATCH_OK;
}

static void peers_for_whom_the_host_makes_an_exception_are_left_to_it(void) {
    identity ca = authority(NULL, "CA"), stranger = issue(NULL), revoked = issue(&ca);
    install_certificate("trust", ca);
    storewatch_openssl_hook hook = {be_lenient, NULL, NULL};
    end server = open_cutting_off(STOREWATCH_OPENSSL_SERVER, ca, &hook);
    add_list(ca, &revoked, HOUR);
    install("lists");
    OK(reload(server.bundle));
    for (int i = 0; i < 2; i++) {
        const identity *who = i == 0 ? &stranger : &revoked;
        SSL_SESSION *session = NULL;
        SSL *accepted = admit(plain_client(who, 0), next(server), &session);
        CHECK(!storewatch_openssl_must_close(server.tls, accepted));
        CHECK(open_connections(server) == 0);
        CHECK(visit(plain_client(who, 0), server, &session) == FULL);
        SSL_free(accepted);
        SSL_SESSION_free(session);
    }
    close_end(server);
}

static void another_tls_library_records_its_peers_and_asks_about_them(void) {
    identity ca = authority(NULL, "CA"), member = issue(&ca);
    install_certificate("trust", ca);
    storewatch_reloader *reloader = new_manual_reloader();
    storewatch_bundle *bundle = follow(reloader, NULL, "trust", NULL);
    unsigned char *der = NULL;
    const size_t length = (size_t)i2d_X509(member.certificate, &der);
    const storewatch_bytes chain = {der, length}, cut_short = {der, length - 1};
    const storewatch_generation *first = NULL;
    storewatch_peer *peer = NULL, *anonymous = NULL;
    uint64_t until_ms = 0;
    OK(storewatch_bundle_current(bundle, &first));
    OK(storewatch_bundle_record_peer(bundle, &chain, 1, &peer));
    OK(storewatch_bundle_record_peer(bundle, NULL, 0, &anonymous));
    OK(storewatch_peer_check(peer, &until_ms));
    CHECK(ASN1_TIME_cmp_time_t(X509_get0_notAfter(member.certificate), (time_t)(until_ms / 1000)) ==
          0);

    install_certificate("trust", authority(NULL, "New"));
    OK(reload(bundle));
    FAILS(REJECTED, storewatch_peer_check(peer, NULL));
    CHECK(contains(storewatch_last_error(), "CN=localhost") && !storewatch_peer_must_close(peer));
    OK(storewatch_peer_check(anonymous, NULL));
    OK(storewatch_generation_check_peer(first, &chain, 1, NULL));
    FAILS(REJECTED, storewatch_generation_check_peer(first, &cut_short, 1, NULL));

    INVALID(storewatch_bundle_record_peer(NULL, &chain, 1, &peer));
    INVALID(storewatch_bundle_record_peer(bundle, NULL, 1, &peer));
    INVALID(storewatch_bundle_record_peer(bundle, &chain, 1, NULL));
    INVALID(storewatch_generation_check_peer(NULL, &chain, 1, NULL));
    INVALID(storewatch_peer_check(NULL, NULL));
    CHECK(!storewatch_peer_must_close(NULL));
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
    storewatch_generation_release(first);
    storewatch_peer_free(peer);
    storewatch_peer_free(anonymous);
    storewatch_peer_free(NULL);
    OPENSSL_free(der);
}

static void a_handover_admits_both_authorities_and_shows_in_the_status_and_the_metrics(void) {
    identity old = authority(NULL, "Old"), served = issue(&old), stayer = issue(&old);
    identity new = authority(NULL, "New"), waiting = issue(&new), early = issue(&new);
    install_identity("keys", served);
    install_certificate("trust", old);
    storewatch_store keys = {.size = sizeof keys, .path = "keys"};
    storewatch_store trust = {.size = sizeof trust, .path = "trust"};
    storewatch_bundle_options options = {.size = sizeof options,
                                         .name = "node",
                                         .key_store = &keys,
                                         .trust_store = &trust,
                                         .handover_ms = 2000 * HOUR};
    end server = {.reloader = new_manual_reloader()};
    OK(storewatch_bundle_register(server.reloader, &options, &server.bundle));
    OK(storewatch_openssl_new(server.bundle, STOREWATCH_OPENSSL_SERVER, NULL, &server.tls));

    install_identity("keys", waiting);
    install_certificate("trust", new);
    OK(reload(server.bundle));
    CHECK(serves(server, plain_client(&stayer, 0), served));
    CHECK(serves(server, plain_client(&early, 0), served));
    storewatch_status *status = status_of(server.bundle);
    CHECK(status->handover_next_step == STOREWATCH_HANDOVER_SERVE_KEY && !status->in_sync);
    CHECK((status->handover_due_ms / 1000 - (uint64_t)time(NULL) + HOUR / 2) / HOUR == 1);
    CHECK(is_certificate_of(served, status->served->leaves->der));
    CHECK(status->served->authorities->next != NULL && status->on_disk->authorities->next == NULL);
    CHECK(strcmp(status->on_disk->leaves->issuer, "CN=New") == 0);
    storewatch_status_free(status);

    char *text = NULL;
    INVALID(storewatch_reloader_prometheus_text(server.reloader, NULL, &text));
    OK(storewatch_reloader_prometheus_text(server.reloader, "app", &text));
    CHECK(contains(text, "\nstorewatch_bundle_handover{reloader=\"app\",bundle=\"node\"} 1\n"));
    CHECK(contains(text, "subject=\"CN=Old\"") && !contains(text, "localhost"));
    storewatch_text_free(text);

    OK(storewatch_bundle_force_reload(server.bundle, NULL));
    CHECK(serves(server, plain_client(&early, 0), waiting) && visit_as(&stayer, server) == REFUSED);
    status = status_of(server.bundle);
    CHECK(status->handover_next_step == STOREWATCH_HANDOVER_NONE && status->on_disk == NULL);
    storewatch_status_free(status);
    close_end(server);
}

void test_admission(void) {
    RUN(resumed_sessions_count_under_their_authority_until_they_are_freed);
    RUN(a_revoked_client_is_cut_off_at_once_and_its_neighbour_is_not);
    RUN(a_client_cuts_off_a_server_whose_authority_is_removed);
    RUN(a_connection_that_is_cleared_or_copied_counts_once);
    RUN(peers_for_whom_the_host_makes_an_exception_are_left_to_it);
    RUN(another_tls_library_records_its_peers_and_asks_about_them);
    RUN(a_handover_admits_both_authorities_and_shows_in_the_status_and_the_metrics);
}
