// Finds out where a client wants to go. Many sites share an address, so an address alone proves nothing:
// the name in the client's TLS hello or HTTP request is what is judged and dialled.
#pragma once

#include "proxy/connection.hpp"

namespace devs {

// A client that believes it is connected to `destination`.
Task<> serve_transparent(Connection& connection, Endpoint destination);

// A client of $DEVS_SANDBOX_PROXY.
Task<> serve_explicit(Connection& connection);

}  // namespace devs
