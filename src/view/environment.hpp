#pragma once

#include "base/user.hpp"

namespace devs {

// Variables that name a file or folder of trusted CAs.
const Strings& ca_variables();

// The harmless ones of `host`, and then what `--env` passes or sets.
Variables choose_variables(const Variables& host, const Strings& requests);
void pass_variables(const Variables& host, const Strings& requests, Variables& chosen);

// Those of `host` that were left out and that a program might have missed, for the summary.
Strings withheld_variables(const Variables& host, const Variables& passed);

}  // namespace devs
