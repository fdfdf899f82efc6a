// A TLS server on loopback that runs its reloader in its own event loop, and greets each client
// with one byte. It reads KEY_STORE and, if it is set, STORE_PASSWORD. SIGTERM ends it.

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <system_error>

#include <netinet/in.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <storewatch/openssl.hpp>

namespace {

int checked(int result) {
    if (result < 0) {
        throw std::system_error(errno, std::generic_category());
    }
    return result;
}

int listen_on_a_free_port() {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t length = sizeof address;
    const int listener = checked(socket(AF_INET, SOCK_STREAM, 0));
    checked(bind(listener, reinterpret_cast<sockaddr *>(&address), length));
    checked(listen(listener, SOMAXCONN));
    checked(getsockname(listener, reinterpret_cast<sockaddr *>(&address), &length));
    std::cout << "PORT " << ntohs(address.sin_port) << std::endl;
    return listener;
}

// The library's threads take no signals, so blocking one here is enough even after they start.
int catch_sigterm() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    checked(sigprocmask(SIG_BLOCK, &signals, nullptr));
    return checked(signalfd(-1, &signals, 0));
}

void greet(const storewatch::openssl::Contexts &contexts, int client) {
    const timeval patience{5, 0};
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const auto connection = contexts.new_ssl();
    if (SSL_set_fd(connection.get(), client) == 1 && SSL_accept(connection.get()) == 1) {
        SSL_write(connection.get(), "!", 1);
        SSL_shutdown(connection.get());
    }
    ERR_print_errors_fp(stderr);
    close(client);
}

storewatch::Store key_store() {
    const char *path = std::getenv("KEY_STORE");
    const char *password = std::getenv("STORE_PASSWORD");
    if (path == nullptr) {
        throw std::runtime_error("set KEY_STORE");
    }
    const auto store = storewatch::Store::at(path);
    return password != nullptr ? store.password(password) : store;
}

void serve() {
    const auto log = [](storewatch::Level, std::string_view line) { std::cerr << line << '\n'; };
    const auto reloader = storewatch::Reloader::builder().logger(log).build_polled();
    const auto bundle = reloader.bundle("server").key_store(key_store()).register_();
    const auto contexts = storewatch::openssl::Contexts::server(bundle);

    const int stop = catch_sigterm();
    const int listener = listen_on_a_free_port();
    pollfd sources[] = {{stop, POLLIN, 0}, {reloader.fd(), POLLIN, 0}, {listener, POLLIN, 0}};
    while (checked(poll(sources, std::size(sources), -1)) > 0 && sources[0].revents == 0) {
        if (sources[1].revents != 0) {
            reloader.run_pending();
        }
        if (sources[2].revents != 0) {
            greet(contexts, checked(accept(listener, nullptr, nullptr)));
        }
    }
}

} // namespace

int main() {
    std::signal(SIGPIPE, SIG_IGN);
    try {
        serve();
        return EXIT_SUCCESS;
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return EXIT_FAILURE;
    }
}
