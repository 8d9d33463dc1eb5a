#pragma once

#include "bridge/injector.hpp"

namespace devs {

// Ends the session, prints the summary, and returns our exit status.
int finish_session(SandboxSession& sandbox, int status);

// Runs the command, and then does the same.
int run_to_the_end(SandboxSession& sandbox, const Invocation& invocation);

}  // namespace devs
