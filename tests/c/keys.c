/* Which key and which chain the OpenSSL helper serves. */

#include "peers.h"
#include "suites.h"

static SSL *client_that_supports(const char *signatures) {
    SSL *client = plain_client(NULL, 0);
    CHECK(SSL_set1_sigalgs_list(client, signatures));
    return client;
}

static void of_several_keys_a_client_is_served_the_first_that_it_supports(void) {
    identity ca = authority(NULL, "CA"), first = issue(&ca);
    identity edwards = issue_for(&ca, EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"));
    add_key_and_certificate(first);
    add_key_and_certificate(edwards);
    install_identity("keys", issue(&ca));
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", NULL, NULL, NULL);
    CHECK(serves(server, client_that_supports("ECDSA+SHA256"), first));
    CHECK(serves(server, client_that_supports("ed25519"), edwards));
    close_end(server);
}

static SSL *asking_for(const char *name, SSL *client) {
    CHECK(SSL_set_tlsext_host_name(client, name));
    return client;
}

static void the_key_with_the_clients_server_name_is_served(void) {
    identity ca = authority(NULL, "CA"), first = issue_named(&ca, "DNS:a.test.example");
    identity wildcard = issue_named(&ca, "DNS:*.test.example"),
             exact = issue_named(&ca, "DNS:b.test.example");
    identity late = issue_named(&ca, "DNS:c.test.example");
    add_key_and_certificate(first);
    add_key_and_certificate(wildcard);
    install_identity("keys", exact);
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", NULL, NULL, NULL);
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        CHECK(serves(server, asking_for("B.test.example", plain_client(NULL, version)), exact));
        CHECK(serves(server, asking_for("a.test.example", plain_client(NULL, version)), first));
        CHECK(serves(server, asking_for("c.test.example", plain_client(NULL, version)), wildcard));
        CHECK(serves(server, asking_for("c.b.test.example", plain_client(NULL, version)), first));
        CHECK(serves(server, plain_client(NULL, version), first));
    }

    add_key_and_certificate(first);
    install_identity("keys", late);
    OK(reload(server.bundle));
    CHECK(serves(server, asking_for("c.test.example", plain_client(NULL, 0)), late));
    close_end(server);
}

static void a_key_with_the_name_is_passed_over_if_the_client_cannot_use_it(void) {
    identity ca = authority(NULL, "CA"), first = issue_named(&ca, "DNS:a.test.example");
    identity edwards = issue_for(&ca, EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"));
    add_extension(edwards, NID_subject_alt_name, "DNS:b.test.example");
    sign_again(edwards, ca);
    add_key_and_certificate(first);
    install_identity("keys", edwards);
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", NULL, NULL, NULL);
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        SSL *both = client_that_supports("ECDSA+SHA256:ed25519");
        SSL *one = client_that_supports("ECDSA+SHA256");
        CHECK(SSL_set_max_proto_version(both, version) && SSL_set_max_proto_version(one, version));
        CHECK(serves(server, asking_for("b.test.example", both), edwards));
        CHECK(serves(server, asking_for("b.test.example", one), first));
    }
    close_end(server);
}

static void the_common_name_counts_only_without_host_names(void) {
    identity first = issue_named(NULL, "DNS:a.test.example"), localhost = issue(NULL);
    add_key_and_certificate(first);
    install_identity("keys", localhost);
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", NULL, NULL, NULL);
    CHECK(serves(server, asking_for("localhost", plain_client(NULL, 0)), localhost));
    close_end(server);
}

static void each_side_shows_the_key_with_its_own_usage(void) {
    const char *usages[] = {"clientAuth", "serverAuth"};
    identity ca = authority(NULL, "CA");
    install_certificate("trust", ca);
    for (int first = 0; first < 2; first++) {
        identity both[] = {issue(&ca), issue(&ca)};
        for (int i = 0; i < 2; i++) {
            add_extension(both[i], NID_ext_key_usage, usages[(first + i) % 2]);
            sign_again(both[i], ca);
        }
        add_key_and_certificate(both[0]);
        install_identity("keys", both[1]);
        end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", "trust", NULL, NULL);
        end client = open_end(STOREWATCH_OPENSSL_CLIENT, "keys", "trust", NULL, NULL);
        CHECK(visit(storewatch_openssl_ssl_new(client.tls), server, NULL) == FULL);
        close_end(client);
        close_end(server);
    }
}

static int keep_the_default(SSL *connection, void *argument) {
    (void)connection, (void)argument;
    return 1;
}

static int choose_for_itself(void *user_data, SSL_CTX *context, const storewatch_generation *from) {
    (void)user_data, (void)from;
    SSL_CTX_set_cert_cb(context, keep_the_default, NULL);
    return STOREWATCH_OK;
}

static void a_host_with_a_certificate_callback_keeps_its_choice(void) {
    identity first = issue_named(NULL, "DNS:a.test.example");
    add_key_and_certificate(first);
    install_identity("keys", issue_named(NULL, "DNS:b.test.example"));
    storewatch_openssl_hook hook = {.call = choose_for_itself};
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", NULL, NULL, &hook);
    CHECK(serves(server, asking_for("b.test.example", plain_client(NULL, 0)), first));
    close_end(server);
}

static void a_lone_leaf_is_sent_with_its_intermediate_from_the_trust_store(void) {
    identity root = authority(NULL, "Root"), team = authority(&root, "Team");
    install_identity("keys", issue(&team));
    add_certificate(team);
    install_certificate("trust", root);
    install_identity("client", issue(&root));
    install_certificate("root", root);
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "keys", "trust", NULL, NULL);
    end client = open_end(STOREWATCH_OPENSSL_CLIENT, "client", "root", NULL, NULL);
    CHECK(visit(storewatch_openssl_ssl_new(client.tls), server, NULL) == FULL);
    close_end(client);
    close_end(server);
}

void test_keys(void) {
    RUN(of_several_keys_a_client_is_served_the_first_that_it_supports);
    RUN(the_key_with_the_clients_server_name_is_served);
    RUN(a_key_with_the_name_is_passed_over_if_the_client_cannot_use_it);
    RUN(the_common_name_counts_only_without_host_names);
    RUN(each_side_shows_the_key_with_its_own_usage);
    RUN(a_host_with_a_certificate_callback_keeps_its_choice);
    RUN(a_lone_leaf_is_sent_with_its_intermediate_from_the_trust_store);
}
