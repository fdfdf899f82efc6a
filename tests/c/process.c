/* The library as a guest in a process: signals, threads and fork. */

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <storewatch_openssl.h>

#include "suites.h"

static void the_librarys_threads_take_no_signals(void) {
    install_identity("keys", issue(NULL));
    storewatch_reloader *reloader = NULL;
    OK(storewatch_reloader_new(NULL, &reloader));
    storewatch_bundle *bundle = follow(reloader, "keys", NULL, NULL);

    /* A thread that did take this one would end the process. */
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    CHECK(pthread_sigmask(SIG_BLOCK, &signals, &before) == 0 && !sigismember(&before, SIGUSR1));
    CHECK(kill(getpid(), SIGUSR1) == 0);
    OK(reload(bundle));
    int received = 0;
    CHECK(sigwait(&signals, &received) == 0 && received == SIGUSR1);
    CHECK(pthread_sigmask(SIG_SETMASK, &before, NULL) == 0);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
}

static pthread_key_t per_thread;

static void destroy_slowly(void *user_data) {
    for (int i = 0; i < 5; i++) {
        nap();
    }
    count_destroy(user_data);
}

static int leave_state_on_the_thread(void *user_data, const storewatch_generation *generation) {
    CHECK(pthread_setspecific(per_thread, user_data) == 0);
    return count_call(user_data, generation);
}

static void the_callback_thread_is_gone_after_a_close(void) {
    CHECK(pthread_key_create(&per_thread, destroy_slowly) == 0);
    install_identity("keys", issue(NULL));
    storewatch_reloader *reloader = NULL;
    OK(storewatch_reloader_new(NULL, &reloader));
    storewatch_bundle *bundle = follow(reloader, "keys", NULL, NULL);
    tally counts = {0};
    storewatch_generation_callback check = {leave_state_on_the_thread, &counts, NULL};
    OK(storewatch_bundle_validate(bundle, check, NULL));
    install_identity("keys", issue(NULL));
    EVENTUALLY(counts.calls > 0);

    storewatch_reloader_free(reloader);
    CHECK(counts.destroyed == 1);
    storewatch_bundle_free(bundle);
}

static void await_success(pid_t child) {
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* AddressSanitizer's allocator may be left locked by a fork, so let the other threads go quiet. */
static pid_t fork_with_a_deadline(void) {
    for (int i = 0; i < 100; i++) {
        nap();
    }
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
    }
    return child;
}

static void a_forked_child_gets_errors_and_the_parent_carries_on(void) {
    install_identity("keys", issue(NULL));
    storewatch_reloader *reloader = NULL;
    OK(storewatch_reloader_new(NULL, &reloader));
    storewatch_bundle *bundle = follow(reloader, "keys", NULL, NULL);
    storewatch_openssl *tls = NULL;
    OK(storewatch_openssl_new(bundle, STOREWATCH_OPENSSL_SERVER, NULL, &tls));
    const storewatch_generation *generation = NULL;
    OK(storewatch_bundle_current(bundle, &generation));
    tally counts = {0};
    OK(storewatch_bundle_on_reload(bundle, counting(&counts), 0, NULL));

    pid_t child = fork_with_a_deadline();
    if (child == 0) {
        FAILS(UNAVAILABLE, storewatch_reloader_reload(reloader, NULL));
        CHECK(contains(storewatch_last_error(), "Fork first"));
        FAILS(UNAVAILABLE, storewatch_bundle_current(bundle, &generation));
        FAILS(UNAVAILABLE, storewatch_reloader_new(NULL, &reloader));
        CHECK(storewatch_openssl_current(tls) == NULL);
        storewatch_openssl_free(tls);
        storewatch_bundle_free(bundle);
        storewatch_reloader_free(reloader);
        CHECK(storewatch_generation_key_count(generation) == 1 && counts.destroyed == 0);
        _exit(0);
    }
    await_success(child);
    install_identity("keys", issue(NULL));
    EVENTUALLY(counts.calls == 2);
    storewatch_generation_release(generation);
    storewatch_openssl_free(tls);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
}

static void a_child_follows_a_rotation(void) {
    pid_t child = fork_with_a_deadline();
    if (child == 0) {
        install_identity("keys", issue(NULL));
        storewatch_reloader *reloader = NULL;
        OK(storewatch_reloader_new(NULL, &reloader));
        tally counts = {0};
        storewatch_bundle *bundle = follow(reloader, "keys", NULL, NULL);
        OK(storewatch_bundle_on_reload(bundle, counting(&counts), 0, NULL));
        install_identity("keys", issue(NULL));
        EVENTUALLY(counts.calls == 2);
        _exit(0);
    }
    await_success(child);
}

static void a_child_forked_after_the_last_close_starts_its_own_reloader(void) {
    install_identity("keys", issue(NULL));
    storewatch_reloader *reloader = NULL;
    OK(storewatch_reloader_new(NULL, &reloader));
    storewatch_bundle_free(follow(reloader, "keys", NULL, NULL));
    OK(storewatch_reloader_close(reloader));
    a_child_follows_a_rotation();
    storewatch_reloader_free(reloader);
    a_child_follows_a_rotation();
}

void test_before_any_reloader(void) {
    RUN(a_child_follows_a_rotation);
}

void test_process(void) {
    RUN(the_librarys_threads_take_no_signals);
    RUN(the_callback_thread_is_gone_after_a_close);
    RUN(a_forked_child_gets_errors_and_the_parent_carries_on);
    RUN(a_child_forked_after_the_last_close_starts_its_own_reloader);
}
