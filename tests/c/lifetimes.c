/* Closing and freeing at the worst moments. AddressSanitizer judges what the checks cannot. */

#include <pthread.h>

#include <storewatch_openssl.h>

#include "suites.h"

/* A bundle with one callback, which is given this struct. */
typedef struct scene {
    tally counts;
    storewatch_reloader *reloader;
    storewatch_bundle *bundle;
    storewatch_subscription *subscription;
    atomic_bool may_return;
    atomic_bool has_returned;
} scene;

static void set_up(scene *it, storewatch_reloader_options options,
                   int (*call)(void *, const storewatch_generation *)) {
    options.size = sizeof options;
    OK(storewatch_reloader_new(&options, &it->reloader));
    install_identity("keys", issue(NULL));
    it->bundle = follow(it->reloader, "keys", NULL, NULL);
    storewatch_generation_callback callback = {call, it, count_destroy};
    OK(storewatch_bundle_on_reload(it->bundle, callback, 0, &it->subscription));
}

static void tear_down(scene *it) {
    storewatch_subscription_free(it->subscription);
    storewatch_bundle_free(it->bundle);
    storewatch_reloader_free(it->reloader);
}

static int hold(void *user_data, const storewatch_generation *generation) {
    scene *it = user_data;
    count_call(it, generation);
    if (storewatch_generation_number(generation) > 1) {
        EVENTUALLY(it->may_return);
        CHECK(storewatch_generation_key(generation, 0).length > 0 && it->counts.destroyed == 0);
        it->has_returned = true;
    }
    return STOREWATCH_OK;
}

static void *close_reloader(void *user_data) {
    scene *it = user_data;
    OK(storewatch_reloader_close(it->reloader));
    CHECK(it->has_returned && it->counts.destroyed == 1);
    return NULL;
}

static bool has_events(const storewatch_reloader *reloader) {
    bool working = false;
    OK(storewatch_reloader_events_working(reloader, &working));
    return working;
}

static void a_close_during_a_callback_waits_for_it(void) {
    scene it = {0};
    set_up(&it, (storewatch_reloader_options){0}, hold);
    install_identity("keys", issue(NULL));
    EVENTUALLY(it.counts.calls == 2);

    pthread_t closer;
    CHECK(has_events(it.reloader) && pthread_create(&closer, NULL, close_reloader, &it) == 0);
    EVENTUALLY(!has_events(it.reloader));
    it.may_return = true;
    CHECK(pthread_join(closer, NULL) == 0);
    tear_down(&it);
    CHECK(it.counts.destroyed == 1);
}

static void user_data_outlives_a_close_that_gives_up(void) {
    scene it = {0};
    set_up(&it, (storewatch_reloader_options){.timeout_ms = 2000}, hold);
    install_identity("keys", issue(NULL));
    EVENTUALLY(it.counts.calls == 2);

    FAILS(TIMED_OUT, storewatch_bundle_close(it.bundle));
    tear_down(&it);
    it.may_return = true;
    EVENTUALLY(it.counts.destroyed == 1);
}

static int free_everything(void *user_data, const storewatch_generation *generation) {
    scene *it = user_data;
    count_call(it, generation);
    if (storewatch_generation_number(generation) > 1) {
        FAILS(INSIDE_CALLBACK, storewatch_bundle_reload(it->bundle, NULL));
        FAILS(INSIDE_CALLBACK, storewatch_reloader_promote(it->reloader, NULL));
        OK(storewatch_bundle_close(it->bundle));
        OK(storewatch_reloader_close(it->reloader));
        tear_down(it);
        CHECK(storewatch_generation_key(generation, 0).length > 0 && it->counts.destroyed == 0);
    }
    return STOREWATCH_OK;
}

static void a_callback_closes_and_frees_everything(void) {
    scene it = {0};
    set_up(&it, (storewatch_reloader_options){0}, free_everything);
    install_identity("keys", issue(NULL));
    EVENTUALLY(it.counts.destroyed == 1);
}

static void a_callback_frees_the_handle_of_the_call_that_runs_it(void) {
    const storewatch_reloader_options polled = {.flags = STOREWATCH_POLLED};
    scene running = {0}, reloading = {0};
    set_up(&running, polled, free_everything);
    install_identity("keys", issue(NULL));
    EVENTUALLY(storewatch_reloader_run_pending(running.reloader) == STOREWATCH_ERROR_CLOSED);

    set_up(&reloading, polled, free_everything);
    install_identity("keys", issue(NULL));
    FAILS(CLOSED, storewatch_bundle_reload(reloading.bundle, NULL));
    CHECK(running.counts.destroyed == 1 && reloading.counts.destroyed == 1);
}

