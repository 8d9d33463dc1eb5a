// Runs one command in a sandbox as if it were our own child: streams, terminal, signals and exit status.
#pragma once

#include "base/process.hpp"
#include "init/client.hpp"

namespace devs {

constexpr Duration termination_grace = std::chrono::seconds(3);  // From SIGTERM to SIGKILL.

struct ForegroundOptions {
    std::optional<Duration> timeout;
    bool output_to_stderr = false;
};

// The signals that are passed on to a command; they wait on the result.
Fd take_forwarded_signals();

// Returns the exit status that we should have. `control` is init's socket.
int run_in_foreground(int control, const init::Command& command, int signals, const ForegroundOptions& options);

// Call it last. Where Ctrl-C killed the command, it kills us too, since only then does a shell stop its script or loop.
void pass_on_interrupt();

}  // namespace devs
