// Decides where one HTTP request goes, whether it may, and what of its head must change on the way.
#pragma once

#include "proxy/connection.hpp"
#include "proxy/http_head.hpp"

namespace devs {

// How a client came to us, which decides what its requests may name.
struct Entrance {
    enum class Kind {
        explicit_proxy,  // Each request carries a whole URL.
        plain,           // Redirected or inside CONNECT: `Host` chooses among the allowed hosts.
        bound,           // Inside TLS that we terminated, or on an inspected host: `Host` must be `target`.
    };
    Kind kind;
    Target target;                   // Where the client meant to go, as far as we know.
    std::optional<Address> address;  // The one it connected to.
    std::optional<Host> tls_name;    // What it asked for in TLS: `localhost`, where the target is an address.
};

struct JudgedRequest {
    Target target;
    bool inspect = false;
    bool upgrade = false;  // If the server agrees, what follows is no longer HTTP.
};

// Fills in `attempt` as it learns more, so that a refusal is recorded with all that is known.
// Throws Refused or HttpError.
JudgedRequest judge_request(Connection& connection, const Entrance& entrance, const RequestHead& head,
                            Attempt& attempt);

struct OutgoingHead {
    std::string text;  // Empty where the head passes as it is.
    bool carries_secret = false;
};

OutgoingHead rewrite_head(Connection& connection, const Entrance& entrance, const RequestHead& head,
                          const JudgedRequest& judged);

}  // namespace devs
