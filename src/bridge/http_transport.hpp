// MCP's Streamable HTTP transport. Every answer is one JSON body, since the server never speaks first.
#pragma once

#include "bridge/mcp_server.hpp"

namespace devs {

struct HttpAccess {
    std::string token;
    Strings origins;
};

// Serves the requests on one non-blocking connection.
void serve_http(McpServer& server, const HttpAccess& access, int socket, const Turnstile& large_reads,
                const Patience& patience);

}  // namespace devs
