#pragma once

#include "session/load.hpp"
#include "view/plan.hpp"

namespace devs {

// What about the sandbox may have made the command fail with `status`, each with its remedy.
Strings hints_after(int status, const Loaded& loaded, const PlannedView& planned);

}  // namespace devs
