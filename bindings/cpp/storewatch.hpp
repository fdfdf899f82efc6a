// storewatch for C++17: owners around the handles of storewatch.h, whose rules apply here too.
// SPDX-License-Identifier: Apache-2.0
//
// A failure throws storewatch::Error. A callback is any callable, move-only ones too, and refuses
// or fails by throwing. Destroying an owner closes or removes what it owns, so declare it after
// whatever its callbacks refer to. For OpenSSL, also include <storewatch/openssl.hpp>.

#ifndef STOREWATCH_HPP
#define STOREWATCH_HPP

#include <storewatch/reloader.hpp>

#endif
