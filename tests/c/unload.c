/* Loads the library named by the argument, and unloads it while a reloader's threads run. */

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include <storewatch.h>

static atomic_int calls;

static int count(void *user_data, storewatch_bytes content) {
    (void)user_data, (void)content;
    calls++;
    return STOREWATCH_OK;
}

static bool write_file(const char *text) {
    FILE *file = fopen("watched", "w");
    if (file == NULL) {
        return false;
    }
    fputs(text, file);
    return fclose(file) == 0;
}

#define LOOK_UP(library, name) (__extension__(__typeof__(name) *) dlsym(library, #name))

int main(int argc, char **argv) {
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    static storewatch_reloader *reloader;
    storewatch_file_options options = {
        .size = sizeof options, .name = "watched", .path = "watched", .on_reload.call = count};
    if (library == NULL || !write_file("before") ||
        LOOK_UP(library, storewatch_reloader_new)(NULL, &reloader) ||
        LOOK_UP(library, storewatch_file_register)(reloader, &options, NULL) ||
        dlclose(library) != 0 || !write_file("after")) {
        fputs("the library could not be loaded and used\n", stderr);
        return 1;
    }
    const struct timespec millisecond = {.tv_nsec = 1000000};
    for (int tries = 0; calls < 2 && tries < 30000; tries++) {
        nanosleep(&millisecond, NULL);
    }
    return calls < 2;
}
