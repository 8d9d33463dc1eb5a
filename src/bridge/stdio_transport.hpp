#pragma once

#include "bridge/mcp_server.hpp"

namespace devs {

// One message a line, in both directions. After the input ends, the calls under way are answered for as long as
// someone reads the output.
void serve_lines(McpServer& server, int input, int output, const Turnstile& large_reads, const Patience& patience);

}  // namespace devs
