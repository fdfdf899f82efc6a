/* Runs the tests of the C interface, in an empty working folder. */

#include "suites.h"

int main(void) {
    test_before_any_reloader();
    test_arguments();
    test_features();
    test_lifetimes();
    test_openssl();
    test_keys();
    test_revocation();
    test_renewals();
    test_admission();
    test_resumption();
    test_installers();
    test_sources();
    test_differential();
    test_process();
    return 0;
}
