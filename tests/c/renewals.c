/* Renewals that would break clients, the forced reload, last good copies and expiry. */

#include <time.h>

#include <openssl/core_names.h>

#include "peers.h"
#include "suites.h"

enum { DAY = 24 * HOUR };

static identity with_usage(identity ca, const char *usage) {
    identity made = issue(&ca);
    add_extension(made, NID_ext_key_usage, usage);
    sign_again(made, ca);
    return made;
}

static void install_chain(const char *path, identity leaf, identity issuer) {
    add_key_and_certificate(leaf);
    install_certificate(path, issuer);
}

static end open_with(storewatch_bundle_options options, const char *trust) {
    storewatch_store keys = {.size = sizeof keys, .path = "keys"};
    storewatch_store authorities = {.size = sizeof authorities, .path = trust};
    options.size = sizeof options;
    options.name = "server";
    options.key_store = &keys;
    options.trust_store = trust != NULL ? &authorities : NULL;
    end it = {.reloader = new_manual_reloader()};
    OK(storewatch_bundle_register(it.reloader, &options, &it.bundle));
    OK(storewatch_openssl_new(it.bundle, STOREWATCH_OPENSSL_SERVER, NULL, &it.tls));
    return it;
}

static storewatch_status status_of(const storewatch_bundle *bundle) {
    storewatch_status *status = NULL;
    OK(storewatch_bundle_status(bundle, &status));
    storewatch_status copy = *status;
    storewatch_status_free(status);
    copy.last_error_message = copy.last_good_error_message = NULL;
    copy.served = copy.on_disk = NULL;
    copy.peers = NULL;
    return copy;
}

static EVP_PKEY *key_with_explicit_curve(void) {
    EVP_PKEY *key = EVP_EC_gen("P-256");
    CHECK(EVP_PKEY_set_utf8_string_param(key, OSSL_PKEY_PARAM_EC_ENCODING, "explicit"));
    return key;
}

static void a_key_that_no_ordinary_client_can_use_is_refused(void) {
    identity ca = authority(NULL, "CA"), good = issue(&ca);
    install_chain("keys", good, ca);
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", NULL, NULL, NULL);
    EVP_PKEY *keys[] = {EVP_EC_gen("secp256k1"), EVP_EC_gen("brainpoolP256r1"), EVP_EC_gen("P-224"),
                        EVP_RSA_gen(512), key_with_explicit_curve()};
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        install_chain("keys", issue_for(&ca, keys[i]), ca);
        FAILS(UNSAFE_RENEWAL, reload(server.bundle));
        CHECK(serves(server, plain_client(NULL, 0), good));
    }
    close_end(server);
}

static void a_new_kind_of_key_that_works_is_served(void) {
    identity ca = authority(NULL, "CA");
    end server = open_server(ca, NULL, NULL);
    EVP_PKEY *keys[] = {EVP_EC_gen("P-384"), EVP_RSA_gen(2048),
                        EVP_PKEY_Q_keygen(NULL, NULL, "ED25519")};
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        identity renewed = issue_for(&ca, keys[i]);
        install_chain("keys", renewed, ca);
        OK(reload(server.bundle));
        CHECK(serves(server, plain_client(NULL, 0), renewed));
    }
    close_end(server);
}

static int fail_the_test(SSL *connection, int *alert, void *argument) {
    (void)connection, (void)alert, (void)argument;
    fail_check("the host's callback sees only real clients", __FILE__, __LINE__);
}

static int only_ecdsa(void *user_data, SSL_CTX *context, const storewatch_generation *generation) {
    (void)user_data, (void)generation;
    SSL_CTX_set_client_hello_cb(context, fail_the_test, NULL);
    CHECK(SSL_CTX_set_max_proto_version(context, TLS1_2_VERSION));
    CHECK(SSL_CTX_set_cipher_list(context, "ECDHE-ECDSA-AES128-GCM-SHA256"));
    return STOREWATCH_OK;
}

static void a_key_that_the_hosts_cipher_suites_do_not_suit_is_refused_unless_forced(void) {
    install_identity("keys", issue(NULL));
    storewatch_openssl_hook hook = {.call = only_ecdsa};
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", NULL, NULL, &hook);
    install_identity("keys", issue_for(NULL, EVP_RSA_gen(2048)));
    FAILS(REJECTED, reload(server.bundle));
    OK(storewatch_bundle_force_reload(server.bundle, NULL));
    CHECK(status_of(server.bundle).generation == 2);
    close_end(server);
}

