/* Stores that are folders, or that have several sources. */

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "peers.h"
#include "suites.h"

static void a_folder_is_served_as_its_files_come_and_go(void) {
    identity ca = authority(NULL, "CA"), other = authority(NULL, "Other CA");
    identity served = issue(&ca), member = issue(&ca), guest = issue(&other);
    CHECK(mkdir("secret", 0700) == 0);
    install_identity("secret/tls.pem", served);
    install_certificate("secret/ca.crt", ca);
    end server = open_end(STOREWATCH_OPENSSL_SERVER, "secret", "secret", NULL, NULL);
    CHECK(serves(server, plain_client(&member, 0), served) && visit_as(&guest, server) == REFUSED);

    install_certificate("secret/other.crt", other);
    add_list(ca, &member, HOUR);
    install("secret/ca.crl");
    OK(reload(server.bundle));
    CHECK(visit_as(&guest, server) == FULL && visit_as(&member, server) == REVOKED);

    CHECK(unlink("secret/other.crt") == 0);
    OK(reload(server.bundle));
    CHECK(visit_as(&guest, server) == REFUSED);
    close_end(server);
}

static void the_systems_roots_and_ours_are_one_trust_store(void) {
    identity public_ca = authority(NULL, "Public"), company = authority(NULL, "Company");
    identity outsider = issue(&public_ca), member = issue(&company);
    install_identity("keys", issue(&company));
    install_certificate("system", public_ca);
    install_certificate("company", company);
    CHECK(setenv("SSL_CERT_FILE", "system", 1) == 0 && unsetenv("SSL_CERT_DIR") == 0);
    storewatch_store keys = {.size = sizeof keys, .path = "keys"};
    storewatch_store ours = {.size = sizeof ours, .path = "company"};
    storewatch_store trust = {
        .size = sizeof trust, .flags = STOREWATCH_SYSTEM_ROOTS, .next = &ours};
    storewatch_bundle_options options = {
        .size = sizeof options, .name = "a", .key_store = &keys, .trust_store = &trust};
    end server = {.reloader = new_manual_reloader()};
    OK(storewatch_bundle_register(server.reloader, &options, &server.bundle));
    OK(storewatch_openssl_new(server.bundle, STOREWATCH_OPENSSL_SERVER, NULL, &server.tls));
    CHECK(visit_as(&outsider, server) == FULL && visit_as(&member, server) == FULL);

    install_certificate("system", authority(NULL, "Newer"));
    OK(reload(server.bundle));
    CHECK(visit_as(&outsider, server) == REFUSED && visit_as(&member, server) == FULL);

    ours.next = &trust;
    options.name = "b";
    INVALID(storewatch_bundle_register(server.reloader, &options, NULL));
    CHECK(contains(storewatch_last_error(), "circle"));
    close_end(server);
}

void test_sources(void) {
    RUN(a_folder_is_served_as_its_files_come_and_go);
    RUN(the_systems_roots_and_ours_are_one_trust_store);
}
