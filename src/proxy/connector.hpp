// TCP connections to the first of several addresses that answers (RFC 8305). It knows no policy.
#pragma once

#include "base/error.hpp"
#include "io/loop.hpp"
#include "policy/address.hpp"

namespace devs {

// An allowed host could not be reached; `code()` is the HTTP status that says so.
class UpstreamError : public Error {
public:
    UpstreamError(int status, const std::string& reason) : Error(reason, status) {}
};

struct Connected {
    Fd socket;
    Endpoint peer;
};

// Gives an unconnected, non-blocking TCP socket of that address family, or none with errno set.
using MakeSocket = std::function<Fd(int family)>;
Fd make_host_socket(int family);

// Throws UpstreamError.
Task<Connected> connect_to_first(Loop& loop, std::vector<Endpoint> candidates, const MakeSocket& make_socket);

}  // namespace devs
