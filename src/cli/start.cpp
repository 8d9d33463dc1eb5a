#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/systemd.hpp"
#include "bridge/injector.hpp"
#include "cli/command.hpp"
#include "policy/values.hpp"
#include "session/named_session.hpp"

namespace devs {
namespace {

// Returns in a new background process, with the pipe on which to say that it is ready.
// The caller's process exits: with 0 on that word, or else as the new one did.
Fd detach() {
    ::syscall(SYS_close_range, 3, ~0U, 0);  // Whoever waits for one of these to close would wait for the session.
    auto ready = make_pipe();
    const pid_t child = check(::fork(), "start the session");
    if (child == 0) return std::move(ready.second);
    ready.second.reset();
    if (!read_all(ready.first.get(), "a pipe").empty()) ::_exit(0);
    int status = 0;
    ::waitpid(child, &status, 0);
    ::_exit(shell_status(status));
}

// Only now, so that a secret's command could still ask for a passphrase, and Ctrl-C still end the start.
void leave_the_caller(Fd ready) {
    check(::setsid(), "leave the caller's session");
    const auto null = open_file("/dev/null", O_RDWR);
    for (int stream = 0; stream < 3; ++stream) ::dup2(null.get(), stream);
    write_all(ready.get(), "+", "a pipe");
}

// The token must not reach a log.
bool prints_to_journal() {
    struct stat out{};
    struct stat err{};
    return logs_to_journal() && ::fstat(STDOUT_FILENO, &out) == 0 && ::fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

}  // namespace

int start_command(const Arguments& arguments) {
    auto invocation = arguments.invocation;
    const auto& name = invocation.session_name = read_plain_name(arguments.operands[0]);
    auto loaded = load_and_announce(invocation);
    auto ready = arguments.has("foreground") ? Fd() : detach();

    ControlListener listener(name);
    InjectionConfig config{invocation, std::move(loaded), true};
    if (arguments.has("webcontainer")) config.page_origin = arguments.own.at("webcontainer").back();
    auto sandbox = SandboxInjector::inject(std::move(config));
    const auto signals = take_session_signals();
    listener.listen();
    if (sandbox.mcp_endpoint()) print(sandbox.describe(!prints_to_journal()));
    if (ready) {
        leave_the_caller(std::move(ready));
    } else {
        notify_systemd("READY=1");
    }
    return serve_session(sandbox.session(), listener, name, signals.get(), [&] { sandbox.close_bridge(); });
}

}  // namespace devs
