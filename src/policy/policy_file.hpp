// Reads policy files and presets, which are TOML.
#pragma once

#include "policy/config.hpp"

namespace devs {

struct PolicyFile {
    Settings settings;
    // A preset's own keys, such as "mirrors.files". A boolean is the one word "true" or "false".
    std::map<std::string, Strings> preset_keys;
};

// Throws with file, line and the nearest valid spelling.
PolicyFile parse_policy_file(std::string_view text, const std::shared_ptr<const Source>& source);

// What one file says by itself, with its values checked.
Config read_policy_file(std::string_view text, const Source& source);

}  // namespace devs
