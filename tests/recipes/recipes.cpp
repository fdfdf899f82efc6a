// The libcurl and Boost.Asio code of docs/recipes.md, against plain OpenSSL peers on loopback.

#include <csignal>
#include <functional>
#include <future>

#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>
#include <curl/curl.h>

#include "asio.hpp"
#include "support.h"

extern "C" CURLcode use_bundle(CURL *curl, storewatch_openssl *tls);

namespace {

namespace asio = boost::asio;
using storewatch::Store;
using storewatch::openssl::SslContext;
using Stream = ssl::stream<tcp::socket>;
using Secure = std::function<Stream(tcp::socket)>;

asio::io_context io;

identity leaf(identity issuer) {
    return issue_named(&issuer, "DNS:localhost");
}

long serial(const X509 *certificate) {
    return ASN1_INTEGER_get(X509_get0_serialNumber(certificate));
}

// A bundle that starts with two trusted authorities and nobody revoked.
struct Files {
    identity kept = authority(nullptr, "kept");
    identity old = authority(nullptr, "old");
    identity next = authority(nullptr, "next");
    identity own = leaf(kept);
    storewatch::Reloader reloader =
        storewatch::Reloader::builder().file_events(false).logger([](auto...) {}).build();
    storewatch::Bundle bundle = write_and_register();

    storewatch::Bundle write_and_register() {
        install_identity("tls.pem", own);
        add_certificate(kept);
        install_certificate("ca.pem", old);
        add_list(kept, nullptr, 3600);
        install("ca.crl");
        return reloader.bundle("internal")
            .key_store(Store::at("tls.pem"))
            .trust_store(Store::at("ca.pem"))
            .revocation_list(Store::at("ca.crl"))
            .register_();
    }

    void renew() {
        install_identity("tls.pem", own = leaf(kept));
        OK(reload(bundle.get()));
    }

    void replace_old_authority() {
        add_certificate(kept);
        install_certificate("ca.pem", next);
        OK(reload(bundle.get()));
    }

    void revoke(identity peer) {
        add_list(kept, &peer, 3600);
        install("ca.crl");
        OK(reload(bundle.get()));
    }
};

// A peer that has never heard of storewatch. It resumes whenever the other end lets it.
struct Peer {
    ssl::context context{ssl::context::tls};
    tcp::acceptor listener{io, {asio::ip::address_v4::loopback(), 0}};
    std::shared_ptr<SSL_SESSION> session;
    bool was_resumed = false;

    Peer(identity who, identity trusted) {
        SSL_CTX *plain = context.native_handle();
        CHECK(SSL_CTX_use_cert_and_key(plain, who.certificate, who.key, nullptr, 1));
        CHECK(X509_STORE_add_cert(SSL_CTX_get_cert_store(plain), trusted.certificate));
        CHECK(SSL_CTX_set_session_id_context(plain, reinterpret_cast<const uint8_t *>("peer"), 4));
        context.set_verify_mode(ssl::verify_peer | ssl::verify_fail_if_no_peer_cert);
    }

    // Answers one request. Gives the serial that the client showed, or 0 after a refusal.
    std::future<long> serve(Secure make) {
        return std::async(std::launch::async, [this, make] {
            Stream stream = make(listener.accept());
            boost::system::error_code error;
            std::string request;
            if (stream.handshake(Stream::server, error) ||
                asio::read_until(stream, asio::dynamic_buffer(request), "\r\n\r\n", error) == 0) {
                return 0L;
            }
            asio::write(stream, asio::buffer(std::string("HTTP/1.0 204 No Content\r\n\r\n")));
            SSL_set_shutdown(stream.native_handle(), SSL_SENT_SHUTDOWN);
            return serial(SSL_get0_peer_certificate(stream.native_handle()));
        });
    }

    std::future<long> serve() {
        return serve([this](tcp::socket socket) { return Stream(std::move(socket), context); });
    }

