/* Runs the tests of the C interface, in an empty working folder. */

#include "suites.h"

int main(void) {
    test_before_any_reloader();
    test_arguments();
    test_features();
    test_lifetimes();
    test_openssl();
    test_process();
    return 0;
}
