#pragma once

#include "base/files.hpp"

namespace devs {

// What a package client prints for `command`, such as its registry; empty if it fails. It runs offline, with
// no project and a fresh home, so only the user's own settings decide. The answer is cached until those or the client
// change.
std::string ask_client(const Strings& command, const Path& project);

}  // namespace devs
