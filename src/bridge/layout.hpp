// Where the bridge's parts are in the sandbox.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <string_view>

namespace devs {

constexpr std::string_view helper_name = "devs-sandbox-mcp";  // In the program folder.
constexpr std::string_view helper_folder = "/mcp-server";
constexpr std::string_view helper_path = "/mcp-server/mcp-server";
constexpr std::string_view helper_config = "/mcp-server/config.json";
constexpr std::string_view app_state_folder = "/run/mcp-state";

// An abstract name belongs to one network namespace, so only the sandbox's own processes can reach it.
constexpr std::string_view relay_socket_name = "devs-sandbox-mcp";

inline sockaddr_un abstract_address(std::string_view name) {
    sockaddr_un address{.sun_family = AF_UNIX};
    name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
    return address;
}

}  // namespace devs
