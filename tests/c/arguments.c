/* Bad arguments give an error, and options can grow. */

#include <stddef.h>
#include <string.h>

#include "suites.h"

static void a_null_handle_is_an_error(void) {
    storewatch_bundle_options bundle_options = {.size = sizeof bundle_options, .name = "a"};
    storewatch_file_options file_options = {.size = sizeof file_options, .name = "a", .path = "a"};
    const storewatch_generation *generation = NULL;
    storewatch_status *status = NULL;
    storewatch_bytes *content = NULL;
    uint64_t number = 0;
    int integer = 0;
    bool flag = false;

    INVALID(storewatch_reloader_close(NULL));
    CHECK(contains(storewatch_last_error(), "`reloader` is NULL"));
    INVALID(storewatch_reloader_fd(NULL, &integer));
    INVALID(storewatch_reloader_run_pending(NULL));
    INVALID(storewatch_reloader_reload(NULL, NULL));
    INVALID(storewatch_reloader_promote(NULL, NULL));
    INVALID(storewatch_reloader_demote(NULL));
    INVALID(storewatch_reloader_role(NULL, &integer));
    INVALID(storewatch_reloader_refresh_window_ms(NULL, &number));
    INVALID(storewatch_reloader_set_refresh_window_ms(NULL, 100));
    INVALID(storewatch_reloader_events_working(NULL, &flag));
    INVALID(storewatch_reloader_last_check_age_ms(NULL, &number));
    INVALID(storewatch_bundle_register(NULL, &bundle_options, NULL));
    INVALID(storewatch_bundle_current(NULL, &generation));
    INVALID(storewatch_bundle_status(NULL, &status));
    INVALID(storewatch_bundle_reload(NULL, NULL));
    INVALID(storewatch_bundle_request_reload(NULL));
    INVALID(storewatch_bundle_close(NULL));
    INVALID(storewatch_bundle_force_reload(NULL, NULL));
    INVALID(storewatch_reloader_force_reload(NULL, NULL));
    INVALID(storewatch_activity_new(NULL, NULL));
    INVALID(storewatch_activity_record_usage(NULL, STOREWATCH_USAGE_SERVER));
    INVALID(storewatch_activity_record_peer(NULL, NULL, 0, NULL));
    storewatch_activity_free(NULL);
    INVALID(storewatch_file_register(NULL, &file_options, NULL));
    INVALID(storewatch_file_current(NULL, &content));
    INVALID(storewatch_file_status(NULL, &status));
    INVALID(storewatch_file_reload(NULL, NULL));
    INVALID(storewatch_file_close(NULL));
    CHECK(generation == NULL && status == NULL && content == NULL);

    CHECK(storewatch_generation_retain(NULL) == NULL);
    CHECK(storewatch_generation_number(NULL) == 0);
    CHECK(storewatch_generation_key(NULL, 0).data == NULL);
    storewatch_generation_release(NULL);
    storewatch_reloader_free(NULL);
    storewatch_bundle_free(NULL);
    storewatch_file_free(NULL);
    storewatch_subscription_free(NULL);
    storewatch_result_free(NULL);
    storewatch_status_free(NULL);
    storewatch_content_free(NULL);
    CHECK(contains(storewatch_last_error(), "`generation` is NULL"));
}

static void a_null_or_wild_value_is_an_error(void) {
    storewatch_reloader *reloader = new_manual_reloader();
    install_identity("keys", issue(NULL));
    storewatch_bundle *bundle = follow(reloader, "keys", NULL, NULL);
    storewatch_file_options file = {.size = sizeof file, .name = "no path"};
    storewatch_counters counters;
    int fd = -1;

    INVALID(storewatch_reloader_new(NULL, NULL));
    INVALID(storewatch_reloader_role(reloader, NULL));
    INVALID(storewatch_reloader_fd(reloader, &fd));
    INVALID(storewatch_reloader_set_refresh_window_ms(reloader, 99));
    OK(storewatch_reloader_set_refresh_window_ms(reloader, UINT64_MAX));
    INVALID(storewatch_bundle_register(reloader, NULL, NULL));
    INVALID(storewatch_bundle_current(bundle, NULL));
    INVALID(storewatch_bundle_status(bundle, NULL));
    INVALID(storewatch_file_register(reloader, NULL, NULL));
    INVALID(storewatch_file_register(reloader, &file, NULL));
    INVALID(storewatch_counters_get(0, &counters));
    INVALID(storewatch_counters_get(STOREWATCH_KIND_FILE, NULL));
    FAILS(REJECTED, storewatch_fail(NULL));
    CHECK(strcmp(storewatch_error_name(-1), "UNKNOWN") == 0);
    OK(reload(bundle));

    const storewatch_generation *generation = NULL;
    OK(storewatch_bundle_current(bundle, &generation));
    CHECK(storewatch_generation_key(generation, 1).data == NULL);
    CHECK(storewatch_generation_key_alias(generation, SIZE_MAX).data == NULL);
    CHECK(storewatch_generation_chain_length(generation, 1) == 0);
    CHECK(storewatch_generation_chain(generation, 0, 1).data == NULL);
    CHECK(storewatch_generation_trusted(generation, 0).data == NULL);
    CHECK(storewatch_generation_trusted_alias(generation, 0).data == NULL);
    CHECK(storewatch_generation_revocation_list(generation, 0).data == NULL);
    CHECK(contains(storewatch_last_error(), "out of range"));
    storewatch_generation_release(generation);
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
}

