// The statuses that are ours and not the command's.
#pragma once

namespace devs {

constexpr int blocked_status = 123;
constexpr int timeout_status = 124;
constexpr int setup_failure_status = 125;

// A kill for memory has no status of its own.
constexpr auto memory_kill_message = "a process was killed for running out of memory; --memory sets the limit";

}  // namespace devs