static int keep(void *user_data, const storewatch_generation *generation) {
    *(const storewatch_generation **)user_data = storewatch_generation_retain(generation);
    return STOREWATCH_OK;
}

static void a_generation_outlives_its_reloader(void) {
    identity server = issue(NULL);
    install_identity("keys", server);
    storewatch_reloader *reloader = new_manual_reloader();
    storewatch_bundle *bundle = follow(reloader, "keys", NULL, NULL);
    const storewatch_generation *kept = NULL, *taken = NULL;
    OK(storewatch_bundle_on_reload(bundle, (storewatch_generation_callback){keep, &kept, NULL}, 0,
                                   NULL));

    storewatch_reloader_free(reloader);
    OK(storewatch_bundle_current(bundle, &taken));
    storewatch_bundle_free(bundle);
    CHECK(is_certificate_of(server, storewatch_generation_chain(taken, 0, 0)));
    storewatch_generation_release(taken);
    CHECK(is_certificate_of(server, storewatch_generation_chain(kept, 0, 0)));
    storewatch_generation_release(kept);
}

enum { TAKERS = 8, ROTATIONS = 30 };

typedef struct crowd {
    identity served[ROTATIONS];
    storewatch_bundle *bundle;
    storewatch_openssl *tls;
} crowd;

static void *take_until_the_last(void *user_data) {
    const crowd *it = user_data;
    for (uint64_t seen = 0; seen < ROTATIONS; nap()) {
        const storewatch_generation *generation = NULL;
        OK(storewatch_bundle_current(it->bundle, &generation));
        SSL *connection = storewatch_openssl_ssl_new(it->tls);
        CHECK(storewatch_generation_number(generation) >= seen);
        seen = storewatch_generation_number(generation);
        CHECK(
            is_certificate_of(it->served[seen - 1], storewatch_generation_chain(generation, 0, 0)));
        CHECK(connection != NULL && SSL_check_private_key(connection) == 1);
        SSL_free(connection);
        storewatch_generation_release(generation);
    }
    return NULL;
}

static void many_threads_take_generations_during_rotations(void) {
    crowd it = {0};
    for (int i = 0; i < ROTATIONS; i++) {
        it.served[i] = issue(NULL);
    }
    install_identity("keys", it.served[0]);
    storewatch_reloader *reloader = NULL;
    OK(storewatch_reloader_new(NULL, &reloader));
    it.bundle = follow(reloader, "keys", NULL, NULL);
    OK(storewatch_openssl_new(it.bundle, STOREWATCH_OPENSSL_SERVER, NULL, &it.tls));
    tally counts = {0};
    OK(storewatch_bundle_on_reload(it.bundle, counting(&counts), 0, NULL));

    pthread_t takers[TAKERS];
    for (int i = 0; i < TAKERS; i++) {
        CHECK(pthread_create(&takers[i], NULL, take_until_the_last, &it) == 0);
    }
    for (int i = 1; i < ROTATIONS; i++) {
        install_identity("keys", it.served[i]);
        EVENTUALLY(counts.calls == i + 1);
    }
    for (int i = 0; i < TAKERS; i++) {
        CHECK(pthread_join(takers[i], NULL) == 0);
    }
    storewatch_openssl_free(it.tls);
    storewatch_bundle_free(it.bundle);
    storewatch_reloader_free(reloader);
}

static int hold_in_hook(void *user_data, SSL_CTX *context, const storewatch_generation *from) {
    (void)context;
    return hold(user_data, from);
}

static void the_openssl_helper_is_freed_during_its_hook(void) {
    scene it = {0};
    install_identity("keys", issue(NULL));
    OK(storewatch_reloader_new(NULL, &it.reloader));
    it.bundle = follow(it.reloader, "keys", NULL, NULL);
    storewatch_openssl_hook hook = {hold_in_hook, &it, count_destroy};
    storewatch_openssl *tls = NULL;
    OK(storewatch_openssl_new(it.bundle, STOREWATCH_OPENSSL_SERVER, &hook, &tls));
    install_identity("keys", issue(NULL));
    EVENTUALLY(it.counts.calls == 2);

    storewatch_openssl_free(tls);
    it.may_return = true;
    tear_down(&it);
    CHECK(it.counts.destroyed == 1);
}

void test_lifetimes(void) {
    RUN(a_close_during_a_callback_waits_for_it);
    RUN(user_data_outlives_a_close_that_gives_up);
    RUN(a_callback_closes_and_frees_everything);
    RUN(a_callback_frees_the_handle_of_the_call_that_runs_it);
    RUN(a_generation_outlives_its_reloader);
    RUN(many_threads_take_generations_during_rotations);
    RUN(the_openssl_helper_is_freed_during_its_hook);
}
