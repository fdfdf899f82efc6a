/*
 * A TLS server on loopback that follows its stores, and greets each client with one byte.
 *
 * It reads KEY_STORE, and where they are set KEY_FILE, STORE_PASSWORD, TRUST_STORE and
 * REVOCATION_LIST. With a trust store, clients need a certificate. SIGTERM ends it.
 */

#define _POSIX_C_SOURCE 200809L

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include <storewatch_openssl.h>

static volatile sig_atomic_t listener = -1;
static volatile sig_atomic_t is_stopping = 0;

static void stop(int signal_number) {
    (void)signal_number;
    is_stopping = 1;
    shutdown(listener, SHUT_RDWR);
}

static bool listen_on_a_free_port(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, length) != 0 || listen(listener, 64) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &length) != 0) {
        perror("cannot listen");
        return false;
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, stop);
    printf("PORT %d\n", ntohs(address.sin_port));
    return fflush(stdout) == 0;
}

static void greet(storewatch_openssl *tls, int client) {
    const int on = 1;
    const struct timeval patience = {.tv_sec = 5};
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);

    SSL *connection = storewatch_openssl_ssl_new(tls);
    if (connection != NULL && SSL_set_fd(connection, client) == 1 && SSL_accept(connection) == 1) {
        SSL_write(connection, "!", 1);
        SSL_shutdown(connection);
    }
    ERR_print_errors_fp(stderr);
    SSL_free(connection);
}

static int serve(storewatch_openssl *tls) {
    if (!listen_on_a_free_port()) {
        return EXIT_FAILURE;
    }
    while (!is_stopping) {
        int client = accept(listener, NULL, NULL);
        if (client >= 0) {
            greet(tls, client);
            close(client);
        }
    }
    return EXIT_SUCCESS;
}

int main(void) {
    storewatch_store keys = {.size = sizeof keys,
                             .path = getenv("KEY_STORE"),
                             .key_file = getenv("KEY_FILE"),
                             .password = getenv("STORE_PASSWORD")};
    storewatch_store trust = {.size = sizeof trust, .path = getenv("TRUST_STORE")};
    storewatch_store lists = {.size = sizeof lists, .path = getenv("REVOCATION_LIST")};
    storewatch_bundle_options options = {.size = sizeof options,
                                         .name = "server",
                                         .key_store = &keys,
                                         .trust_store = trust.path != NULL ? &trust : NULL,
                                         .revocation_list = lists.path != NULL ? &lists : NULL};

    storewatch_reloader *reloader = NULL;
    storewatch_bundle *bundle = NULL;
    storewatch_openssl *tls = NULL;
    int exit_code = EXIT_FAILURE;
    if (storewatch_reloader_new(NULL, &reloader) ||
        storewatch_bundle_register(reloader, &options, &bundle) ||
        storewatch_openssl_new(bundle, STOREWATCH_OPENSSL_SERVER, NULL, &tls)) {
        fprintf(stderr, "%s\n", storewatch_last_error());
    } else {
        exit_code = serve(tls);
    }
    storewatch_openssl_free(tls);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
    return exit_code;
}