static int note_force(void *user_data, const storewatch_generation *candidate) {
    *(atomic_bool *)user_data = storewatch_generation_is_forced(candidate);
    return STOREWATCH_OK;
}

static void a_forced_reload_takes_such_a_key_and_then_nothing_is_left_to_guard(void) {
    identity ca = authority(NULL, "CA");
    end server = open_server(ca, NULL, NULL);
    atomic_bool was_forced = false;
    storewatch_generation_callback check = {note_force, &was_forced, NULL};
    OK(storewatch_bundle_validate(server.bundle, check, NULL));
    install_chain("keys", issue_for(&ca, EVP_EC_gen("secp256k1")), ca);
    FAILS(UNSAFE_RENEWAL, reload(server.bundle));
    OK(storewatch_bundle_force_reload(server.bundle, NULL));
    CHECK(was_forced && status_of(server.bundle).generation == 2);
    CHECK(visit_as(NULL, server) == REFUSED);

    install_chain("keys", issue_for(&ca, EVP_EC_gen("brainpoolP256r1")), ca);
    OK(reload(server.bundle));
    CHECK(!was_forced);
    close_end(server);
}

static void a_server_keeps_its_usage_and_may_lose_the_clients(void) {
    identity ca = authority(NULL, "CA"), both = with_usage(ca, "serverAuth,clientAuth");
    identity server_only = with_usage(ca, "serverAuth");
    install_identity("keys", both);
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", NULL, NULL, NULL);
    install_identity("keys", with_usage(ca, "clientAuth"));
    FAILS(UNSAFE_RENEWAL, reload(server.bundle));
    CHECK(serves(server, plain_client(NULL, 0), both));
    install_identity("keys", server_only);
    OK(reload(server.bundle));
    CHECK(serves(server, plain_client(NULL, 0), server_only));
    close_end(server);
}

static void a_client_keeps_its_usage_once_a_server_has_asked_for_it(void) {
    for (int is_asked = 0; is_asked <= 1; is_asked++) {
        identity ca = authority(NULL, "CA");
        install_certificate("trust", ca);
        install_identity("client", with_usage(ca, "serverAuth,clientAuth"));
        end server = open_server(ca, is_asked ? "trust" : NULL, NULL);
        end client = open_end(STOREWATCH_OPENSSL_CLIENT, "client", "trust", NULL, NULL);
        CHECK(visit(storewatch_openssl_ssl_new(client.tls), server, NULL) == FULL);

        install_identity("client", with_usage(ca, "serverAuth"));
        CHECK(reload(client.bundle) ==
              (is_asked ? STOREWATCH_ERROR_UNSAFE_RENEWAL : STOREWATCH_OK));
        CHECK(visit(storewatch_openssl_ssl_new(client.tls), server, NULL) == FULL);
        close_end(client);
        close_end(server);
    }
}

static void a_strict_bundle_refuses_a_lost_intermediate_or_name_unless_forced(void) {
    identity root = authority(NULL, "Root"), team = authority(&root, "Team");
    identity good = issue_named(&team, "DNS:a.example"),
             other = issue_named(&team, "DNS:b.example");
    install_chain("keys", good, team);
    end server = open_with((storewatch_bundle_options){.flags = STOREWATCH_STRICT}, NULL);
    install_identity("keys", issue_named(&team, "DNS:a.example"));
    FAILS(UNSAFE_RENEWAL, reload(server.bundle));
    CHECK(serves(server, plain_client(NULL, 0), good));
    install_chain("keys", other, team);
    FAILS(UNSAFE_RENEWAL, reload(server.bundle));
    CHECK(serves(server, plain_client(NULL, 0), good));

    OK(storewatch_reloader_force_reload(server.reloader, NULL));
    CHECK(serves(server, plain_client(NULL, 0), other));
    close_end(server);
}

