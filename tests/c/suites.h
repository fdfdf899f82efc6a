/* The tests of each file, and the callback that they share. */

#ifndef SUITES_H
#define SUITES_H

#include <stdatomic.h>

#include "support.h"

void test_before_any_reloader(void);
void test_arguments(void);
void test_features(void);
void test_lifetimes(void);
void test_openssl(void);
void test_keys(void);
void test_revocation(void);
void test_renewals(void);
void test_admission(void);
void test_resumption(void);
void test_installers(void);
void test_sources(void);
void test_differential(void);
void test_process(void);

/* User data that counts what happens to it. */
typedef struct tally {
    atomic_int calls;
    atomic_int destroyed;
} tally;

static inline int count_call(void *user_data, const storewatch_generation *generation) {
    tally *counts = user_data;
    CHECK(generation != NULL && counts->destroyed == 0);
    counts->calls++;
    return STOREWATCH_OK;
}

static inline void count_destroy(void *user_data) {
    ((tally *)user_data)->destroyed++;
}

static inline storewatch_generation_callback counting(tally *counts) {
    return (storewatch_generation_callback){count_call, counts, count_destroy};
}

#endif
