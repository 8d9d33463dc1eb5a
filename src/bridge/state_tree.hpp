#pragma once

#include <span>

#include "bridge/json.hpp"

namespace devs {

// The result of `inspect_state`: what `keys` lead to in `root`, with objects and lists below `depth` pruned.
// Throws with the keys that there are.
json::object view_state(json::value root, std::span<const std::string_view> keys, std::size_t depth);

}  // namespace devs