static void what_is_required_outright_holds_even_when_forced(void) {
    identity ca = authority(NULL, "CA"), stranger = authority(NULL, "Stranger");
    const char *both = "DNS:a.example,DNS:b.example", *names[] = {"a.example", "b.example", NULL};
    identity server_only = issue_named(&ca, both);
    add_extension(server_only, NID_ext_key_usage, "serverAuth");
    sign_again(server_only, ca);
    install_identity("keys", issue_named(&ca, both));
    install_certificate("trust", ca);
    end server = open_with((storewatch_bundle_options){.flags = STOREWATCH_REQUIRE_VERIFIED_CHAIN,
                                                       .required_names = names,
                                                       .required_usage = STOREWATCH_USAGE_CLIENT},
                           "trust");
    const identity misses[] = {issue_named(&ca, "DNS:a.example"), server_only,
                               issue_named(&stranger, both)};
    for (size_t i = 0; i < sizeof misses / sizeof misses[0]; i++) {
        install_identity("keys", misses[i]);
        OK(storewatch_bundle_force_reload(server.bundle, NULL));
        CHECK(status_of(server.bundle).generation == 1);
        FAILS(UNMET_REQUIREMENT, status_of(server.bundle).last_error);
    }
    install_identity("keys", issue_named(&ca, both));
    OK(reload(server.bundle));

    storewatch_bundle_options odd = {.size = sizeof odd, .name = "odd", .required_usage = 4};
    INVALID(storewatch_bundle_register(server.reloader, &odd, NULL));
    close_end(server);
}

static void a_server_restarts_on_its_last_good_copy(void) {
    identity ca = authority(NULL, "CA"), good = issue(&ca);
    install_identity("keys", good);
    const storewatch_bundle_options options = {.last_good_dir = "last-good",
                                               .plays = STOREWATCH_USAGE_SERVER};
    end server = open_with(options, NULL);
    EVENTUALLY(exists("last-good/*.bak"));
    close_end(server);

    install_text("keys", "junk");
    for (int restart = 0; restart < 2; restart++) {
        server = open_with(options, NULL);
        CHECK(serves(server, plain_client(NULL, 0), good));
        CHECK(!status_of(server.bundle).in_sync && status_of(server.bundle).last_good_error == 0);
        close_end(server);
        install_identity("keys", with_usage(ca, "clientAuth"));
    }

    install_identity("keys", good);
    server = open_with((storewatch_bundle_options){.last_good_dir = "keys/no-folder"}, NULL);
    EVENTUALLY(status_of(server.bundle).last_good_error != STOREWATCH_OK);
    close_end(server);
}

static identity lasting(identity who, identity issuer, long days) {
    X509_gmtime_adj(X509_getm_notAfter(who.certificate), days * DAY + HOUR);
    sign_again(who, issuer);
    return who;
}

static uint64_t days_until(uint64_t since_1970_ms) {
    return (since_1970_ms / 1000 - (uint64_t)time(NULL)) / DAY;
}

static void the_status_has_the_expiry_of_the_chain_the_authorities_in_use_and_the_lists(void) {
    identity root = authority(NULL, "Root"), partner = authority(NULL, "Partner");
    identity team = lasting(authority(&root, "Team"), root, 1), guest = issue(&partner);
    install_chain("keys", issue(&team), team);
    add_certificate(lasting(root, root, 80));
    install_certificate("trust", lasting(partner, partner, 5));
    add_list(root, NULL, 3 * DAY + HOUR);
    install("lists");
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", "trust", "lists", NULL);
    storewatch_status status = status_of(server.bundle);
    CHECK(days_until(status.chain_expiry_ms) == 1 && days_until(status.next_list_update_ms) == 3);
    CHECK(days_until(status.authority_expiry_ms) == 80);

    CHECK(visit_as(&guest, server) == FULL);
    CHECK(days_until(status_of(server.bundle).authority_expiry_ms) == 5);
    close_end(server);
}

void test_renewals(void) {
    RUN(a_key_that_no_ordinary_client_can_use_is_refused);
    RUN(a_new_kind_of_key_that_works_is_served);
    RUN(a_key_that_the_hosts_cipher_suites_do_not_suit_is_refused_unless_forced);
    RUN(a_forced_reload_takes_such_a_key_and_then_nothing_is_left_to_guard);
    RUN(a_server_keeps_its_usage_and_may_lose_the_clients);
    RUN(a_client_keeps_its_usage_once_a_server_has_asked_for_it);
    RUN(a_strict_bundle_refuses_a_lost_intermediate_or_name_unless_forced);
    RUN(what_is_required_outright_holds_even_when_forced);
    RUN(a_server_restarts_on_its_last_good_copy);
    RUN(the_status_has_the_expiry_of_the_chain_the_authorities_in_use_and_the_lists);
}
