/* Runs plugin.c on a key store, unloads it, and goes on using OpenSSL. */

#include <dlfcn.h>
#include <stdio.h>

#include <openssl/ssl.h>

int main(int argc, char **argv) {
    void *plugin = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (plugin == NULL ||
        (__extension__(int (*)(const char *)) dlsym(plugin, "serve_and_stop"))(argv[2]) != 0 ||
        dlclose(plugin) != 0 || dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) != NULL) {
        fputs("the plug-in could not be loaded, used and unloaded\n", stderr);
        return 1;
    }
    /* This calls every destructor that is still registered for OpenSSL's objects. */
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    SSL_free(SSL_new(context));
    SSL_CTX_free(context);
    return 0;
}
