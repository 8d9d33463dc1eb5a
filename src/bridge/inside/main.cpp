// /mcp-server/mcp-server, which is static so that it runs in any image. With no argument it is a stdio MCP server for
// agents in the sandbox; with `--worker` it does the supervisor's work on files, databases and tests.
#include <sys/prctl.h>

#include <csignal>

#include "base/files.hpp"
#include "bridge/inside/tools.hpp"
#include "bridge/layout.hpp"
#include "bridge/wire.hpp"

namespace devs::inside {
namespace {

json::object carry_out(const json::value& request) {
    const auto tool = text_of(request, "tool");
    if (tool == "read_file") return read_text(request);
    if (tool == "write_file") return write_text(request);
    if (tool == "execute_query") return execute_query(request);
    if (tool == "inspect_state") return inspect_state(request);
    if (tool == "run_test_task") return run_tests(request);
    fail("there is no tool ", in_quotes(tool));
}

// Standard input is a socket, and takes the replies too.
void work() {
    ::prctl(PR_SET_DUMPABLE, 0);  // Keeps the workload, which has our uid, from that socket.
    WireReader requests(STDIN_FILENO);
    for (std::string_view line; !(line = requests.line(2 * max_message_size, {})).empty();) {
        json::object reply;
        try {
            auto result = carry_out(parse_json(line));
            reply["result"] = std::move(result);
        } catch (const std::exception& error) {
            reply["error"] = json_text(error.what());
        }
        send_all(STDIN_FILENO, to_json(std::move(reply)) + '\n', {});
    }
}

void copy_stream(int from, int to) {
    std::array<char, 65536> block;
    for (long size = -1; size != 0;) {
        Patience().wait(from, POLLIN);
        size = ::read(from, block.data(), block.size());
        if (size >= 0 || errno != EAGAIN) send_all(to, std::string_view(block.data(), check(size, "read")), {});
    }
}

// The supervisor speaks the protocol; a process for each direction keeps one from stalling the other.
void relay() {
    const auto address = abstract_address(text_of(parse_json(read_file(helper_config)), "socket"));
    const Fd bridge(check(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
    check(::connect(bridge.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "reach the tool bridge");
    const Child sender(0, [&] {
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        try {
            copy_stream(STDIN_FILENO, bridge.get());
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a broken input has ended too.
        }
        return ::shutdown(bridge.get(), SHUT_WR);
    });
    copy_stream(bridge.get(), STDOUT_FILENO);
}

}  // namespace
}  // namespace devs::inside

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): only if reporting itself throws.
    try {
        if (count == 1) {
            devs::inside::relay();
        } else if (count == 2 && std::string_view(words[1]) == "--worker") {
            devs::inside::work();
        } else {
            devs::fail("give no argument; name this program as a stdio server in an MCP client's settings");
        }
        return 0;
    } catch (const std::exception& error) {
        devs::write_all(STDERR_FILENO, devs::cat("mcp-server: ", devs::printable(error.what()), '\n'), "stderr");
        return 1;
    }
}
