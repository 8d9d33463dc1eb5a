// The policy file's part of the tool bridge. Each reader takes a setting that `is_inline_toml`, and throws with the
// form it expects.
#pragma once

#include "policy/config.hpp"

namespace devs {

constexpr std::string_view all_roles = "researcher architect developer reviewer";
constexpr std::string_view all_phases = "research documentation distillation implementation";

Strings read_argument_vector(std::string_view text);

// An entry without a command must name a built-in tool or an `earlier` one.
ToolEntry read_tool_entry(std::string_view text, const std::vector<ToolEntry>& earlier);

}  // namespace devs
