/* Loads a library while running, as a JVM does, and then a program that was built as a plug-in and
 * uses it. Some libraries work only when they are loaded at start-up, above all on musl. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *require(void *found) {
    if (found == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    return found;
}

int main(int count, char **arguments) {
    if (count != 3) {
        fprintf(stderr, "usage: load LIBRARY PLUG-IN\n");
        return EXIT_FAILURE;
    }
    require(dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL));
    void *plug_in = require(dlopen(arguments[2], RTLD_NOW));
    int (*run)(void) = (int (*)(void))require(dlsym(plug_in, "main"));
    return run();
}
