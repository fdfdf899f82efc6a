/* Each feature of the core, as C sees it. */

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

#include "suites.h"

static bool is_text(storewatch_bytes bytes, const char *text) {
    return bytes.length == strlen(text) && memcmp(bytes.data, text, bytes.length) == 0;
}

static void a_generation_gives_its_content_as_der(void) {
    identity ca = authority(NULL, "CA");
    identity server = issue(&ca);
    add_certificate(server);
    install_certificate("chain", ca);
    add_encrypted_key(server, "pässword");
    install("key");
    install_text("password", "pässword\n");
    add_list(ca, NULL, 3600);
    install("lists");
    unsigned char *ca_der = NULL;
    size_t ca_length = (size_t)i2d_X509(ca.certificate, &ca_der);

    storewatch_store keys = {
        .size = sizeof keys, .path = "chain", .key_file = "key", .key_password_file = "password"};
    storewatch_store trust = {.size = sizeof trust, .bytes = {ca_der, ca_length}};
    storewatch_store lists = {.size = sizeof lists, .path = "lists"};
    storewatch_bundle_options options = {.size = sizeof options,
                                         .name = "all",
                                         .key_store = &keys,
                                         .trust_store = &trust,
                                         .revocation_list = &lists};
    storewatch_reloader *reloader = new_manual_reloader();
    storewatch_bundle *bundle = NULL;
    OK(storewatch_bundle_register(reloader, &options, &bundle));
    OPENSSL_free(ca_der);

    const storewatch_generation *generation = NULL;
    OK(storewatch_bundle_current(bundle, &generation));
    CHECK(storewatch_generation_number(generation) == 1);
    CHECK(storewatch_generation_key_count(generation) == 1);
    CHECK(is_text(storewatch_generation_key_alias(generation, 0), "1"));
    storewatch_bytes der = storewatch_generation_key(generation, 0);
    EVP_PKEY *key = d2i_AutoPrivateKey(NULL, &der.data, (long)der.length);
    CHECK(EVP_PKEY_eq(key, server.key) == 1);
    EVP_PKEY_free(key);
    CHECK(storewatch_generation_chain_length(generation, 0) == 2);
    CHECK(is_certificate_of(server, storewatch_generation_chain(generation, 0, 0)));
    CHECK(is_certificate_of(ca, storewatch_generation_chain(generation, 0, 1)));
    CHECK(storewatch_generation_trusted_count(generation) == 1);
    CHECK(is_text(storewatch_generation_trusted_alias(generation, 0), "1"));
    CHECK(is_certificate_of(ca, storewatch_generation_trusted(generation, 0)));
    CHECK(storewatch_generation_revocation_list_count(generation) == 1);
    storewatch_generation_release(generation);

    storewatch_result *results = NULL;
    OK(storewatch_reloader_reload(reloader, &results));
    CHECK(results->store == STOREWATCH_KIND_KEY_STORE && contains(results->path, "/chain"));
    CHECK(results->next->store == STOREWATCH_KIND_TRUST_STORE && results->next->path == NULL);
    const storewatch_result *last = results->next->next;
    CHECK(last->store == STOREWATCH_KIND_REVOCATION_LIST && last->next == NULL);
    CHECK(strcmp(last->bundle, "all") == 0 && !last->error && last->message == NULL);
    storewatch_result_free(results);
    storewatch_bundle_free(bundle);

    keys.key_password_file = NULL;
    keys.password = "another";
    options.trust_store = options.revocation_list = NULL;
    int code = storewatch_bundle_register(reloader, &options, NULL);
    CHECK(strcmp(storewatch_error_name(code), "WRONG_PASSWORD") == 0);
    keys.key_password = "pässword";
    keys.alias = "2";
    FAILS(ALIAS_NOT_FOUND, storewatch_bundle_register(reloader, &options, NULL));
    keys.alias = "1";
    OK(storewatch_bundle_register(reloader, &options, NULL));
    storewatch_reloader_free(reloader);
}

static int refuse_with_reason(void *user_data, const storewatch_generation *generation) {
    (void)user_data, (void)generation;
    return storewatch_fail("not\nour name");
}

