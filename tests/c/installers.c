/* The way into service: prepare, commit, and only then the reload callbacks. */

#include <stdlib.h>

#include "peers.h"
#include "suites.h"

typedef struct slow_callback {
    atomic_bool is_running;
    atomic_bool may_return;
} slow_callback;

static int run_slowly(void *user_data, const storewatch_generation *generation) {
    slow_callback *state = user_data;
    if (storewatch_generation_number(generation) > 1) {
        state->is_running = true;
        EVENTUALLY(state->may_return);
    }
    return STOREWATCH_OK;
}

static void a_slow_earlier_callback_does_not_delay_a_revocation(void) {
    identity ca = authority(NULL, "CA"), leaver = issue(&ca);
    install_identity("keys", issue(&ca));
    install_certificate("trust", ca);
    add_list(ca, NULL, HOUR);
    install("lists");
    end server = {.reloader = new_manual_reloader()};
    server.bundle = follow(server.reloader, "keys", "trust", "lists");
    slow_callback slow = {false, false};
    storewatch_generation_callback callback = {run_slowly, &slow, NULL};
    OK(storewatch_bundle_on_reload(server.bundle, callback, 0, NULL));
    OK(storewatch_openssl_new(server.bundle, STOREWATCH_OPENSSL_SERVER, NULL, &server.tls));
    CHECK(visit_as(&leaver, server) == FULL);

    identity renewed = issue(&ca), stayer = issue(&ca);
    install_identity("keys", renewed);
    add_list(ca, &leaver, HOUR);
    install("lists");
    OK(storewatch_bundle_request_reload(server.bundle));
    EVENTUALLY(slow.is_running);
    CHECK(visit_as(&leaver, server) == REVOKED);
    CHECK(serves(server, plain_client(&stayer, 0), renewed));
    slow.may_return = true;
    close_end(server);
}

/* A TLS library whose contexts are the numbers of their generations. */
typedef struct library {
    atomic_int prepare_code;
    atomic_bool cannot_commit;
    atomic_int live_contexts;
    atomic_int destroyed;
    _Atomic uint64_t serving;
} library;

static int prepare(void *user_data, const storewatch_generation *candidate, void **prepared) {
    library *state = user_data;
    if (state->prepare_code != STOREWATCH_OK) {
        storewatch_fail("no context");
        return state->prepare_code;
    }
    uint64_t *context = malloc(sizeof *context);
    if (context == NULL) {
        return STOREWATCH_ERROR_UNAVAILABLE;
    }
    *context = storewatch_generation_number(candidate);
    *prepared = context;
    state->live_contexts++;
    return STOREWATCH_OK;
}

static int commit(void *user_data, void *prepared) {
    library *state = user_data;
    if (state->cannot_commit) {
        return storewatch_fail("no swap");
    }
    state->serving = *(uint64_t *)prepared;
    return STOREWATCH_OK;
}

static void release(void *user_data, void *prepared) {
    ((library *)user_data)->live_contexts--;
    free(prepared);
}

static void destroy(void *user_data) {
    library *state = user_data;
    CHECK(state->live_contexts == 0);
    state->destroyed++;
}

static storewatch_installer installer_of(library *state) {
    return (storewatch_installer){.size = sizeof(storewatch_installer),
                                  .prepare = prepare,
                                  .commit = commit,
                                  .release = release,
                                  .user_data = state,
                                  .destroy = destroy};
}

static bool status_is(const storewatch_bundle *bundle, bool in_sync, uint64_t failures,
                      const char *reason) {
    storewatch_status *status = NULL;
    OK(storewatch_bundle_status(bundle, &status));
    bool is_so = status->in_sync == in_sync && status->failures == failures &&
                 (reason != NULL ? contains(status->last_error_message, reason)
                                 : status->last_error == STOREWATCH_OK);
    storewatch_status_free(status);
    return is_so;
}

static void a_failed_commit_is_counted_and_tried_again(void) {
    install_identity("keys", issue(NULL));
    storewatch_reloader *reloader = new_manual_reloader();
    storewatch_bundle *bundle = follow(reloader, "keys", NULL, NULL);
    library state = {0};
    storewatch_installer installer = installer_of(&state);
    OK(storewatch_bundle_install(bundle, &installer, NULL));
    CHECK(state.serving == 1);

    state.cannot_commit = true;
    install_identity("keys", issue(NULL));
    CHECK(reload(bundle) != STOREWATCH_OK);
    CHECK(state.serving == 1 && status_is(bundle, false, 1, "no swap"));

    state.cannot_commit = false;
    EVENTUALLY(status_is(bundle, true, 1, NULL));
    CHECK(state.serving == 2);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
    CHECK(state.destroyed == 1);
}

