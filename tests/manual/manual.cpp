// What surrounds the C++ example of docs/c.md. The script beside this file puts it in.

#include "support.h"
#include <storewatch/openssl.hpp>

int main() {
    // BLOCK Contexts::server
    const auto client = storewatch::openssl::Contexts::client(bundle);
    CHECK(handshake(client.new_ssl().get(), ssl.get()));
}
