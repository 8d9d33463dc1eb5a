#pragma once

#include "session/session.hpp"

namespace devs {

// Runs the command in `session`, ends the session, prints the summary, and returns our exit status.
int run_to_the_end(Session& session, const Invocation& invocation);

}  // namespace devs