    tcp::socket dial() {
        tcp::socket socket(io);
        socket.connect(listener.local_endpoint());
        return socket;
    }

    // As a client of a server whose streams `make` gives. Gives the served serial, or 0.
    long visit(const Secure &make) {
        auto served = serve(make);
        Stream stream(dial(), context);
        CHECK(SSL_set_session(stream.native_handle(), session.get()));
        if (!request(stream)) {
            return 0;
        }
        was_resumed = SSL_session_reused(stream.native_handle()) == 1;
        SSL_set_shutdown(stream.native_handle(), SSL_SENT_SHUTDOWN);
        session.reset(SSL_get1_session(stream.native_handle()), SSL_SESSION_free);
        return serial(SSL_get0_peer_certificate(stream.native_handle()));
    }

    static bool request(Stream &stream) {
        boost::system::error_code error;
        char answer = 0;
        return !stream.handshake(Stream::client, error) &&
               asio::write(stream, asio::buffer(std::string("GET / HTTP/1.0\r\n\r\n")), error) &&
               asio::read(stream, asio::buffer(&answer, 1), error);
    }
};

void check_server(Files &files, const Secure &make, bool resumes) {
    const identity leaked = leaf(files.kept);
    Peer steady(leaf(files.kept), files.kept), leaving(leaf(files.old), files.kept),
        arriving(leaf(files.next), files.kept), revoked(leaked, files.kept);
    const auto admits = [&](Peer &peer) {
        return peer.visit(make) == serial(files.own.certificate);
    };

    CHECK(admits(steady) && admits(steady) && steady.was_resumed == resumes);
    files.renew();
    CHECK(admits(steady));

    CHECK(admits(leaving) && arriving.visit(make) == 0);
    files.replace_old_authority();
    CHECK(leaving.visit(make) == 0 && admits(arriving));

    CHECK(admits(revoked));
    files.revoke(leaked);
    CHECK(revoked.visit(make) == 0 && admits(steady));
}

// `call` sends one request, and says whether it was answered.
void check_client(Files &files, const std::function<bool(Peer &)> &call) {
    const identity leaked = leaf(files.kept);
    Peer steady(leaf(files.kept), files.kept), leaving(leaf(files.old), files.kept),
        arriving(leaf(files.next), files.kept), revoked(leaked, files.kept),
        misnamed(issue_named(&files.kept, "DNS:other.example"), files.kept);
    const auto reaches = [&](Peer &peer) {
        auto shown = peer.serve();
        const bool is_answered = call(peer);
        CHECK(shown.get() == (is_answered ? serial(files.own.certificate) : 0));
        return is_answered;
    };

    CHECK(reaches(steady) && reaches(steady) && !reaches(misnamed));
    files.renew();
    CHECK(reaches(steady));

    CHECK(reaches(leaving) && !reaches(arriving));
    files.replace_old_authority();
    CHECK(!reaches(leaving) && reaches(arriving));

    CHECK(reaches(revoked));
    files.revoke(leaked);
    CHECK(!reaches(revoked) && reaches(steady));
}

void an_asio_server_follows() {
    Files files;
    const auto contexts = Contexts::server(files.bundle);
    const auto make = [&](tcp::socket socket) { return secure(std::move(socket), contexts); };
    check_server(files, make, true);
}

void an_asio_client_follows() {
    Files files;
    const auto contexts = Contexts::client(files.bundle);
    check_client(files, [&](Peer &server) {
        Stream stream = secure_client(server.dial(), contexts, "localhost");
        return Peer::request(stream);
    });
}

// The recipe is in another source file than storewatch_openssl_new, as it would be in a program.
void check_curl(const char *own_authorities) {
    Files files;
    install_certificate("old.pem", files.old);
    storewatch_openssl *tls = nullptr;
    OK(storewatch_openssl_new(files.bundle.get(), STOREWATCH_OPENSSL_CLIENT, nullptr, &tls));
    CURL *curl = curl_easy_init();
    CHECK(use_bundle(curl, tls) == CURLE_OK);
    if (own_authorities != nullptr) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, own_authorities);
    }
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_IPRESOLVE, static_cast<long>(CURL_IPRESOLVE_V4));
    check_client(files, [&](Peer &server) {
        const auto port = std::to_string(server.listener.local_endpoint().port());
        curl_easy_setopt(curl, CURLOPT_URL, ("https://localhost:" + port).c_str());
        const CURLcode code = curl_easy_perform(curl);
        CHECK(code == CURLE_OK || code == CURLE_PEER_FAILED_VERIFICATION);
        return code == CURLE_OK;
    });
    curl_easy_cleanup(curl);
    storewatch_openssl_free(tls);
}

