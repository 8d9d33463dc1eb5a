#pragma once

#include "session/enclosure.hpp"

namespace devs {

// A container of `--docker IMAGE` with no network and no capability, whose entry point is our init.
std::unique_ptr<Enclosure> make_container_enclosure();

}  // namespace devs
