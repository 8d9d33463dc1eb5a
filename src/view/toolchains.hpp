#pragma once

#include "view/view.hpp"

namespace devs {

// Shows, read-only, the installations that the programs on PATH need, and not the credentials kept beside them.
void add_toolchains(View& view, const Path& home);

}  // namespace devs