void curl_follows() {
    check_curl(nullptr);
}

void curl_does_not_add_its_own_authorities() {
    check_curl("old.pem");
}

void a_server_that_fills_each_context_follows() {
    Files files;
    const auto contexts = Contexts::server(files.bundle);
    const auto make = [&](tcp::socket socket) {
        ssl::context context(ssl::context::tls_server);
        contexts.fill(context.native_handle());
        CHECK(sk_X509_NAME_num(SSL_CTX_get_client_CA_list(context.native_handle())) == 2);
        return Stream(std::move(socket), context);
    };
    check_server(files, make, false);
}

void a_filled_context_outlives_its_source_and_chooses_a_key_by_name() {
    Files files;
    const identity second = issue_named(&files.kept, "DNS:second.example");
    add_key_and_certificate(files.own);
    install_identity("tls.pem", second);
    OK(reload(files.bundle.get()));
    const SslContext filled(SSL_CTX_new(TLS_server_method()));
    Contexts::server(files.bundle).fill(filled.get());

    Peer peer(leaf(files.kept), files.kept);
    const storewatch::openssl::Ssl client(SSL_new(peer.context.native_handle())),
        server(SSL_new(filled.get()));
    SSL_set_tlsext_host_name(client.get(), "second.example");
    CHECK(handshake(client.get(), server.get()));
    CHECK(serial(SSL_get0_peer_certificate(client.get())) == serial(second.certificate));
}

void filling_keeps_the_stricter_settings_and_refuses_a_used_context() {
    Files files;
    storewatch_openssl *tls = nullptr;
    OK(storewatch_openssl_new(files.bundle.get(), STOREWATCH_OPENSSL_CLIENT, nullptr, &tls));
    for (const int lowest : {TLS1_VERSION, TLS1_3_VERSION}) {
        const SslContext context(SSL_CTX_new(TLS_client_method()));
        SSL_CTX_set_min_proto_version(context.get(), lowest);
        OK(storewatch_openssl_fill(tls, context.get()));
        CHECK(SSL_CTX_get_min_proto_version(context.get()) == std::max(lowest, TLS1_2_VERSION));
        INVALID(storewatch_openssl_fill(tls, context.get()));
        INVALID(storewatch_openssl_fill(nullptr, context.get()));
    }
    Peer with_key(files.own, files.kept);
    INVALID(storewatch_openssl_fill(tls, with_key.context.native_handle()));
    INVALID(storewatch_openssl_fill(tls, nullptr));
    storewatch_openssl_free(tls);
}

} // namespace

int main() {
    std::signal(SIGPIPE, SIG_IGN);
    CHECK(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
    RUN(an_asio_server_follows);
    RUN(an_asio_client_follows);
    RUN(curl_follows);
    RUN(curl_does_not_add_its_own_authorities);
    RUN(a_server_that_fills_each_context_follows);
    RUN(a_filled_context_outlives_its_source_and_chooses_a_key_by_name);
    RUN(filling_keeps_the_stricter_settings_and_refuses_a_used_context);
    curl_global_cleanup();
}
