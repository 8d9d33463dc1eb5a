#include <fcntl.h>
#include <poll.h>

#include <csignal>

#include "base/log.hpp"
#include "cli/command.hpp"
#include "cli/run.hpp"

namespace devs {
namespace {

// So that a client which stops reading cannot keep the session from ending.
class NonBlocking {
public:
    explicit NonBlocking(int fd) : fd_(fd), flags_(::fcntl(fd, F_GETFL)) { ::fcntl(fd, F_SETFL, flags_ | O_NONBLOCK); }
    NonBlocking(const NonBlocking&) = delete;
    ~NonBlocking() { ::fcntl(fd_, F_SETFL, flags_); }

private:
    int fd_;
    int flags_;
};

int serve_client(SandboxSession& sandbox) {
    const auto timeout = sandbox.session().loaded().config.timeout;
    const auto signals = take_signals({SIGHUP, SIGINT, SIGTERM});
    const NonBlocking output(STDOUT_FILENO);
    std::array<pollfd, 3> events{{{.fd = sandbox.session().end_handle(), .events = POLLIN},
                                  {.fd = signals.get(), .events = POLLIN},
                                  {.fd = sandbox.bridge().serve_stdio(STDIN_FILENO, STDOUT_FILENO), .events = POLLIN}}};
    const auto limit = timeout ? static_cast<int>(std::min<long>(timeout->count(), INT32_MAX)) : -1;
    const bool is_in_time = TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), limit)) != 0;
    sandbox.close_bridge();
    if (!is_in_time) log_error("the session ran out of time and is stopped; --timeout sets the limit");
    return !is_in_time ? timeout_status : events[0].revents != 0 ? 128 + SIGKILL : 0;
}

}  // namespace

int mcp_command(const Arguments& arguments) {
    auto loaded = load_and_announce(arguments.invocation);
    loaded.config.bridge.enabled = true;
    if (::isatty(STDIN_FILENO) != 0) log_notice("waiting for an MCP client on standard input; Ctrl-D ends");
    auto sandbox = SandboxInjector::inject({arguments.invocation, std::move(loaded)});
    return finish_session(sandbox, serve_client(sandbox));
}

}  // namespace devs
