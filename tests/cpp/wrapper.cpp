// The C++ wrapper. It runs in an empty working folder.

// The headers can be included twice.
// clang-format off
#include <storewatch.hpp>
#include <storewatch.hpp>
#include <storewatch/openssl.hpp>
#include <storewatch/openssl.hpp>
// clang-format on

#include <atomic>
#include <cstdlib>

#include "support.h"

using namespace std::chrono_literals;
using namespace storewatch;

namespace {

template <class... Owners>
constexpr bool are_move_only = ((std::is_nothrow_move_constructible_v<Owners> &&
                                 std::is_nothrow_move_assignable_v<Owners> &&
                                 !std::is_copy_constructible_v<Owners>)&&...);
static_assert(are_move_only<Reloader, Bundle, WatchedFile, Subscription, Peer, openssl::Contexts>);
static_assert(std::is_default_constructible_v<std::pair<openssl::Ssl, openssl::SslContext>>);

template <class Work>
Error thrown_by(Work work) {
    try {
        work();
    } catch (const Error &error) {
        return error;
    }
    return {STOREWATCH_OK, ""};
}

Reloader manual_reloader() {
    return Reloader::builder().file_events(false).logger([](Level, std::string_view) {}).build();
}

bool is_certificate_of(identity who, std::string_view der) {
    return ::is_certificate_of(who, {reinterpret_cast<const uint8_t *>(der.data()), der.size()});
}

void a_generation_outlives_its_owners() {
    const identity ca = authority(nullptr, "CA"), server = issue(&ca);
    install_certificate("chain", server);
    add_encrypted_key(server, "secret");
    install("key");
    install_certificate("trust", ca);
    add_list(ca, nullptr, 3600);
    install("lists");
    const Generation generation =
        manual_reloader()
            .bundle("all")
            .key_store(Store::at("chain").key_file("key").password("secret"))
            .trust_store(Store::at("trust"))
            .revocation_list(Store::at("lists"))
            .register_()
            .current();

    CHECK(generation.number() == 1 && generation.revocation_lists().size() == 1);
    CHECK(generation.keys().at(0).alias == "1" && !generation.keys().at(0).private_key.empty());
    CHECK(is_certificate_of(server, generation.keys().at(0).chain.at(0)));
    CHECK(is_certificate_of(ca, generation.trusted().at(0).certificate));
}

void an_exception_is_a_refusal() {
    install_identity("keys", issue(nullptr));
    const auto reloader = manual_reloader();
    const auto bundle = reloader.bundle("checked")
                            .key_store(Store::at("keys"))
                            .validate([](const Generation &candidate) {
                                if (candidate.number() > 2) {
                                    throw std::runtime_error("not our name");
                                }
                            })
                            .register_();
    auto odd = bundle.validate([](const Generation &) { throw 7; });
    const auto failures = counters(StoreKind::key_store).failure.count;

    install_identity("keys", issue(nullptr));
    CHECK(contains(bundle.reload().at(0).error.value().what(), "not a std::exception"));
    CHECK(counters(StoreKind::key_store).failure.count == failures + 1);
    odd.remove();
    CHECK(!bundle.reload().at(0).error);

    install_identity("keys", issue(nullptr));
    const ReloadResult result = reloader.reload().at(0);
    CHECK(result.bundle == "checked" && result.store == StoreKind::key_store);
    FAILS(REJECTED, result.error.value().code());
    const Status status = bundle.status();
    CHECK(status.generation == 2 && !status.in_sync && status.successes == 1);
    CHECK(contains(status.last_error.value().what(), "not our name"));
    CHECK(status.last_reload.value() > std::chrono::system_clock::now() - 1h);
}

void a_failure_throws_and_frees_what_it_was_given() {
    const auto reloader = manual_reloader();
    const auto token = std::make_shared<int>();
    const auto holder = [&] { return [token](const Generation &) {}; };
    {
        auto builder = reloader.bundle("a");
        builder.key_store(Store::from_bytes("")).validate(holder()).on_reload(holder());
        CHECK(token.use_count() == 3);
        INVALID(thrown_by([&] { builder.validate(holder()); }).code());
        FAILS(TRUNCATED, thrown_by([&] { (void)builder.register_(); }).code());
        INVALID(thrown_by([&] { (void)builder.register_(); }).code());
        reloader.bundle("never registered").validate(holder());
    }
    CHECK(token.use_count() == 1);

    const std::string_view cut("pass\0word", 9);
    INVALID(thrown_by([&] { (void)Store::at("keys").password(cut); }).code());
    INVALID(thrown_by([&] { reloader.set_refresh_window(-1s); }).code());
    INVALID(thrown_by([] { (void)Reloader::builder().refresh_window(99ms).build(); }).code());
    const Error absent = thrown_by([&] { (void)reloader.file("a", "absent").register_(); });
    CHECK(absent.code() == STOREWATCH_ERROR_NOT_FOUND && contains(absent.what(), "/absent"));
}

void owners_move_and_close_when_they_go() {
    install_text("users", "admin");
    std::atomic<int> calls{0};
    auto first = Reloader::builder().refresh_window(1min).timeout(1min).build();
    const auto reloader = std::move(first);
    // cppcheck-suppress accessMoved
    INVALID(thrown_by([&] { first.close(); }).code());
    CHECK(reloader.refresh_window() == 1min && reloader.last_check_age() == 0ms);
    for (int round = 0; round < 2; round++) {
        auto move_only = [&, step = std::make_unique<int>(1)](std::string_view) { calls += *step; };
        const auto file =
            reloader.file("users", "users").on_reload(std::move(move_only)).register_();
        install_text("users", round == 0 ? "alice" : "bob");
        EVENTUALLY(calls == 2 * round + 2);
        CHECK(file.status().generation == 2 && !file.reload().at(0).error);
        CHECK(reloader.events_working());
    }
}

void roles_reach_their_callbacks() {
    install_text("users", "admin");
    std::string events;
    const auto reloader = Reloader::builder().build_polled();
    const auto roles = reloader.on_role_change(
        [&](Role role) { events += role == Role::primary ? "primary " : "standby "; });
    reloader.demote();
    const auto file = reloader.file("users", "users")
                          .primary_only()
                          .on_reload([&](std::string_view users) { (events += users) += ' '; })
                          .register_();
    const auto bundle = reloader.bundle("empty").register_();
    const auto ports = bundle.on_primary_reload([&](const Generation &) { events += "ports "; });
    CHECK(events == "standby " && reloader.role() == Role::standby && file.current() == "admin");

    CHECK(reloader.promote().at(0).store == StoreKind::file);
    CHECK(events == "standby admin ports primary " && reloader.run_pending());
    reloader.close();
    CHECK(!reloader.run_pending());
}

void a_lambda_destroys_its_own_reloader() {
    install_text("users", "admin");
    std::atomic<bool> is_done{false};
    std::optional<Reloader> reloader = Reloader::builder().build();
    const auto file = reloader->file("users", "users")
                          .on_reload([&](std::string_view users) {
                              if (users == "stop") {
                                  reloader.reset();
                                  is_done = true;
                              }
                          })
                          .register_();
    install_text("users", "stop");
    EVENTUALLY(is_done);
    FAILS(CLOSED, thrown_by([&] { file.reload(); }).code());
}

void openssl_contexts_follow_and_a_hook_may_throw() {
    const identity ca = authority(nullptr, "CA"), renewed = issue(&ca);
    install_identity("keys", issue(&ca));
    install_certificate("trust", ca);
    const auto reloader = manual_reloader();
    const auto bundle = reloader.bundle("both")
                            .key_store(Store::at("keys"))
                            .trust_store(Store::at("trust"))
                            .register_();
    const auto client = openssl::Contexts::client(bundle);
    const auto server =
        openssl::Contexts::server(bundle, [](SSL_CTX *context, const Generation &generation) {
            SSL_CTX_set_max_proto_version(context, TLS1_2_VERSION);
            if (generation.number() > 2) {
                throw std::runtime_error("enough");
            }
        });
    install_identity("keys", renewed);
    CHECK(!bundle.reload().at(0).error);
    install_identity("keys", issue(&ca));
    CHECK(contains(bundle.reload().at(0).error.value().what(), "enough"));

    const auto dialled = client.new_ssl(), accepted = server.new_ssl();
    CHECK(handshake(dialled.get(), accepted.get()) && SSL_version(dialled.get()) == TLS1_2_VERSION);
    CHECK(X509_cmp(SSL_get0_peer_certificate(dialled.get()), renewed.certificate) == 0);
    CHECK(server.current().get() == SSL_get_SSL_CTX(accepted.get()));
}

void a_trust_store_joins_its_sources_and_may_be_strict() {
    const identity a = authority(nullptr, "A"), b = authority(nullptr, "B");
    install_certificate("a", a);
    install_certificate("b", b);
    install_certificate("system", authority(nullptr, "System"));
    install_identity("keys", issue(&a));
    CHECK(setenv("SSL_CERT_FILE", "system", 1) == 0 && unsetenv("SSL_CERT_DIR") == 0);
    const auto reloader = manual_reloader();
    const auto admits = [&](bool is_strict) {
        const auto bundle =
            reloader.bundle("joined")
                .key_store(Store::at("keys"))
                .trust_store(Store::system().and_(Store::at("b").and_(Store::at("a"))))
                .strict_revocation(is_strict)
                .register_();
        const Generation generation = bundle.current();
        CHECK(generation.trusted().size() == 3);
        return handshake(openssl::Contexts::client(bundle).new_ssl().get(),
                         openssl::Contexts::server(bundle).new_ssl().get());
    };
    CHECK(admits(false) && !admits(true));
}

void the_rules_for_renewals_reach_the_library() {
    const identity ca = authority(nullptr, "CA");
    const identity good = issue_named(&ca, "DNS:a.example,DNS:b.example");
    for (const identity &each : {ca, good}) {
        CHECK(ASN1_TIME_set_string(X509_getm_notAfter(each.certificate), "99991231235959Z"));
        sign_again(each, ca);
    }
    install_identity("keys", good);
    install_certificate("trust", ca);
    const auto reloader = manual_reloader();
    const auto start = [&] {
        return reloader.bundle("rules")
            .key_store(Store::at("keys"))
            .trust_store(Store::at("trust"))
            .strict(true)
            .require_name("a.example")
            .require_usage(Usage::server)
            .plays(Usage::client)
            .require_verified_chain()
            .last_good_dir("last-good-cpp")
            .register_();
    };
    const auto first = start();
    EVENTUALLY(exists("last-good-cpp/*.bak"));
    first.close();
    install_identity("keys", issue_named(&ca, "DNS:b.example"));
    const auto bundle = start();
    const Status status = bundle.status();
    CHECK(!status.in_sync && !status.last_good_error && !status.next_list_update);
    CHECK(status.chain_expiry.value().time_since_epoch() > 24h * 365 * 8000);
    CHECK(reloader.force_reload().at(0).error);

    install_identity("keys", issue_named(&ca, "DNS:a.example"));
    CHECK(bundle.reload().at(0).error && !bundle.force_reload().at(0).error);
}

void peers_are_listed_asked_about_and_cut_off() {
    const identity ca = authority(nullptr, "CA"), ours = issue(&ca);
    install_identity("keys", ours);
    install_certificate("trust", ca);
    add_list(ca, nullptr, 3600);
    install("lists");
    const auto reloader = manual_reloader();
    const auto bundle = reloader.bundle("node")
                            .key_store(Store::at("keys"))
                            .trust_store(Store::at("trust"))
                            .revocation_list(Store::at("lists"))
                            .disconnect(true)
                            .register_();
    const auto server = openssl::Contexts::server(bundle);
    const auto accepted = server.new_ssl();
    CHECK(handshake(openssl::Contexts::client(bundle).new_ssl().get(), accepted.get()));
    const Generation first = bundle.current();
    const auto chain = first.keys().at(0).chain;
    const Peer peer = bundle.record_peer(chain), anonymous = bundle.record_peer({});

    const Status status = bundle.status();
    const AuthorityPeers &row = status.peers.authorities.at(0);
    CHECK(row.subject == "CN=CA" && row.is_trusted && row.open_connections == 2);
    CHECK(row.certificate.value().fingerprint == status.served.authorities.at(0).fingerprint);
    CHECK(is_certificate_of(ours, row.certificates.at(0).chain.at(0).der));
    CHECK(row.last_seen >= status.peers.watching_since.value() && !status.peers.overflowed);
    CHECK(peer.check() && peer.check().until == status.served.leaves.at(0).expiry);
    CHECK(!peer.must_close() && !server.must_close(accepted.get()));

    add_list(ca, &ours, 3600);
    install("lists");
    bundle.reload();
    FAILS(REJECTED, peer.check().refusal.value().code());
    CHECK(peer.must_close() && server.must_close(accepted.get()) && !anonymous.must_close());
    CHECK(first.check_peer(chain) && !bundle.current().check_peer(chain));
    INVALID(thrown_by([&] { (void)first.check_peer({}); }).code());
    CHECK(bundle.status().peers.disconnected == 2);
    CHECK(contains(reloader.prometheus_text("app").c_str(),
                   R"(disconnected_total{reloader="app",bundle="node"} 2)"));
}

void a_handover_shows_in_the_status() {
    install_certificate("trust", authority(nullptr, "Old"));
    const auto reloader = manual_reloader();
    INVALID(thrown_by([&] { reloader.bundle("a").handover(-1s); }).code());
    const auto bundle = reloader.bundle("a")
                            .trust_store(Store::at("trust"))
                            .handover(std::chrono::hours(2))
                            .register_();
    CHECK(!bundle.status().handover && !bundle.status().on_disk);

    install_certificate("trust", authority(nullptr, "New"));
    CHECK(!bundle.reload().at(0).error);
    const Status status = bundle.status();
    CHECK(status.handover.value().next_step == HandoverStep::remove_authority);
    CHECK(std::chrono::round<std::chrono::hours>(
              status.handover->due - std::chrono::system_clock::now()) == std::chrono::hours(2));
    CHECK(status.served.authorities.size() == 2 && status.served.leaves.empty());
    CHECK(status.on_disk.value().authorities.at(0).subject == "CN=New");
}

} // namespace

int main() {
    RUN(a_generation_outlives_its_owners);
    RUN(an_exception_is_a_refusal);
    RUN(a_failure_throws_and_frees_what_it_was_given);
    RUN(owners_move_and_close_when_they_go);
    RUN(roles_reach_their_callbacks);
    RUN(a_lambda_destroys_its_own_reloader);
    RUN(openssl_contexts_follow_and_a_hook_may_throw);
    RUN(a_trust_store_joins_its_sources_and_may_be_strict);
    RUN(the_rules_for_renewals_reach_the_library);
    RUN(peers_are_listed_asked_about_and_cut_off);
    RUN(a_handover_shows_in_the_status);
    CHECK(!version().empty());
}
