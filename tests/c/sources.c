/* Stores that are folders, or that have several sources. */

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "peers.h"
#include "suites.h"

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
    RUN(the_systems_roots_and_ours_are_one_trust_store);
}
