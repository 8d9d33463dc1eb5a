#include "cli/run.hpp"

#include <csignal>

#include "base/log.hpp"
#include "cli/command.hpp"
#include "session/foreground.hpp"

namespace devs {

int run_to_the_end(Session& session, const Invocation& invocation) {
    const auto& config = session.loaded().config;
    const auto signals = take_forwarded_signals();
    const int status = run_in_foreground(session.control(), session.command(invocation.command), signals.get(),
                                         {config.timeout, invocation.learning});
    const auto interrupts = take_signals({SIGINT, SIGTERM, SIGQUIT});
    for (const auto& message : session.finish(status, interrupts.get())) log_notice(message);
    return status == 0 && config.fail_on_block && session.counters().refused > 0 ? blocked_status : status;
}

int run_command(const Arguments& arguments) {
    Session session(arguments.invocation, load_and_announce(arguments.invocation));
    return run_to_the_end(session, arguments.invocation);
}

}  // namespace devs
