/* A plug-in that uses the OpenSSL helper and cleans up after itself. See plugin_host.c. */

#include <storewatch_openssl.h>

int serve_and_stop(const char *key_store);

int serve_and_stop(const char *key_store) {
    storewatch_store keys = {.size = sizeof keys, .path = key_store};
    storewatch_bundle_options options = {.size = sizeof options, .name = "a", .key_store = &keys};
    storewatch_reloader *reloader = NULL;
    storewatch_bundle *bundle = NULL;
    storewatch_openssl *tls = NULL;
    int failed = storewatch_reloader_new(NULL, &reloader) ||
                 storewatch_bundle_register(reloader, &options, &bundle) ||
                 storewatch_openssl_new(bundle, STOREWATCH_OPENSSL_SERVER, NULL, &tls);
    storewatch_openssl_free(tls);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
    return failed;
}
