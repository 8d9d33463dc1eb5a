// HTTP/1 from one client, plain or inside terminated TLS. Requests and responses each have a coroutine,
// so pipelining, `Expect` and early replies need no special case. A request that is refused, or is for
// another host, waits until those before it are answered.
#pragma once

#include "proxy/request_judge.hpp"

namespace devs {

constexpr std::string_view blocked_body = "Egress blocked by policy";

// Records the failure that is being handled and returns the response that reports it. Call it in a `catch`.
std::string report_http_failure(Recorder& recorder, const Attempt& attempt, const Target& target);

Task<> relay_http(Connection& connection, Entrance entrance);

}  // namespace devs