static void a_store_that_contradicts_itself_is_an_error(void) {
    const size_t size = sizeof(storewatch_store);
    const uint8_t *data = (const uint8_t *)"x";
    const storewatch_store stores[] = {
        {.path = "keys"},
        {.size = sizeof(void *), .path = "keys"},
        {.size = SIZE_MAX, .path = "keys"},
        {.size = size},
        {.size = size, .path = ""},
        {.size = size, .path = "keys", .bytes = {data, 1}},
        {.size = size, .bytes = {data, SIZE_MAX}},
        {.size = size, .path = "keys", .flags = STOREWATCH_SYSTEM_ROOTS},
        {.size = size, .bytes = {data, 1}, .flags = STOREWATCH_SYSTEM_ROOTS},
        {.size = size, .path = "keys", .flags = STOREWATCH_POLLED},
        {.size = size, .path = "keys", .password = "secret", .password_file = "a"},
        {.size = size, .path = "keys", .key_password = "secret", .key_password_file = "a"},
        {.size = size, .path = "keys", .password = "secret\xff"},
    };
    storewatch_reloader *reloader = new_manual_reloader();
    for (size_t i = 0; i < sizeof stores / sizeof stores[0]; i++) {
        storewatch_bundle_options options = {
            .size = sizeof options, .name = "a", .key_store = &stores[i]};
        INVALID(storewatch_bundle_register(reloader, &options, NULL));
        CHECK(!contains(storewatch_last_error(), "secret"));
    }
    storewatch_reloader_free(reloader);
}

static void options_of_older_and_newer_programs_are_read(void) {
    storewatch_reloader *reloader = NULL;
    uint64_t window = 0;
    storewatch_reloader_options older = {
        .size = offsetof(storewatch_reloader_options, refresh_window_ms), .refresh_window_ms = 1};
    OK(storewatch_reloader_new(&older, &reloader));
    OK(storewatch_reloader_refresh_window_ms(reloader, &window));
    CHECK(window == 300000);
    storewatch_reloader_free(reloader);

    struct {
        storewatch_reloader_options known;
        uint64_t added_later;
    } newer = {{.size = sizeof newer}, 0};
    OK(storewatch_reloader_new(&newer.known, &reloader));
    storewatch_reloader_free(reloader);

    tally counts = {0};
    newer.added_later = 1;
    newer.known.log = (storewatch_log_callback){NULL, &counts, count_destroy};
    INVALID(storewatch_reloader_new(&newer.known, &reloader));
    CHECK(contains(storewatch_last_error(), "newer library") && counts.destroyed == 1);

    storewatch_reloader_options flagged = {.size = sizeof flagged, .flags = 1u << 30};
    INVALID(storewatch_reloader_new(&flagged, &reloader));
}

/* Programs that are already built depend on these. */
static void the_layout_of_released_structs_stands(void) {
    CHECK(offsetof(storewatch_reloader_options, log) == 32);
    CHECK(offsetof(storewatch_store, alias) == 72);
    CHECK(offsetof(storewatch_bundle_options, on_reload) == 72);
    CHECK(offsetof(storewatch_file_options, on_reload) == 56);
    CHECK(offsetof(storewatch_result, store) == 36);
    CHECK(offsetof(storewatch_status, in_sync) == 44);
    CHECK(sizeof(storewatch_generation_callback) == 24 && sizeof(storewatch_counters) == 80);
}

static void a_failed_call_destroys_its_user_data_once(void) {
    storewatch_reloader *reloader = new_manual_reloader();
    storewatch_bundle *bundle = follow(reloader, NULL, NULL, NULL);
    storewatch_store absent = {.size = sizeof absent, .path = "absent"};
    tally counts = {0};
    storewatch_bundle_options options = {.size = sizeof options,
                                         .key_store = &absent,
                                         .validate = counting(&counts),
                                         .on_reload = counting(&counts)};
    INVALID(storewatch_bundle_register(reloader, &options, NULL));
    CHECK(counts.destroyed == 2);
    options.name = "a";
    FAILS(NOT_FOUND, storewatch_bundle_register(reloader, &options, NULL));
    CHECK(counts.destroyed == 4 && contains(storewatch_last_error(), "/absent"));

    storewatch_generation_callback no_function = {NULL, &counts, count_destroy};
    storewatch_role_callback no_role_function = {NULL, &counts, count_destroy};
    INVALID(storewatch_bundle_validate(NULL, counting(&counts), NULL));
    INVALID(storewatch_bundle_validate(bundle, no_function, NULL));
    INVALID(storewatch_bundle_on_reload(bundle, counting(&counts), STOREWATCH_POLLED, NULL));
    INVALID(storewatch_reloader_on_role_change(reloader, no_role_function, NULL));
    CHECK(counts.destroyed == 8);

    OK(storewatch_reloader_close(reloader));
    FAILS(CLOSED, storewatch_bundle_on_reload(bundle, counting(&counts), 0, NULL));
    FAILS(CLOSED, storewatch_bundle_register(reloader, &options, NULL));
    storewatch_bundle_free(bundle);
    storewatch_reloader_free(reloader);
    CHECK(counts.destroyed == 11 && counts.calls == 0);
}

void test_arguments(void) {
    RUN(a_null_handle_is_an_error);
    RUN(a_null_or_wild_value_is_an_error);
    RUN(a_store_that_contradicts_itself_is_an_error);
    RUN(options_of_older_and_newer_programs_are_read);
    RUN(the_layout_of_released_structs_stands);
    RUN(a_failed_call_destroys_its_user_data_once);
}
