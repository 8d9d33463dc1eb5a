#pragma once

#include <vector>

#include "base/fd.hpp"
#include "init/protocol.hpp"

namespace devs::init {

// Runs in a child of init, which stays as the leader of the command's session: a command that led its
// own would be in an orphaned process group, and the kernel does not let Ctrl-Z stop those.
[[noreturn]] void lead_job(const Request& request, std::vector<Fd> descriptors);

}  // namespace devs::init
