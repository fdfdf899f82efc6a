/* Moves a good and then a bad store over store.p12 in the working folder, and fails unless only
 * the good one goes into service. */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <storewatch.h>

enum { PAUSE_NS = 10 * 1000 * 1000, TRIES = 12000 };

static void require(int code) {
    if (code != STOREWATCH_OK) {
        fprintf(stderr, "%s\n", storewatch_last_error());
        exit(EXIT_FAILURE);
    }
}

static void replace(const storewatch_bundle *bundle, const char *name, uint64_t generation,
                    uint64_t failures) {
    if (rename(name, "store.p12") != 0) {
        perror(name);
        exit(EXIT_FAILURE);
    }
    for (int tries = 0; tries < TRIES; tries++) {
        storewatch_status *status;
        require(storewatch_bundle_status(bundle, &status));
        bool reached = status->generation == generation && status->failures == failures;
        storewatch_status_free(status);
        if (reached) {
            return;
        }
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
    fprintf(stderr, "%s did not have the expected effect\n", name);
    exit(EXIT_FAILURE);
}

int main(void) {
    storewatch_store keys = {.size = sizeof keys, .path = "store.p12", .password_file = "password"};
    storewatch_bundle_options options = {
        .size = sizeof options, .name = "check", .key_store = &keys};
    storewatch_reloader *reloader;
    storewatch_bundle *bundle;
    require(storewatch_reloader_new(NULL, &reloader));
    require(storewatch_bundle_register(reloader, &options, &bundle));

    replace(bundle, "second.p12", 2, 0);
    replace(bundle, "cut.p12", 2, 1);

    storewatch_bundle_free(bundle);
    require(storewatch_reloader_close(reloader));
    storewatch_reloader_free(reloader);
    return EXIT_SUCCESS;
}
