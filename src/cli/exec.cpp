#include "session/exec.hpp"

#include "cli/command.hpp"

namespace devs {

int exec_command(const Arguments& arguments) {
    Config config;
    for (const auto& setting : arguments.invocation.options) config.add(setting);
    return exec_in_session(arguments.operands[0], arguments.invocation.command, config.env, config.timeout);
}

}  // namespace devs
