#pragma once

#include "base/user.hpp"

namespace devs {

// Variables that name a file or folder of trusted CAs.
const Strings& ca_variables();

// Those that point at the host's toolchains are of no use with another system's.
Variables harmless_variables(const Variables& host, bool with_toolchains);

// Adds what `--env` passes or sets.
void pass_variables(const Variables& host, const Strings& requests, Variables& chosen);

// Those of `host` that were left out and that a program might have missed, for the summary.
Strings withheld_variables(const Variables& host, const Variables& passed);

}  // namespace devs
