#pragma once

#include "bridge/executor.hpp"
#include "session/session.hpp"

namespace devs {

// Runs tools through the session's init, so they have exactly the workload's confinement and variables.
std::unique_ptr<SandboxExecutor> make_executor(Session& session);

}  // namespace devs