static int refuse_silently(void *user_data, const storewatch_generation *generation) {
    (void)user_data, (void)generation;
    return -7;
}

static void count_refusal_lines(void *user_data, storewatch_log_level level, const char *message) {
    if (level == STOREWATCH_LOG_ERROR && contains(message, "not\\nour name")) {
        ((tally *)user_data)->calls++;
    }
}

static void a_refusal_reaches_the_status_the_counters_and_the_log(void) {
    tally log = {0};
    storewatch_reloader_options options = {.size = sizeof options,
                                           .flags = STOREWATCH_NO_FILE_EVENTS,
                                           .log = {count_refusal_lines, &log, count_destroy}};
    storewatch_reloader *reloader = NULL;
    OK(storewatch_reloader_new(&options, &reloader));
    install_identity("keys", issue(NULL));
    storewatch_bundle *bundle = follow(reloader, "keys", NULL, NULL);
    storewatch_counters before, after;
    OK(storewatch_counters_get(STOREWATCH_KIND_KEY_STORE, &before));

    storewatch_subscription *check = NULL;
    storewatch_generation_callback refuse = {.call = refuse_with_reason};
    OK(storewatch_bundle_validate(bundle, refuse, &check));
    install_identity("keys", issue(NULL));
    FAILS(REJECTED, reload(bundle));
    storewatch_status *status = NULL;
    OK(storewatch_bundle_status(bundle, &status));
    CHECK(status->generation == 1 && !status->in_sync && status->last_reload_ms == 0);
    CHECK(status->failures == 1 && status->successes == 0);
    CHECK(status->last_error == STOREWATCH_ERROR_REJECTED);
    CHECK(contains(status->last_error_message, "not\\nour name"));
    storewatch_status_free(status);
    EVENTUALLY(log.calls == 1);

    storewatch_subscription_free(check);
    uint64_t start_ms = (uint64_t)time(NULL) * 1000;
    OK(reload(bundle));
    OK(storewatch_bundle_status(bundle, &status));
    CHECK(status->generation == 2 && status->in_sync && status->last_reload_ms >= start_ms);
    CHECK(status->last_error == STOREWATCH_OK && status->last_error_message == NULL);
    storewatch_status_free(status);
    OK(storewatch_counters_get(STOREWATCH_KIND_KEY_STORE, &after));
    CHECK(after.success.count == before.success.count + 1 && after.success.mean_rate > 0);
    CHECK(after.failure.count == before.failure.count + 1);

    storewatch_fail("an earlier error");
    refuse.call = refuse_silently;
    FAILS(CALLBACK_FAILED, storewatch_bundle_on_reload(bundle, refuse, 0, NULL));
    CHECK(contains(storewatch_last_error(), "the callback returned -7"));
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
    CHECK(log.destroyed == 1);
}

static int require_admin(void *user_data, storewatch_bytes content) {
    (void)user_data;
    return is_text(content, "nobody") ? storewatch_fail("no admin") : STOREWATCH_OK;
}

static int count_content(void *user_data, storewatch_bytes content) {
    CHECK(content.data != NULL);
    ((tally *)user_data)->calls++;
    return STOREWATCH_OK;
}

static int note_role(void *user_data, storewatch_role role) {
    *(storewatch_role *)user_data = role;
    return STOREWATCH_OK;
}

