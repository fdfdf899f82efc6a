/* What surrounds the examples of docs/c.md. The script beside this file puts them in. */

#include "support.h"
#include <storewatch_openssl.h>
#include <unistd.h>

// BLOCK static int require_one_key
// BLOCK static int configure

static bool admits_a_client_without_a_certificate(SSL *server) {
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *client = SSL_new(context);
    bool admitted = handshake(client, server);
    SSL_free(client);
    SSL_CTX_free(context);
    return admitted;
}

static void the_first_server_serves(void) {
    // BLOCK storewatch_reloader_new(
    CHECK(admits_a_client_without_a_certificate(ssl));

    int fd = dup(STDIN_FILENO);
    // BLOCK storewatch_openssl_must_close
    CHECK(close(fd) == 0);
    storewatch_openssl_free(tls);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
}

static void the_folders_and_the_callback_and_the_hook_work_together(void) {
    storewatch_reloader *reloader = new_manual_reloader();
    storewatch_bundle *bundle = NULL;
    storewatch_openssl *tls = NULL;
    // BLOCK STOREWATCH_SYSTEM_ROOTS
    // BLOCK options.validate
    OK(storewatch_bundle_register(reloader, &options, &bundle));
    // BLOCK storewatch_openssl_hook hook
    CHECK(admits_a_client_without_a_certificate(storewatch_openssl_ssl_new(tls)));

    install_identity("etc/tls/second.pem", issue(NULL));
    FAILS(REJECTED, reload(bundle));
    CHECK(unlink("etc/tls/second.pem") == 0);
    storewatch_openssl_free(tls);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
}

int main(void) {
    RUN(the_first_server_serves);
    RUN(the_folders_and_the_callback_and_the_hook_work_together);
    return 0;
}
