#pragma once

#include "base/process.hpp"
#include "base/text.hpp"

namespace devs {

// Runs a command in a named session as `run` would in a new one, and returns the exit status that we should have.
int exec_in_session(const std::string& name, Strings arguments, Strings variables = {},
                    std::optional<Duration> timeout = {});

}  // namespace devs
