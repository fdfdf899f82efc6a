// The one exception type.

#ifndef STOREWATCH_ERROR_HPP
#define STOREWATCH_ERROR_HPP

#include <stdexcept>
#include <string>

#include <storewatch.h>

namespace storewatch {

/// Why a store was refused or a call failed. what() names the file, the cause and the remedy.
class Error : public std::runtime_error {
public:
    Error(int code, const std::string &message) : std::runtime_error(message), code_(code) {}

    /// A STOREWATCH_ERROR_* number.
    int code() const noexcept { return code_; }

private:
    int code_;
};

} // namespace storewatch

#endif
