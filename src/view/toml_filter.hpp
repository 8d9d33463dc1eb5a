#pragma once

#include "base/text.hpp"

namespace devs {

// Another program's TOML settings, cut down to the keys whose dotted path matches one of `globs`, which have
// spaces between them. Nothing is left of a file that does not parse.
std::string keep_toml_keys(std::string_view text, std::string_view globs);

}  // namespace devs
