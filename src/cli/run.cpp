#include "cli/run.hpp"

#include <csignal>

#include "base/log.hpp"
#include "cli/command.hpp"
#include "session/foreground.hpp"

namespace devs {

int finish_session(SandboxSession& sandbox, int status) {
    sandbox.close_bridge();
    auto& session = sandbox.session();
    const auto interrupts = take_signals({SIGINT, SIGTERM, SIGQUIT});
    for (const auto& message : session.finish(status, interrupts.get())) log_notice(message);
    const bool fails = status == 0 && session.loaded().config.fail_on_block && session.counters().refused > 0;
    return fails ? blocked_status : status;
}

int run_to_the_end(SandboxSession& sandbox, const Invocation& invocation) {
    const auto& session = sandbox.session();
    const auto signals = take_forwarded_signals();
    const int status = run_in_foreground(session.control(), session.command(invocation.command), signals.get(),
                                         {session.loaded().config.timeout, invocation.learning});
    return finish_session(sandbox, status);
}

int run_command(const Arguments& arguments) {
    auto sandbox = SandboxInjector::inject({arguments.invocation, load_and_announce(arguments.invocation)});
    return run_to_the_end(sandbox, arguments.invocation);
}

}  // namespace devs