static int refuse(void *user_data, const storewatch_generation *candidate) {
    (void)user_data, (void)candidate;
    return storewatch_fail("not this one");
}

static void a_refused_candidate_is_never_committed(void) {
    install_identity("keys", issue(NULL));
    storewatch_reloader *reloader = new_manual_reloader();
    storewatch_bundle *bundle = follow(reloader, "keys", NULL, NULL);
    library state = {0};
    storewatch_installer installer = installer_of(&state);
    storewatch_subscription *subscription = NULL;
    OK(storewatch_bundle_install(bundle, &installer, &subscription));

    state.prepare_code = STOREWATCH_ERROR_UNSUPPORTED;
    install_identity("keys", issue(NULL));
    FAILS(REJECTED, reload(bundle));
    CHECK(status_is(bundle, false, 1, "no context"));

    state.prepare_code = STOREWATCH_OK;
    OK(storewatch_bundle_validate(bundle, (storewatch_generation_callback){refuse, NULL, NULL},
                                  NULL));
    FAILS(REJECTED, reload(bundle));
    CHECK(state.serving == 1);
    storewatch_subscription_free(subscription);
    EVENTUALLY(state.destroyed == 1);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
}

static void an_installer_that_cannot_start_is_destroyed_once(void) {
    storewatch_reloader *reloader = new_manual_reloader();
    storewatch_bundle *bundle = follow(reloader, NULL, NULL, NULL);
    library state = {.prepare_code = STOREWATCH_ERROR_UNSUPPORTED};
    storewatch_installer installer = installer_of(&state);
    INVALID(storewatch_bundle_install(bundle, NULL, NULL));
    INVALID(storewatch_bundle_install(NULL, &installer, NULL));
    FAILS(UNSUPPORTED, storewatch_bundle_install(bundle, &installer, NULL));
    CHECK(contains(storewatch_last_error(), "no context"));
    state.prepare_code = -1;
    FAILS(REJECTED, storewatch_bundle_install(bundle, &installer, NULL));
    state.prepare_code = STOREWATCH_OK;
    state.cannot_commit = true;
    FAILS(REJECTED, storewatch_bundle_install(bundle, &installer, NULL));
    installer.commit = NULL;
    INVALID(storewatch_bundle_install(bundle, &installer, NULL));
    CHECK(state.destroyed == 5);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
}

static int start_serving(void *user_data, const storewatch_generation *generation) {
    end *server = user_data;
    (void)generation;
    if (server->tls == NULL) {
        OK(storewatch_openssl_new(server->bundle, STOREWATCH_OPENSSL_SERVER, NULL, &server->tls));
        CHECK(visit_as(NULL, *server) == FULL);
    }
    return STOREWATCH_OK;
}

static void the_helper_can_be_started_in_a_callback(void) {
    identity renewed = issue(NULL);
    install_identity("keys", issue(NULL));
    end server = {.reloader = new_manual_reloader()};
    server.bundle = follow(server.reloader, "keys", NULL, NULL);
    storewatch_generation_callback callback = {start_serving, &server, NULL};
    OK(storewatch_bundle_on_reload(server.bundle, callback, 0, NULL));
    install_identity("keys", renewed);
    OK(reload(server.bundle));
    CHECK(serves(server, plain_client(NULL, 0), renewed));
    close_end(server);
}

static void a_helper_that_is_started_while_a_candidate_is_checked_serves_it(void) {
    identity renewed = issue(NULL);
    install_identity("keys", issue(NULL));
    end server = {.reloader = new_manual_reloader()};
    server.bundle = follow(server.reloader, "keys", NULL, NULL);
    storewatch_generation_callback check = {start_serving, &server, NULL};
    OK(storewatch_bundle_validate(server.bundle, check, NULL));
    install_identity("keys", renewed);
    OK(reload(server.bundle));
    EVENTUALLY(serves(server, plain_client(NULL, 0), renewed));
    close_end(server);
}

void test_installers(void) {
    RUN(a_slow_earlier_callback_does_not_delay_a_revocation);
    RUN(a_failed_commit_is_counted_and_tried_again);
    RUN(a_refused_candidate_is_never_committed);
    RUN(an_installer_that_cannot_start_is_destroyed_once);
    RUN(the_helper_can_be_started_in_a_callback);
    RUN(a_helper_that_is_started_while_a_candidate_is_checked_serves_it);
}
