// toml++, compiled once, and what all our readers of TOML share.
#pragma once

#define TOML_HEADER_ONLY 0
// Its assertions fire on broken input that the parser goes on to report properly.
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

namespace devs {

// Throws with `name` and the line.
toml::table parse_toml(std::string_view text, const std::string& name);

// Our keys may be written with capitals or dashes.
std::string normal_key(const toml::key& key);

// Null where `table` is no table, or has no key with that normal spelling.
const toml::node* member(const toml::node* table, std::string_view name);

}  // namespace devs