static void a_primary_only_file_waits_for_the_promotion(void) {
    storewatch_reloader *reloader = new_manual_reloader();
    storewatch_role told = 0, role = 0;
    storewatch_role_callback on_change = {note_role, &told, NULL};
    OK(storewatch_reloader_on_role_change(reloader, on_change, NULL));
    OK(storewatch_reloader_demote(reloader));
    OK(storewatch_reloader_role(reloader, &role));
    CHECK(role == STOREWATCH_ROLE_STANDBY && told == role);

    tally applied = {0}, served = {0};
    install_text("users", "admin");
    storewatch_file_options options = {.size = sizeof options,
                                       .name = "users",
                                       .path = "users",
                                       .flags = STOREWATCH_PRIMARY_ONLY,
                                       .validate.call = require_admin,
                                       .on_reload = {count_content, &applied, count_destroy}};
    storewatch_file *file = NULL;
    OK(storewatch_file_register(reloader, &options, &file));
    storewatch_bundle *bundle = follow(reloader, NULL, NULL, NULL);
    OK(storewatch_bundle_on_reload(bundle, counting(&served), STOREWATCH_PRIMARY_ONLY, NULL));
    CHECK(applied.calls == 0 && served.calls == 0);

    install_text("users", "nobody");
    storewatch_result *results = NULL;
    OK(storewatch_reloader_promote(reloader, &results));
    CHECK(applied.calls == 1 && served.calls == 1 && told == STOREWATCH_ROLE_PRIMARY);
    CHECK(results->store == STOREWATCH_KIND_FILE && contains(results->message, "no admin"));
    storewatch_result_free(results);
    storewatch_bytes *content = NULL;
    OK(storewatch_file_current(file, &content));
    CHECK(is_text(*content, "admin"));
    storewatch_content_free(content);

    install_text("users", "");
    OK(storewatch_file_reload(file, NULL));
    storewatch_status *status = NULL;
    OK(storewatch_file_status(file, &status));
    CHECK(status->generation == 2 && applied.calls == 2);
    storewatch_status_free(status);

    OK(storewatch_file_close(file));
    CHECK(applied.destroyed == 1);
    FAILS(CLOSED, storewatch_file_reload(file, NULL));
    storewatch_file_free(file);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
}

static void the_refresh_window_and_a_request_find_changes_without_events(void) {
    storewatch_reloader *reloader = new_manual_reloader();
    install_identity("keys", issue(NULL));
    storewatch_bundle *bundle = follow(reloader, "keys", NULL, NULL);
    tally counts = {0};
    OK(storewatch_bundle_on_reload(bundle, counting(&counts), 0, NULL));
    bool has_events = true;
    OK(storewatch_reloader_events_working(reloader, &has_events));
    CHECK(!has_events);
    uint64_t age = 0;
    EVENTUALLY(storewatch_reloader_last_check_age_ms(reloader, &age) == 0 && age > 0);

    install_identity("keys", issue(NULL));
    OK(storewatch_bundle_request_reload(bundle));
    EVENTUALLY(counts.calls == 2);
    install_identity("keys", issue(NULL));
    OK(storewatch_reloader_set_refresh_window_ms(reloader, 100));
    EVENTUALLY(counts.calls == 3);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
}

static pthread_t loop_thread;

static int count_on_loop_thread(void *user_data, const storewatch_generation *generation) {
    CHECK(pthread_equal(pthread_self(), loop_thread));
    return count_call(user_data, generation);
}

static void a_polled_reloader_calls_back_in_the_hosts_loop(void) {
    storewatch_reloader_options options = {.size = sizeof options, .flags = STOREWATCH_POLLED};
    storewatch_reloader *reloader = NULL;
    OK(storewatch_reloader_new(&options, &reloader));
    install_identity("keys", issue(NULL));
    storewatch_bundle *bundle = follow(reloader, "keys", NULL, NULL);
    tally counts = {0};
    loop_thread = pthread_self();
    storewatch_generation_callback callback = {count_on_loop_thread, &counts, NULL};
    OK(storewatch_bundle_on_reload(bundle, callback, 0, NULL));
    struct pollfd source = {.events = POLLIN};
    OK(storewatch_reloader_fd(reloader, &source.fd));

    install_identity("keys", issue(NULL));
    while (counts.calls < 2) {
        CHECK(poll(&source, 1, 30000) == 1);
        OK(storewatch_reloader_run_pending(reloader));
    }
    OK(storewatch_reloader_close(reloader));
    CHECK(poll(&source, 1, 0) == 1);
    FAILS(CLOSED, storewatch_reloader_run_pending(reloader));
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
}

void test_features(void) {
    RUN(a_generation_gives_its_content_as_der);
    RUN(a_refusal_reaches_the_status_the_counters_and_the_log);
    RUN(a_primary_only_file_waits_for_the_promotion);
    RUN(the_refresh_window_and_a_request_find_changes_without_events);
    RUN(a_polled_reloader_calls_back_in_the_hosts_loop);
}
