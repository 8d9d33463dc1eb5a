#pragma once

#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "base/text.hpp"

namespace devs {

// A failure whose message is meant for the user: the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string& message, int code = 0) : std::runtime_error(message), code_(code) {}
    int code() const { return code_; }  // errno, or 0.

private:
    int code_;
};

template <typename... Parts>
[[noreturn]] void fail(const Parts&... parts) {
    throw Error(cat(parts...));
}

// Throws "cannot ACTION: REASON".
template <typename... Parts>
[[noreturn]] void fail_with(int code, const Parts&... action) {
    throw Error(cat("cannot ", action..., ": ", std::strerror(code)), code);
}

// Passes on the result of a call that reports failure as -1 and errno.
template <typename Result, typename... Parts>
Result check(Result result, const Parts&... action) {
    if (result < 0) fail_with(errno, action...);
    return result;
}

}  // namespace devs
