// Makes a Boost.Asio stream on the generation that a bundle serves.

#ifndef RECIPE_ASIO_HPP
#define RECIPE_ASIO_HPP

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <storewatch/openssl.hpp>

namespace ssl = boost::asio::ssl;
using boost::asio::ip::tcp;
using storewatch::openssl::Contexts;

inline ssl::stream<tcp::socket> secure(tcp::socket socket, const Contexts &contexts) {
    // The stream takes a reference of its own to the SSL_CTX, and so may outlive this object.
    ssl::context context(contexts.current().release());
    return {std::move(socket), context};
}

inline ssl::stream<tcp::socket> secure_client(tcp::socket socket, const Contexts &contexts,
                                              const char *host) {
    auto stream = secure(std::move(socket), contexts);
    if (SSL_set1_host(stream.native_handle(), host) != 1 ||
        SSL_set_tlsext_host_name(stream.native_handle(), host) != 1) {
        throw std::invalid_argument("not a host name");
    }
    return stream;
}

#endif
